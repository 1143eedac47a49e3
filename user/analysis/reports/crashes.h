/* The processes that have died of a fault or an abort(). */
#ifndef WEFT_ANALYSIS_REPORTS_CRASHES_H
#define WEFT_ANALYSIS_REPORTS_CRASHES_H

#include "base/hashmap.h"
#include "query/labels.h"

struct crashes {
	uint64_t count;
	struct task_label first;
	uint64_t first_ns;
	int signal; /* of that */
};

/* All zeros before the first exit. */
struct crash_counter {
	struct crashes crashes;
	struct hashmap processes; /* a set */
};

int crash_counter__add_exit(struct crash_counter *counter, const struct event *event,
			    const struct task *task);
/* Frees what the counter holds. */
struct crashes crash_counter__finish(struct crash_counter *counter);

#endif
