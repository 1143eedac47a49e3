/* The names of containers, from the files that their runtimes keep. No daemon is asked. */
#ifndef WEFT_RECORD_TARGET_CONTAINER_NAMES_H
#define WEFT_RECORD_TARGET_CONTAINER_NAMES_H

#include <stdbool.h>

#define CONTAINER_NAME_SIZE 256

/*
 * For a cgroup that is the top of a container: its name, or else its short id. The root is what the
 * machine's own paths begin with.
 */
bool container__name(const char *root, const char *cgroup, char name[static CONTAINER_NAME_SIZE]);

/* The same for any cgroup within a container. */
bool container__name_around(const char *root, const char *cgroup,
			    char name[static CONTAINER_NAME_SIZE]);

#endif
