#include "analysis/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "analysis/labels.h"

bool task_filter__is_empty(const struct task_filter *filter)
{
	return !filter->pids.ids.count && !filter->tids.ids.count && !filter->tasks.ids.count &&
	       !filter->comms.count;
}

static bool allows_id(const struct id_list *list, uint32_t id, bool known)
{
	vec__for_each(&list->ids, wanted) {
		if (known && *wanted == id)
			return true;
	}
	return !list->ids.count;
}

/* The kernel keeps only the start of a long name, which is not what its user knows it by. */
static bool is_cut_from(const char *comm, const char *name)
{
	return strlen(comm) == COMM_SIZE - 1 && !strncmp(comm, name, COMM_SIZE - 1);
}

static bool allows_comm(const struct task_filter *filter, const char *comm)
{
	vec__for_each(&filter->comms, glob) {
		if (!fnmatch(*glob, comm, 0) || !strcmp(*glob, comm) || is_cut_from(comm, *glob))
			return true;
	}
	return !filter->comms.count;
}

bool task_filter__matches(const struct task_filter *filter, const struct task *task)
{
	const bool idle = TASK_IS_IDLE(task->id);

	return allows_id(&filter->pids, task->pid, task->pid || idle) &&
	       allows_id(&filter->tids, task->tid, task->tid || idle) &&
	       allows_id(&filter->tasks, task->id, !idle) &&
	       allows_comm(filter, idle ? IDLE_LABEL : task->comm);
}

void task_filter__clear(struct task_filter *filter)
{
	vec__for_each(&filter->comms, glob)
		free(*glob);
	vec__free(&filter->comms);
	vec__free(&filter->pids.ids);
	vec__free(&filter->tids.ids);
	vec__free(&filter->tasks.ids);
}
