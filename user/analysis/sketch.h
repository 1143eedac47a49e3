/* A capture as a timeline of bounded size: its CPUs, its threads and its critical path. */
#ifndef WEFT_ANALYSIS_SKETCH_H
#define WEFT_ANALYSIS_SKETCH_H

#include "analysis/causes.h"
#include "analysis/strips.h"
#include "analysis/threads.h"

#define SKETCH_THREADS_MAX 2000

struct lost_span {
	uint64_t start_ns, end_ns;
};

struct sketch {
	struct replay *replay;
	struct strips cpus;
	/* A row for each of the first in the list: those on the path, then the busiest. */
	struct strips threads;
	struct thread_list list;
	struct strips path; /* one row; none without a recorded command, or with a filter */
	struct explanation explanation; /* of the path */
	VEC(struct lost_span) losses;	/* in order; close ones are joined */

	struct hashmap row_of_task; /* by serial, from 1 */
	struct hashmap labels;	    /* by serial */
};

/* Clear it whether or not this fails. */
int sketch__make(struct sketch *sketch, struct replay *replay);
void sketch__clear(struct sketch *sketch);

/* Of any task, also a stranger. NULL if the range never named it. */
const struct task_label *sketch__label(const struct sketch *sketch, task_id_t task);

#endif
