/*
 * The names that come up only while recording: of files, and of the cgroups that tasks are in. The
 * drain hands them over, and the recorder's main thread writes them.
 */
#ifndef WEFT_RECORD_LATE_NAMES_H
#define WEFT_RECORD_LATE_NAMES_H

#include <pthread.h>

#include "capture/writer.h"

struct late_names {
	pthread_mutex_t lock; /* over the next two */
	struct names unwritten;
	struct hashmap wanted_cgroups;
	struct names cgroups; /* all that were on the machine at the last look */
};

#define LATE_NAMES_INIT ((struct late_names){ .lock = PTHREAD_MUTEX_INITIALIZER })

void late_names__clear(struct late_names *names);

/* Neither touches a file. */
int late_names__add_file(struct late_names *names, uint32_t number, const char *name);
int late_names__want_cgroup(struct late_names *names, uint64_t id);

/* Writes those that have come since the last call. A cgroup that is gone by then has no name. */
int late_names__write(struct late_names *names, struct capture_writer *writer);

#endif
