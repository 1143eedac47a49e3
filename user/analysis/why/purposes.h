/* What the names in a stack say of a wait: that it is for a lock, or for something to do. */
#ifndef WEFT_ANALYSIS_WHY_PURPOSES_H
#define WEFT_ANALYSIS_WHY_PURPOSES_H

#include "query/replay.h"

enum purpose {
	PURPOSE_UNTOLD = 1,
	PURPOSE_LOCKING,
	PURPOSE_IDLING,
	PURPOSE_PAUSED,	 /* its runtime has stopped all threads */
	PURPOSE_RESTING, /* idle, whatever its wakeups look like: Go's monitor has two such places */
	PURPOSE_CONDITION, /* either, until its callers are seen; never given out */
};

/* The caller fills in the replay, and zeroes the rest. */
struct purposes {
	const struct replay *replay;
	struct hashmap by_stack;
};

/* Of a wait for that subject, with that stack or 0. */
enum purpose purposes__of(struct purposes *purposes, const struct resource *subject,
			  uint32_t stack);
void purposes__clear(struct purposes *purposes);

#endif
