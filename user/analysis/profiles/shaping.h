/* Other views of a profile: some of its stacks, parts of them, or each turned round. */
#ifndef WEFT_ANALYSIS_PROFILES_SHAPING_H
#define WEFT_ANALYSIS_PROFILES_SHAPING_H

#include "analysis/profiles/profile.h"

enum grouping {
	GROUP_BY_FUNCTION,
	GROUP_BY_BINARY,
	GROUP_BY_SOURCE,
};

typedef VEC(const char *) glob_list_t;

/* All zeros changes nothing. The globs match functions, and each step follows those above it. */
struct shape {
	glob_list_t focus;   /* a stack stays if it has one of these */
	glob_list_t ignore;  /* and none of these */
	const char *callees; /* stacks begin at their outermost call of this; or NULL */
	const char *callers; /* they end at their innermost call of this; or NULL */
	enum grouping grouping;
	bool folds_recursion;
	bool inverts;
	uint64_t depth; /* 0 for any */
};

/* Replaces the rows. Says so if the shape leaves none. */
int profile__shape(struct profile *profile, struct replay *replay, const struct shape *shape);

/*
 * The place in a stack of the frame whose own time it is: the innermost function. But all waits end
 * in the scheduler, so a wait is that of the program's innermost function.
 */
size_t frame_list__owner(const struct frame_list *list, const struct stack_table *table,
			 bool is_wait);

/* With its name and binary, what tells a function from others: that of a runtime needs its source. */
static inline const char *frame__home(const struct frame *frame)
{
	return frame->flags & FRAME_MANAGED ? frame->source : NULL;
}

#endif
