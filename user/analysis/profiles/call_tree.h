/* A profile as one tree: the names of threads, and under each its callers before their callees. */
#ifndef WEFT_ANALYSIS_PROFILES_CALL_TREE_H
#define WEFT_ANALYSIS_PROFILES_CALL_TREE_H

#include "analysis/profiles/profile.h"

/*
 * Nodes refer to each other by their places in the tree. The root is at 0, and is nobody's child.
 */
struct call_node {
	/*
	 * Under the root, its function is the name of the threads. Under that, a note such as
	 * [truncated] stands for the callers that a stack lacks.
	 */
	struct frame frame;
	uint32_t parent;
	uint32_t first_child; /* the heaviest */
	uint32_t next_sibling;
	uint64_t count; /* with all that is under it */
	uint64_t total_ns;
	uint64_t off_cpu_ns;
};

struct call_tree {
	VEC(struct call_node) nodes;
};

/* The profile outlives the tree. Clear it whether or not this fails. */
int call_tree__build(struct call_tree *tree, const struct profile *profile);
void call_tree__clear(struct call_tree *tree);

#endif
