/* A profile as a tree for people to read. */
#ifndef WEFT_OUTPUT_STACK_TREE_H
#define WEFT_OUTPUT_STACK_TREE_H

#include <stdio.h>

#include "analysis/profile.h"

/* Branches with less than this percentage of the whole are folded. */
int print_stack_tree(FILE *file, const struct profile *profile, double min_percent);

#endif
