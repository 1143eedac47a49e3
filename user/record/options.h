/* What the user wants recorded. */
#ifndef WEFT_RECORD_OPTIONS_H
#define WEFT_RECORD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"
#include "wire.h"

#define FAMILIES_ALL (FAMILY_SCHED | FAMILY_IRQ | FAMILY_TRAP | FAMILY_SYSCALL | FAMILY_BLOCK)

typedef VEC(pid_t) id_list_t;

struct record_opts {
	const char *path;
	char *const *command; /* ends in NULL; or NULL */
	id_list_t pids, tids;
	const char *cgroup;
	bool whole_machine;
	uint32_t families;
	uint64_t duration_ns; /* 0 for no limit */
	uint64_t ring_bytes;  /* per CPU; 0 for the default */
	bool drop_args;
	bool raw;
};

static inline bool record_opts__has_target(const struct record_opts *opts)
{
	return opts->command || opts->pids.count || opts->tids.count || opts->cgroup;
}

#endif
