/*
 * Time by stack, for whatever shows stacks. Each nanosecond that it covers is in exactly one row,
 * so the rows of a name add up to what the report has for the threads of that name.
 */
#ifndef WEFT_ANALYSIS_PROFILES_PROFILE_H
#define WEFT_ANALYSIS_PROFILES_PROFILE_H

#include "base/interner.h"
#include "query/replay.h"

enum profile_kind {
	PROFILE_WALL,	  /* all of the threads' time */
	PROFILE_ON_CPU,	  /* shared evenly among the samples of the threads of each name */
	PROFILE_OFF_CPU,  /* waits, and waits for a CPU */
	PROFILE_WAKERS,	  /* waits, by who ended them and with which stack */
	PROFILE_SYSCALLS, /* the syscalls whose stacks were taken */
	PROFILE_FAULTS,	  /* likewise */
	PROFILE_CALLS,	  /* the self time of traced calls, for all threads together */
};

/* Samples alone tell nothing of the time between them. */
static inline enum profile_kind profile_kind__at_hand(enum profile_kind kind,
						      const struct capture_info *info)
{
	return kind == PROFILE_WALL && info->timed_by_samples ? PROFILE_ON_CPU : kind;
}

/* What such a profile of one capture leaves out, and that of the other has, in words; or NULL. */
const char *profile_kind__unsampled(enum profile_kind kind, const struct capture_info *one,
				    const struct capture_info *other);

struct profile_row {
	const char *comm; /* NULL if not known */
	uint32_t path;	  /* in the profile's table; never 0 */
	bool has_stack;	  /* and not only frames with FRAME_NOTE */
	enum stack_end ended;
	bool callers_cut; /* on request, so that its end is not to be seen */
	uint64_t count;	  /* of the samples, waits or calls that began in the range */
	uint64_t total_ns;
	uint64_t off_cpu_ns; /* of that; 0 for syscalls, faults and calls */
};

/* A row that has time both on a CPU and off it goes by the larger part. */
static inline bool profile_row__is_wait(const struct profile_row *row)
{
	return row->off_cpu_ns * 2 > row->total_ns;
}

struct profile {
	enum profile_kind kind;
	const struct stack_table *table; /* the replay's */
	VEC(struct profile_row) rows;	 /* distinct, and the heaviest first */
	uint64_t total_ns;
	uint64_t unshaped_ns; /* the total before stacks were left out; or 0 */
	bool inverted;	      /* its paths have callees before their callers */
	bool joins_lines;     /* a function is to be one node, whatever its lines */
	struct interner comms;
};

/* Warns if the capture lacks the stacks that it needs. Clear it whether or not this fails. */
int profile__collect(struct profile *profile, struct replay *replay, enum profile_kind kind);
void profile__sort(struct profile *profile);
void profile__clear(struct profile *profile);

/* Logs why frames that matter to it lack their names, if any do. */
void profile__tell_of_missing_names(const struct profile *profile, const struct replay *replay);

#endif
