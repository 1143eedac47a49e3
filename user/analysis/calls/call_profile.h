/* The traced calls of a capture, added up by call path and by function. */
#ifndef WEFT_ANALYSIS_CALLS_CALL_PROFILE_H
#define WEFT_ANALYSIS_CALLS_CALL_PROFILE_H

#include "query/durations.h"
#include "query/replay.h"

struct call_sums {
	uint64_t calls, no_call, no_return;
	uint64_t total_ns, self_ns;
	struct call_times times;
};

/* A caller that only its return reveals stands above the calls that it had made before. */
struct path_calls {
	uint32_t function;
	uint32_t path;	/* in the replay's table of stacks */
	uint32_t depth; /* 0 for one without a caller */
	bool recursive; /* its function is among its callers */
	struct call_sums sums;
};

struct function_calls {
	uint32_t function;
	/* A call within another of the same function adds nothing to total_ns and times. */
	struct call_sums sums;
	uint64_t callees; /* how many calls it made */
	struct durations durations;
};

struct call_profile {
	VEC(struct path_calls) paths; /* each caller, then its callees, the heaviest first */
	struct hashmap functions;     /* struct function_calls by function */
};

/* Clear it whether or not this fails. */
int call_profile__collect(struct call_profile *profile, struct replay *replay);
void call_profile__clear(struct call_profile *profile);

/* What rows call a function. The name may be kept in spare. */
struct short_text;
const char *function_label(const struct names *names, uint32_t function, struct short_text *spare);

#endif
