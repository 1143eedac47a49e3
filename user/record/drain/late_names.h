/*
 * The names that come up only while recording: of files, of the cgroups that tasks are in, and of
 * the kernel's functions. Other threads hand them over, and the recorder's main thread writes them.
 */
#ifndef WEFT_RECORD_DRAIN_LATE_NAMES_H
#define WEFT_RECORD_DRAIN_LATE_NAMES_H

#include <pthread.h>

#include "base/vec.h"
#include "capture/writer.h"
#include "symbols/kallsyms.h"

typedef VEC(uint64_t) address_list_t;

struct late_names {
	pthread_mutex_t lock; /* over the next three */
	struct names unwritten;
	struct hashmap wanted_cgroups;
	address_list_t wanted_functions;
	struct kallsyms *kallsyms; /* NULL without stacks */
	struct names cgroups;	   /* all that were on the machine at the last look */
};

#define LATE_NAMES_INIT ((struct late_names){ .lock = PTHREAD_MUTEX_INITIALIZER })

void late_names__clear(struct late_names *names);

/* Before any kernel function is wanted. It takes a tenth of a second, which a target would feel. */
int late_names__load_kernel(struct late_names *names);

/* Before the start: names a target's cgroup and those below it, which may be gone by the first write. */
int late_names__load_cgroup(struct late_names *names, const char *path);

/* None of these touches a file. */
int late_names__add(struct late_names *names, enum name_kind kind, uint64_t number,
		    const char *name);
int late_names__want_kernel_function(struct late_names *names, uint64_t address);
int late_names__want_cgroup(struct late_names *names, uint64_t id);

/* Writes those that have come since the last call. A cgroup that is gone by then has no name. */
int late_names__write(struct late_names *names, struct capture_writer *writer);

#endif
