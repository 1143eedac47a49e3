/* What tasks share: processes and address spaces. Each task holds a reference to both. */
#include <errno.h>
#include <string.h>

#include "model/internal.h"

static struct address_space *space__new(const struct model *model)
{
	struct address_space *space = calloc(1, sizeof(*space));

	if (space)
		*space = (struct address_space){ .refs = 1, .valid_since_ns = model->now_ns };
	return space;
}

static void space__put(struct address_space *space)
{
	if (!space || --space->refs)
		return;
	mappings__clear(&space->mappings);
	free(space);
}

static void space__assign(struct address_space **holder, struct address_space *space)
{
	space->refs++;
	space__put(*holder);
	*holder = space;
}

static int use_new_space(const struct model *model, struct task *task)
{
	struct address_space *space = space__new(model);

	if (!space)
		return -ENOMEM;
	space__put(task->space);
	task->space = space;
	space__assign(&task->process->space, space);
	return 0;
}

int process__set_command(struct process *process, const char *command, size_t size)
{
	char *copy = NULL;

	if (size) {
		copy = malloc(size + 1);
		if (!copy)
			return -ENOMEM;
		memcpy(copy, command, size);
		if (copy[size - 1])
			copy[size++] = '\0';
	}
	free(process->command);
	process->command = copy;
	process->command_size = size;
	return 0;
}

/* Gives the task a process of its own, in the given address space or, for NULL, in a new one. */
static int found_process(const struct model *model, struct task *task, struct address_space *space)
{
	struct process *process = calloc(1, sizeof(*process));

	if (!process)
		return -ENOMEM;
	process->refs = 1;
	process->id = task->id;
	task->process = process;
	if (!space)
		return use_new_space(model, task);
	space__assign(&process->space, space);
	space__assign(&task->space, space);
	return 0;
}

static void enter_process(struct task *task, struct process *process)
{
	process->refs++;
	task->process = process;
	space__assign(&task->space, process->space);
}

/* A process keeps its group until it ends, but later threads find only the group's newest one. */
static int take_group(struct model *model, struct process *process, const struct ev_task *info)
{
	process->has_leader |= !(info->flags & TASK_THREAD);
	if (process->group || !info->group)
		return 0;
	process->group = info->group;
	return hashmap__set(&model->processes, info->group, process);
}

int process__join(struct model *model, struct task *task, const struct ev_task *info)
{
	struct process *process = hashmap__find(&model->processes, info->group);
	int err = 0;

	/* A second leader shows that the group has been reused. */
	if (process && process->has_leader && !(info->flags & TASK_THREAD))
		process = NULL;
	/* An imported trace may tell only later which process a thread belongs to. */
	if (model->info->imported && process && task->process && !task->process->group)
		process__leave(model, task);
	if (!task->process && process)
		enter_process(task, process);
	else if (!task->process)
		err = found_process(model, task, NULL);
	if (err)
		return err;
	return take_group(model, task->process, info);
}

int process__fork(struct model *model, struct task *child, const struct task *maker,
		  const struct ev_task *info)
{
	struct process *parent = maker ? maker->process : NULL;
	int err;

	process__leave(model, child);
	if (info->flags & TASK_THREAD) {
		if (parent && (!parent->group || parent->group == info->group))
			enter_process(child, parent);
		return process__join(model, child, info);
	}

	err = found_process(model, child,
			    parent && (info->flags & TASK_SHARES_VM) ? maker->space : NULL);
	if (!err && parent && child->space != maker->space)
		err = mappings__copy(&child->space->mappings, &maker->space->mappings);
	if (!err && parent) {
		child->process->args_cut = parent->args_cut;
		err = process__set_command(child->process, parent->command, parent->command_size);
	}
	if (err)
		return err;
	return take_group(model, child->process, info);
}

int process__exec(struct model *model, struct task *task, const char *command, size_t size,
		  const struct ev_exec *exec)
{
	int err = task->process ? use_new_space(model, task) : found_process(model, task, NULL);

	if (err)
		return err;
	task->process->has_leader = true;
	task->process->args_cut = exec->args_cut;
	return process__set_command(task->process, command, size);
}

void process__leave(struct model *model, struct task *task)
{
	struct process *process = task->process;

	space__put(task->space);
	task->space = NULL;
	task->process = NULL;
	if (!process || --process->refs)
		return;
	if (hashmap__find(&model->processes, process->group) == process)
		hashmap__remove(&model->processes, process->group);
	space__put(process->space);
	free(process->command);
	free(process);
}

/* The length of the whole words with which both begin, if those are at least two; or else 0. */
static size_t shared_words(const char *a, const char *b)
{
	size_t length = 0, words = 0;

	for (size_t at = 0;; at++) {
		if (at && a[at - 1] != ' ' && (!a[at] || a[at] == ' ') &&
		    (!b[at] || b[at] == ' ')) {
			length = at;
			words++;
		}
		if (!a[at] || a[at] != b[at])
			return words >= 2 ? length : 0;
	}
}

/*
 * A title often ends in what the process is doing, and the recorder sees only some of its changes.
 * So the words that stay are kept: "postgres: app shop [local]", without "idle" or "UPDATE".
 */
struct task *process__retitle(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);
	char title[TITLE_SIZE] = "";
	size_t length;

	if (!task || !task->process || !event->text)
		return task;
	length = strnlen(event->text, MIN(event->text_size, TITLE_SIZE - 1));
	while (length && event->text[length - 1] == ' ')
		length--;
	memcpy(title, event->text, length);
	if (task__is_named_after(task, title)) {
		memcpy(task->long_name, title, sizeof(title));
		return task;
	}
	length = shared_words(task->process->title, title) ?: length;
	memset(title + length, 0, sizeof(title) - length);
	memcpy(task->process->title, title, sizeof(title));
	return task;
}

struct task *process__map(struct model *model, const struct event *event)
{
	const struct ev_map *map = &event->map;
	const struct mapping mapping = { map->start, map->start + map->size, map->offset,
					 map->binary };
	struct task *task = tasks__find(model, event->task);
	int changed;

	if (!task || !task->space || mapping.end <= mapping.start)
		return task;
	changed = mappings__map(&task->space->mappings, &mapping);
	model__check(model, changed);
	if (changed > 0)
		task->space->valid_since_ns = model->now_ns;
	return task;
}

static void space__forget(struct address_space *space, uint64_t now_ns)
{
	mappings__clear(&space->mappings);
	space->valid_since_ns = now_ns;
}

static void forget_mappings_of(const struct model *model, const struct task *task)
{
	if (!task || !task->process)
		return;
	space__forget(task->space, model->now_ns);
	space__forget(task->process->space, model->now_ns);
}

void process__forget_mappings(struct model *model, task_id_t id)
{
	if (id != TASK_NONE) {
		forget_mappings_of(model, tasks__find(model, id));
		return;
	}
	hashmap__for_each(&model->tasks, entry)
		forget_mappings_of(model, entry->value);
}
