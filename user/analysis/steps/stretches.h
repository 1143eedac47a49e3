/* Finds where a build had too little work for its CPUs, and which steps were under way there. */
#ifndef WEFT_ANALYSIS_STEPS_STRETCHES_H
#define WEFT_ANALYSIS_STEPS_STRETCHES_H

#include "analysis/steps/steps.h"

/* A time for which a step was under way. */
struct stint {
	const struct build_step *step;
	uint64_t from_ns, to_ns;
};

typedef VEC(struct stint) stint_list_t;

/* Also gives the build its usual demand and its unused time. The edges are of its CPUs only. */
int build__find_stretches(struct build *build, const struct demand *demand,
			  const stint_list_t *stints);

#endif
