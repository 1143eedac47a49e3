/* A profile as a tree for people to read. */
#ifndef WEFT_TEXT_STACK_TREE_H
#define WEFT_TEXT_STACK_TREE_H

#include <stdio.h>

#include "analysis/profiles/profile.h"

struct stack_tree_opts {
	double min_percent; /* branches with less of the time are folded */
	uint64_t limit;	    /* and so are more, until no more than this many have a line; or 0 */
};

int print_stack_tree(FILE *file, const struct profile *profile, const struct stack_tree_opts *opts);

#endif
