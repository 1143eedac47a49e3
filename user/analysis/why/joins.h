/* The waits in pieces that a path may meet, each joined, and with whoever ended it. */
#ifndef WEFT_ANALYSIS_WHY_JOINS_H
#define WEFT_ANALYSIS_WHY_JOINS_H

#include "analysis/why/step.h"
#include "query/replay.h"

struct join {
	uint64_t start_ns, end_ns;
	enum inference kind;
	task_id_t ender; /* or TASK_NONE; retries were ended by whatever ended the last */
	uint16_t syscall;
};

/* All zeros is none. */
struct joins {
	struct hashmap by_task; /* a VEC of them, in time order */
};

/*
 * Finds those of all tasks from one time to another. The second moves on to the end of any wait
 * that the subject is in then, since only whoever ends that can explain it.
 */
int joins__find(struct joins *joins, struct replay *replay, task_id_t subject, uint64_t from_ns,
		uint64_t *to_ns);
void joins__clear(struct joins *joins);

/* The last of the task that begins before a time, or NULL. */
const struct join *joins__before(const struct joins *joins, task_id_t task, uint64_t time_ns);

#endif
