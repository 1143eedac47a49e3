#include "record/host.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "record/x86.h"

static const char *const softirqs[] = {
	"HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
	"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU",
};

/* Reads the first line of a file, without its newline. It is empty if there is none. */
static void read_line(const char *path, char *line, int size)
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, size, file))
		line[0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	if (file)
		fclose(file);
}

static int add_irq_names(struct names *names)
{
	static const char directory[] = "/sys/kernel/irq/";
	glob_t found;
	int err = 0;

	if (glob("/sys/kernel/irq/*/actions", GLOB_NOSORT, NULL, &found))
		return 0;
	for (size_t i = 0; !err && i < found.gl_pathc; i++) {
		const uint64_t irq = strtoull(found.gl_pathv[i] + strlen(directory), NULL, 10);
		char name[256];

		read_line(found.gl_pathv[i], name, sizeof(name));
		if (name[0])
			err = names__set(names, NAME_IRQ, irq, name);
	}
	globfree(&found);
	return err;
}

static int add_device_names(struct names *names)
{
	static const char directory[] = "/sys/block/";
	glob_t found;
	int err = 0;

	if (glob("/sys/block/*/dev", GLOB_NOSORT, NULL, &found))
		return 0;
	for (size_t i = 0; !err && i < found.gl_pathc; i++) {
		char *name = found.gl_pathv[i] + strlen(directory);
		char numbers[32], *colon;
		uint64_t major;

		read_line(found.gl_pathv[i], numbers, sizeof(numbers));
		major = strtoull(numbers, &colon, 10);
		name[strcspn(name, "/")] = '\0';
		if (*colon == ':')
			err = names__set(names, NAME_DEVICE,
					 DEVICE_ID(major, strtoull(colon + 1, NULL, 10)), name);
	}
	globfree(&found);
	return err;
}

int host__add_names(struct names *names)
{
	int err = x86__add_names(names);

	for (size_t i = 0; !err && i < ARRAY_SIZE(softirqs); i++)
		err = names__set(names, NAME_SOFTIRQ, i, softirqs[i]);
	err = err ?: add_irq_names(names);
	return err ?: add_device_names(names);
}
