/* Holds checkpoints against replaying from the start. Any difference ends the test. */
#ifndef WEFT_TESTS_MODELS_H
#define WEFT_TESTS_MODELS_H

#include "capture/event.h"
#include "capture/info.h"

/*
 * Saves a model after the first events, which are in time order, and restores it. The two must be
 * equal then, halfway through the rest and at the end, and must tell their observers the same.
 */
void models__expect_restorable(const struct capture_info *info, const struct event *events,
			       size_t count, size_t first);

/* Runs the reading commands on two captures, from a time since their start on. */
void models__expect_same_answers(const char *raw, const char *sealed, uint64_t from_ns,
				 uint64_t to_ns);

#endif
