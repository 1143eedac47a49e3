/* What the user wants recorded. */
#ifndef WEFT_RECORD_OPTIONS_H
#define WEFT_RECORD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/util.h"
#include "base/vec.h"
#include "capture/label_list.h"
#include "record/usdt/pattern.h"
#include "wire.h"

typedef VEC(pid_t) id_list_t;

struct stack_opts {
	bool wanted;
	bool at_every_wait; /* which a light recording otherwise does not */
	bool on_faults;
	bool lines;
	bool native; /* without the frames of managed runtimes */
	bool libunwind;
	struct fetcher *fetcher; /* for the seal at the end; or NULL */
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
	VEC(struct usdt_pattern) usdt;
	bool goroutines;
	const char *go_program; /* whose goroutines; NULL for those of the targets */
	bool fast_returns;
	bool no_follow; /* leave the target's children, and so all other processes, without probes */
};

static inline bool call_opts__sets_probes(const struct call_opts *opts)
{
	return opts->patterns.count || opts->usdt.count || opts->goroutines;
}

/* For a message about the probes as a whole. */
static inline const char *call_opts__option(const struct call_opts *opts)
{
	if (opts->patterns.count)
		return "--calls";
	return opts->usdt.count ? "--usdt" : "--goroutines";
}

enum trigger_kind {
	TRIGGER_RUNQ,
	TRIGGER_BLOCKED,
	TRIGGER_SYSCALL,
	TRIGGER_IO,
	TRIGGER_CALL,
	TRIGGER_SIGNAL,
	TRIGGER_THROTTLED,
	TRIGGER_RECLAIM,
	TRIGGER_KERNEL_LOCK,
	TRIGGER_IO_LIMIT,
	TRIGGER_DIRTY_PAGES,
	TRIGGER_FROZEN,
	TRIGGER_REQUEST,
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
	uint64_t every_ns;		 /* or 0 */
	uint64_t keep_count, keep_bytes; /* 0 for no bound */
	const char *on_save;		 /* a shell's command; or NULL */
	VEC(struct trigger) triggers;
};

#define FLIGHT_DEFAULTS                                         \
	((struct flight_opts){ .window_ns = 10 * NSEC_PER_SEC,  \
			       .memory = 256 * MIB,             \
			       .least_ns = 100 * NSEC_PER_MSEC, \
			       .after_ns = 100 * NSEC_PER_MSEC })

/* It then goes on after a trigger, and names its files by their times. */
static inline bool flight_opts__is_unattended(const struct flight_opts *opts)
{
	return opts->every_ns || opts->keep_count || opts->keep_bytes;
}

/* A container or a unit. Before recording it becomes a cgroup, or pids. */
struct named_target {
	const char *name; /* or NULL */
	bool is_unit;
	id_list_t inner_pids; /* only these of its processes, by their pids there */
	char *cgroup;	      /* that was found; owned */
};

struct record_opts {
	const char *path;
	char *const *command; /* ends in NULL; or NULL */
	const char *user;     /* who runs it: "" for whoever ran sudo; or NULL */
	label_list_t labels;
	id_list_t pids, tids;
	const char *cgroup;
	struct named_target named;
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

static inline bool record_opts__is_light(const struct record_opts *opts)
{
	return opts->families & FAMILY_LIGHT;
}

static inline bool record_opts__rations_stacks(const struct record_opts *opts)
{
	return record_opts__is_light(opts) && opts->stacks.wanted && !opts->stacks.at_every_wait;
}

static inline bool record_opts__has_target(const struct record_opts *opts)
{
	return opts->command || opts->pids.count || opts->tids.count || opts->cgroup ||
	       opts->named.name;
}

#endif
