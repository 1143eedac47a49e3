/*
 * Processes that are started for one job and end with it, as compilers are. They have no idle wait
 * to cut their time into busy spans, so the whole life of each is one.
 */
#ifndef WEFT_ANALYSIS_FINDINGS_SHORT_LIVES_H
#define WEFT_ANALYSIS_FINDINGS_SHORT_LIVES_H

#include "analysis/why/habits.h"

struct short_life {
	task_id_t task; /* the leader */
	task_id_t process;
	uint64_t from_ns, to_ns;
	uint64_t program; /* a hash of its name */
};

/* The caller fills in the first, and zeroes the rest. */
struct short_lives {
	const struct replay *replay;
	VEC(struct short_life) all;
	struct hashmap
		awaited; /* by serial: how long a live leader has waited for other processes */
	struct hashmap servers; /* a set of the processes that answer requests */
	struct hashmap lengths; /* by program: a histogram */
};

int short_lives__add_span(struct short_lives *lives, const struct task *task,
			  const struct span *span);

/* For a thread that is done. One that does not count is only forgotten. habits may be NULL. */
int short_lives__add_task(struct short_lives *lives, const struct task *task,
			  const struct habits *habits, bool counts);

/* After the run. */
int short_lives__finish(struct short_lives *lives);

/* That of all the lives of its program. */
uint64_t short_lives__median(const struct short_lives *lives, const struct short_life *life);

void short_lives__clear(struct short_lives *lives);

#endif
