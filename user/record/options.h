/* What the user wants recorded. */
#ifndef WEFT_RECORD_OPTIONS_H
#define WEFT_RECORD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/util.h"
#include "base/vec.h"
#include "wire.h"

#define FAMILIES_ALL (FAMILY_SCHED | FAMILY_IRQ | FAMILY_TRAP | FAMILY_SYSCALL | FAMILY_BLOCK)

typedef VEC(pid_t) id_list_t;

struct stack_opts {
	bool wanted;
	bool on_faults;
	bool lines;
	VEC(const char *) on_syscalls;
	uint64_t hertz; /* 0 for no samples */
	uint64_t bytes;
	uint64_t min_wait_ns;
};

static inline uint64_t stack_opts__sample_ns(const struct stack_opts *opts)
{
	return opts->wanted && opts->hertz ? NSEC_PER_SEC / opts->hertz : 0;
}

/* Both strings are parts of one argument. */
struct call_pattern {
	const char *binary;
	const char *glob;
};

struct call_opts {
	VEC(struct call_pattern) patterns;
	bool fast_returns;
	bool no_follow; /* leave the target's children, and so all other processes, without probes */
};

enum trigger_kind {
	TRIGGER_RUNQ,
	TRIGGER_BLOCKED,
	TRIGGER_SYSCALL,
	TRIGGER_IO,
	TRIGGER_CALL,
	TRIGGER_SIGNAL,
	TRIGGER_KINDS,
};

struct trigger {
	const char *text;
	enum trigger_kind kind;
	uint64_t limit_ns;
	char name[256]; /* of a syscall or a signal, or a glob of functions */
};

struct flight_opts {
	uint64_t window_ns; /* 0 for a recording that goes straight to its file */
	uint64_t memory;
	uint64_t least_ns; /* is kept even if it takes more memory than that */
	uint64_t after_ns;
	unsigned int snapshots;
	VEC(struct trigger) triggers;
};

#define FLIGHT_DEFAULTS                                         \
	((struct flight_opts){ .window_ns = 10 * NSEC_PER_SEC,  \
			       .memory = 256 * MIB,             \
			       .least_ns = 100 * NSEC_PER_MSEC, \
			       .after_ns = 100 * NSEC_PER_MSEC })

struct record_opts {
	const char *path;
	char *const *command; /* ends in NULL; or NULL */
	const char *user;     /* who runs it: "" for whoever ran sudo; or NULL */
	id_list_t pids, tids;
	const char *cgroup;
	bool whole_machine;
	uint32_t families;
	uint64_t duration_ns; /* 0 for no limit */
	uint64_t max_bytes;   /* of the file; 0 for no limit */
	uint64_t ring_bytes;  /* per CPU; 0 for the default */
	struct stack_opts stacks;
	struct call_opts calls;
	struct flight_opts flight;
	bool branches;
	bool drop_args;
	bool raw;
};

static inline bool record_opts__has_target(const struct record_opts *opts)
{
	return opts->command || opts->pids.count || opts->tids.count || opts->cgroup;
}

#endif
