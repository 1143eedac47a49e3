/*
 * What the kernel's tracepoints mean. ftrace, trace-cmd and LTTng all record these, each in its own
 * way: a reader only finds the values of the fields, and leaves the rest to this.
 */
#ifndef WEFT_IMPORT_TRACEPOINTS_H
#define WEFT_IMPORT_TRACEPOINTS_H

#include "capture/builder/kernel.h"

/* The parts that a field can play. */
enum field_role {
	ROLE_NAME, /* of a task, a file or an irq */
	ROLE_TID,
	ROLE_NEXT_NAME,
	ROLE_NEXT_TID,
	ROLE_STATE, /* its letters, or failing those its number */
	ROLE_CPU,
	ROLE_FROM_CPU,
	ROLE_NUMBER, /* of an interrupt or a syscall; a result; flags */
	ROLE_DEVICE,
	ROLE_SECTOR,
	ROLE_SECTORS,
	ROLE_OPERATION, /* in the letters of blktrace */

	/* Not every kernel has these. */
	ROLE_OPTIONAL,
	ROLE_SUCCESS = ROLE_OPTIONAL,
	ROLE_STATUS,
	ROLE_ERROR,
	ROLE_OLD_ERROR,
	ROLES,
};

struct field_value {
	bool is_known;
	int64_t number;
	struct slice text;
};

struct tracepoint_event {
	struct trace_stamp at;
	struct slice name;
	struct field_value fields[ROLES];
};

struct tracepoint {
	const char *name;
	int (*add)(struct trace *trace, const struct tracepoint_event *event, int variant);
	int variant;
	const char *fields[ROLES]; /* as the kernel names them */
	bool is_doubtful;	   /* an event of this name that lacks a field is of no interest */
};

/* NULL for one that is of no interest. */
const struct tracepoint *tracepoint__find(struct slice name);

/*
 * Takes a trace's type of event for the tracepoint, given the names of the fields that it lacks, by
 * role. *bound is NULL if it is of no interest after all. If it cannot be read, that is reported.
 */
int tracepoint__bind(const struct tracepoint *tracepoint, const char *const missing[static ROLES],
		     const char *path, const struct tracepoint **bound);

/* Returns -ERANGE, unreported, for an id that no thread can have. */
int tracepoint__add(const struct tracepoint *tracepoint, struct trace *trace,
		    const struct tracepoint_event *event);

/* From the flags that ftrace keeps with each event. */
enum trace_level trace_level__from_flags(uint64_t flags);

static inline bool is_tid(int64_t number)
{
	return number >= 0 && number <= INT32_MAX;
}

#endif
