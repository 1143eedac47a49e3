#include "record/target/proc.h"

#include <stdlib.h>
#include <string.h>

FILE *proc__open(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

/* A key may have an id for each pid namespace, the innermost last. */
pid_t proc__status_id(pid_t pid, const char *key)
{
	FILE *status = proc__open(pid, "status");
	char line[512];
	pid_t id = 0;

	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, key, strlen(key)))
			id = (pid_t)strtol(strrchr(line, '\t') ?: "", NULL, 10);
	}
	fclose(status);
	return id;
}
