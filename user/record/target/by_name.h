/* Targets that the user gives by name: a container, a pod, or a unit of systemd's. */
#ifndef WEFT_RECORD_TARGET_BY_NAME_H
#define WEFT_RECORD_TARGET_BY_NAME_H

#include "record/target/cgroups.h"

/*
 * Each gives the path of a cgroup, or -ENOENT with nothing said. A name that fits several is
 * -ENOTUNIQ, and they are listed.
 */
int hierarchy__find_container(const struct hierarchy *hierarchy, const char *name,
			      char path[static PATH_MAX]);
int hierarchy__find_unit(const struct hierarchy *hierarchy, const char *name,
			 char path[static PATH_MAX]);

/* Turns the name in the options, if they have one, into a cgroup or pids. Says why it cannot. */
int target__resolve_name(struct record_opts *opts);

#endif
