/*
 * A wait that was under way when weft attached has a shorter kernel stack than the same wait seen
 * to begin: asked for the stack of another task, the kernel leaves out the scheduler's functions,
 * wherever they stand. How a thread's time is divided between the two stacks is then a matter of
 * when the recording began, and a comparison must not take that for a change.
 */
#ifndef WEFT_ANALYSIS_PROFILES_SHORT_STACKS_H
#define WEFT_ANALYSIS_PROFILES_SHORT_STACKS_H

#include "analysis/profiles/flame.h"

/*
 * Gives each place of the flame the one at which its own time is to count: mostly itself, but for a
 * full stack the short one that fits it. waited tells, by place, where a wait's stack ends. The
 * flame may gain nodes, which have no time and are not in the list.
 */
int flame__match_short_stacks(struct flame *flame, const bool *waited, struct frame_list *matches);

/* Moves the flame's own times accordingly. */
int flame__merge_short_stacks(struct flame *flame);

#endif
