#include "query/filter.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/containers.h"
#include "base/escape.h"
#include "query/labels.h"

int id_list__parse(struct id_list *list, const char **text)
{
	char *copy = strdup(*text), *rest = copy;
	int err = copy ? 0 : -ENOMEM;
	uint64_t id;

	for (const char *word; !err && (word = strsep(&rest, ","));) {
		err = parse_number(word, UINT32_MAX, &id) ? -EINVAL :
							    vec__push(&list->ids, (uint32_t)id);
		if (err)
			*text += word - copy;
	}
	free(copy);
	return err;
}

bool task_filter__has_ids(const struct task_filter *filter)
{
	return filter->pids.ids.count || filter->tids.ids.count || filter->tasks.ids.count;
}

bool task_filter__is_empty(const struct task_filter *filter)
{
	return !task_filter__has_ids(filter) && !filter->comms.count &&
	       !filter->ns_pids.ids.count && !filter->container;
}

static bool allows_id(const struct id_list *list, uint32_t id, bool known)
{
	vec__for_each(&list->ids, wanted) {
		if (known && *wanted == id)
			return true;
	}
	return !list->ids.count;
}

static bool is_cut_from(const char *start, size_t size, const char *name)
{
	return strlen(start) == size - 1 && !strncmp(start, name, size - 1);
}

/* The kernel keeps only the start of a long name. A title may have the rest, or more of it. */
static bool may_be_whole_name(const char *name, const char *comm, const char *title)
{
	if (title && is_cut_from(comm, COMM_SIZE, title))
		return is_cut_from(title, TITLE_SIZE, name);
	return is_cut_from(comm, COMM_SIZE, name);
}

/* The whole of it, or any of its words. */
static bool names_title(const char *glob, const char *title)
{
	char words[TITLE_SIZE], *rest = words;

	if (!fnmatch(glob, title, 0) || !strcmp(glob, title))
		return true;
	memcpy(words, title, TITLE_SIZE);
	for (const char *word; (word = strsep(&rest, " :"));) {
		if (*word && !fnmatch(glob, word, 0))
			return true;
	}
	return false;
}

static bool allows_name(const struct task_filter *filter, const char *comm, const char *title)
{
	vec__for_each(&filter->comms, glob) {
		if (!fnmatch(*glob, comm, 0) || !strcmp(*glob, comm) ||
		    may_be_whole_name(*glob, comm, title) || (title && names_title(*glob, title)))
			return true;
	}
	return !filter->comms.count;
}

static bool allows_container(const char *wanted, const struct names *names, uint64_t cgroup)
{
	return !wanted ||
	       container_name_match(names__find(names, NAME_CONTAINER, cgroup) ?: "", wanted) ||
	       container_id_begins_with(names__find(names, NAME_CGROUP, cgroup) ?: "", wanted);
}

bool task_filter__matches(const struct task_filter *filter, const struct names *names,
			  const struct task *task)
{
	const bool idle = TASK_IS_IDLE(task->id);

	return allows_id(&filter->pids, task->pid, task->pid || idle) &&
	       allows_id(&filter->tids, task->tid, task->tid || idle) &&
	       allows_id(&filter->tasks, task->id, !idle) &&
	       allows_id(&filter->ns_pids, task->ns_pid, task->ns_pid) &&
	       allows_container(filter->container, names, task->cgroup) &&
	       allows_name(filter, idle ? IDLE_LABEL : task->comm, task__title(task));
}

bool task_filter__allows_life(const struct task_filter *filter, const struct life_entry *life)
{
	return allows_id(&filter->pids, life->pid, true) &&
	       allows_id(&filter->tids, life->tid, true) &&
	       allows_id(&filter->tasks, life->task, true);
}

static void add_ids(struct strbuf *out, const char *option, const struct id_list *list)
{
	vec__for_each(&list->ids, id)
		strbuf__printf(out, "%s%" PRIu32, id == list->ids.items ? option : ",", *id);
}

void task_filter__describe(const struct task_filter *filter, struct strbuf *out)
{
	add_ids(out, " --pid ", &filter->pids);
	add_ids(out, " --tid ", &filter->tids);
	add_ids(out, " --task ", &filter->tasks);
	add_ids(out, " --ns-pid ", &filter->ns_pids);
	if (filter->container) {
		strbuf__puts(out, " --container ");
		escape__shell(out, filter->container);
	}
	vec__for_each(&filter->comms, glob) {
		strbuf__puts(out, " --comm ");
		escape__shell(out, *glob);
	}
}

void task_filter__clear(struct task_filter *filter)
{
	vec__for_each(&filter->comms, glob)
		free(*glob);
	vec__free(&filter->comms);
	vec__free(&filter->pids.ids);
	vec__free(&filter->tids.ids);
	vec__free(&filter->tasks.ids);
	vec__free(&filter->ns_pids.ids);
}
