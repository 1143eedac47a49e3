/* What tasks share: processes and address spaces. Each task holds a reference to both. */
#include <errno.h>
#include <string.h>

#include "model/internal.h"

static struct address_space *space__new(void)
{
	struct address_space *space = calloc(1, sizeof(*space));

	if (space)
		space->refs = 1;
	return space;
}

static void space__put(struct address_space *space)
{
	if (space && !--space->refs)
		free(space);
}

static void space__assign(struct address_space **holder, struct address_space *space)
{
	space->refs++;
	space__put(*holder);
	*holder = space;
}

static int use_new_space(struct task *task)
{
	struct address_space *space = space__new();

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
static int found_process(struct task *task, struct address_space *space)
{
	struct process *process = calloc(1, sizeof(*process));

	if (!process)
		return -ENOMEM;
	process->refs = 1;
	process->id = task->id;
	task->process = process;
	if (!space)
		return use_new_space(task);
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
		err = found_process(task, NULL);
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

	err = found_process(child, parent && (info->flags & TASK_SHARES_VM) ? maker->space : NULL);
	if (!err && parent) {
		child->process->args_cut = parent->args_cut;
		err = process__set_command(child->process, parent->command, parent->command_size);
	}
	return err ?: take_group(model, child->process, info);
}

int process__exec(struct task *task, const char *command, size_t size, const struct ev_exec *exec)
{
	int err = task->process ? use_new_space(task) : found_process(task, NULL);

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
