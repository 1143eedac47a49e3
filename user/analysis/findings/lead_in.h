/*
 * A range may begin in the middle of a stall. Only the time before it then shows where each thread
 * is idle, and that it had a request in hand.
 */
#ifndef WEFT_ANALYSIS_FINDINGS_LEAD_IN_H
#define WEFT_ANALYSIS_FINDINGS_LEAD_IN_H

#include "analysis/why/habits.h"

/* The range's own start, if that is the capture's. */
uint64_t lead_in__start(const struct replay *replay);

/* As far after the range, for what only its end can tell; or 0 for the capture's end. */
uint64_t lead_out__end(const struct replay *replay);

/* Fills a new book, which a pass over the range then goes on with. */
int lead_in__learn(struct replay *replay, struct habit_book *book);

#endif
