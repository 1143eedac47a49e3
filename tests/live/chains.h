/* Finds the stacks of a capture by a chain of functions, as in "main;nap;". */
#ifndef WEFT_TESTS_LIVE_CHAINS_H
#define WEFT_TESTS_LIVE_CHAINS_H

#include "live/live.h"

/* The rows that have these functions, with a semicolon after each, next to each other. */
json_t *through(json_t *rows, const char *chain);

/* One for each timed sleep. */
json_t *nap_stacks(void);

/* How many of those are whole, and go through it. */
int64_t naps(const char *chain);

#endif
