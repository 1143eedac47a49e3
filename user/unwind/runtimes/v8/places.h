/* Where in the source a sighted place is, and which functions are inlined there. */
#ifndef WEFT_UNWIND_RUNTIMES_V8_PLACES_H
#define WEFT_UNWIND_RUNTIMES_V8_PLACES_H

#include "unwind/runtimes/v8/functions.h"

#define V8_INLINING_DEPTH_MAX 32

/* One attempt to name a place. The caller fills in the first three. */
struct v8_reading {
	struct v8_facts *facts;
	struct process_memory *memory;
	const struct code_place *code;

	/* Innermost first. */
	struct {
		struct v8_function function;
		int32_t position;
	} frames[V8_INLINING_DEPTH_MAX];
	unsigned int count;
};

/* The function is the one that was sighted. Returns false unless all frames are found. */
bool v8_reading__find_frames(struct v8_reading *reading, const struct v8_function *function);

#endif
