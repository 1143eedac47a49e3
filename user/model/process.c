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
	unwind_space__clear(&space->unwind);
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
	if (!task->process && process)
		enter_process(task, process);
	else if (!task->process)
		err = found_process(model, task, NULL);
	return err ?: take_group(model, task->process, info);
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
		err = unwind_space__copy(&child->space->unwind, &maker->space->unwind);
	if (!err && parent) {
		child->process->args_cut = parent->args_cut;
		err = process__set_command(child->process, parent->command, parent->command_size);
	}
	return err ?: take_group(model, child->process, info);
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

struct task *process__map(struct model *model, const struct event *event)
{
	const struct ev_map *map = &event->map;
	const struct mapping mapping = { map->start, map->start + map->size, map->offset,
					 map->binary };
	struct task *task = tasks__find(model, event->task);
	int changed;

	if (!task || !task->space || mapping.end <= mapping.start)
		return task;
	changed = unwind_space__map(&task->space->unwind, &mapping);
	model__check(model, changed);
	if (changed > 0)
		task->space->valid_since_ns = model->now_ns;
	return task;
}

static void space__forget(struct address_space *space, uint64_t now_ns)
{
	unwind_space__clear(&space->unwind);
	space->valid_since_ns = now_ns;
}

void process__forget_mappings(struct model *model)
{
	hashmap__for_each(&model->tasks, entry) {
		const struct task *task = entry->value;

		if (!task->process)
			continue;
		space__forget(task->space, model->now_ns);
		space__forget(task->process->space, model->now_ns);
	}
}
