/* Which tasks the user asked about. All zeros is every task. */
#ifndef WEFT_QUERY_FILTER_H
#define WEFT_QUERY_FILTER_H

#include "base/strbuf.h"
#include "capture/lives.h"
#include "capture/names.h"
#include "model/task.h"

struct id_list {
	VEC(uint32_t) ids;
};

/* Appends numbers with commas between. At a word that is none it stops, with the text there, and returns -EINVAL. */
int id_list__parse(struct id_list *list, const char **text);

/* A task must match something in each list that is not empty. The filter owns the globs. */
struct task_filter {
	struct id_list pids, tids, tasks, ns_pids;
	VEC(char *) comms;
	const char *container; /* or NULL */
};

bool task_filter__has_ids(const struct task_filter *filter);
bool task_filter__is_empty(const struct task_filter *filter);

/* Judges the task by the ids and the name that it has now. */
bool task_filter__matches(const struct task_filter *filter, const struct names *names,
			  const struct task *task);

/* Whether the ids leave it possible that the task matches. */
bool task_filter__allows_life(const struct task_filter *filter, const struct life_entry *life);

/* Appends the options that make it, each after a blank, and quoted for a shell. */
void task_filter__describe(const struct task_filter *filter, struct strbuf *out);

void task_filter__clear(struct task_filter *filter);

#endif
