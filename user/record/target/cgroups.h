/* The machine's cgroups: their hierarchy, paths, ids and members. */
#ifndef WEFT_RECORD_TARGET_CGROUPS_H
#define WEFT_RECORD_TARGET_CGROUPS_H

#include <limits.h>

#include "capture/names.h"
#include "record/options.h"

struct hierarchy {
	/*
	 * What the machine's own paths begin with. From a container that shares the machine's pids,
	 * they are reached through its first process.
	 */
	const char *root;
	char mount[PATH_MAX]; /* with that root */
	bool is_v1;
};

/* That of v2; or of v1, the one in which every runtime and systemd make their cgroups. */
bool hierarchy__find(struct hierarchy *hierarchy, bool v1);

/* The path is as /proc/PID/cgroup gives it. What a visit returns, if not 0, ends the walk. */
typedef int cgroup_visitor(void *ctx, const char *path, uint64_t id);

/* Visits one cgroup and all below it. */
int hierarchy__walk(const struct hierarchy *hierarchy, const char *top, cgroup_visitor *visit,
		    void *ctx);

/* Appends the processes in and below a cgroup, as far as weft's pid namespace has them. */
int hierarchy__list_processes(const struct hierarchy *hierarchy, const char *top, id_list_t *pids);

/* Of v2. The path is a directory of the mounted hierarchy, or is as /proc/PID/cgroup gives it. */
int cgroup__find(const char *path, uint64_t *id);

/* Adds the path of every cgroup of v2, if that is mounted. */
int cgroups__add_names(struct names *names);

#endif
