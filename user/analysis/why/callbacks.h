/* What the stacks of Python and JavaScript say of an event loop: which callback it is in. */
#ifndef WEFT_ANALYSIS_WHY_CALLBACKS_H
#define WEFT_ANALYSIS_WHY_CALLBACKS_H

#include "capture/stacks.h"
#include "query/replay.h"

/* Frames of the program's own, or else of its libraries. */
struct callback {
	uint32_t outermost, innermost;
};

/* The caller fills in the replay, and zeroes the rest. */
struct callbacks {
	const struct replay *replay;
	struct hashmap by_stack;
};

/* NULL if the stack is in none. */
const struct callback *callbacks__find(struct callbacks *callbacks, uint32_t stack);
void callbacks__clear(struct callbacks *callbacks);

/* Finds the function that has most of a stretch of time, if any has. All zeros is none yet. */
struct frame_vote {
	uint32_t frame;
	uint64_t lead_ns;
	uint64_t ns; /* the least that the frame's function has had */
};

void frame_vote__cast(struct frame_vote *vote, const struct stack_table *table, uint32_t frame,
		      uint64_t ns);

#endif
