/* Raw captures, whose copies of stacks a test unwinds for itself. */
#ifndef WEFT_TESTS_LIVE_UNWIND_H
#define WEFT_TESTS_LIVE_UNWIND_H

#include "unwind/unwinder.h"

struct unwind_tally {
	uint64_t stacks, cached;
	uint64_t samples, whole_samples;
	struct user_stack last_wait; /* of all tasks */
};

/*
 * Holds the rules, the cache and libunwind against each other on every stack of a raw capture, and
 * then seals it.
 */
const struct unwind_tally *unwind__check_and_seal(void);

/* "weft record -g --raw ARGUMENTS...", and then the above. */
const struct unwind_tally *unwind__record(const char *const arguments[]);

#endif
