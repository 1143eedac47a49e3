/* The paths and ids of cgroups (v2). */
#ifndef WEFT_RECORD_TARGET_CGROUPS_H
#define WEFT_RECORD_TARGET_CGROUPS_H

#include "capture/names.h"

/* The path is a directory of the mounted hierarchy, or is as /proc/PID/cgroup gives it. */
int cgroup__find(const char *path, uint64_t *id);

/* Adds the path of every cgroup in the mounted hierarchy, if there is one. */
int cgroups__add_names(struct names *names);

#endif
