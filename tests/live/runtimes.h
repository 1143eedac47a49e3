/* What the tests of Python, Java and JavaScript share. */
#ifndef WEFT_TESTS_LIVE_RUNTIMES_H
#define WEFT_TESTS_LIVE_RUNTIMES_H

#include "live/live.h"

/*
 * The machine's own program, and then each build/runtimes/KIND-VERSION/bin/NAME that
 * scripts/fetch-runtimes has brought. Ends in NULL.
 */
const char *const *runtimes__programs(const char *kind, const char *own);

/* A program in tests/runtimes/. */
const char *runtimes__source(const char *name);

/* The managed frames of a row of "weft stacks", outermost first: "f (a.py:3) > g (a.py:7)". */
const char *runtimes__managed_frames(const json_t *row);

/* The row of "weft stacks KIND" with the most time among those that have a function. */
json_t *runtimes__stack_in(const char *kind, const char *function);

/* The share of the time, in percent, that has a whole stack in which no managed frame is unnamed. */
double runtimes__whole_percent(const char *kind);

#endif
