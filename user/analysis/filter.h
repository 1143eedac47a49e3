/* Which tasks the user asked about. All zeros is every task. */
#ifndef WEFT_ANALYSIS_FILTER_H
#define WEFT_ANALYSIS_FILTER_H

#include "model/task.h"

struct id_list {
	VEC(uint32_t) ids;
};

/* A task must match something in each list that is not empty. The filter owns the globs. */
struct task_filter {
	struct id_list pids, tids, tasks;
	VEC(char *) comms;
};

bool task_filter__is_empty(const struct task_filter *filter);

/* Judges the task by the ids and the name that it has now. */
bool task_filter__matches(const struct task_filter *filter, const struct task *task);

void task_filter__clear(struct task_filter *filter);

#endif
