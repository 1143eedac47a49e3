#include "unwind/runtimes/managed.h"

#include <errno.h>

#include "base/util.h"

extern const struct managed_runtime jvm_runtime, python_runtime, v8_runtime;

static const struct managed_runtime *const runtimes[] = {
	&python_runtime,
	&jvm_runtime,
	&v8_runtime,
};

int runtime_build__recognize(struct runtime_build *build, struct binary *binary)
{
	int err = -ENOENT;

	for (size_t i = 0; err == -ENOENT && i < ARRAY_SIZE(runtimes); i++) {
		*build = (struct runtime_build){ runtimes[i] };
		err = runtimes[i]->recognize(binary, build);
	}
	return err;
}

const struct managed_runtime *managed_runtime__named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (!strncmp(name, runtimes[i]->name, strlen(runtimes[i]->name)))
			return runtimes[i];
	}
	return NULL;
}
