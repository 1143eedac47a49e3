/* The table of the tasks that have not been released. */
#include <errno.h>

#include "model/internal.h"

void task__init(struct task *task, task_id_t id, uint64_t now_ns)
{
	*task = (struct task){
		.id = id,
		.first_ns = now_ns,
		.seen_ns = now_ns,
		.cpu = CPU_NONE,
		.state = STATE_UNKNOWN,
		.since_ns = now_ns,
	};
}

void task__destroy(struct model *model, struct task *task)
{
	process__leave(model, task);
	vec__free(&task->names);
	vec__free(&task->holds);
	calls__free(task);
}

struct task *tasks__find(const struct model *model, task_id_t id)
{
	struct cpu *cpu;

	if (!TASK_IS_IDLE(id))
		return hashmap__find(&model->tasks, id);
	cpu = model__cpu(model, TASK_IDLE(0) - id);
	return cpu ? &cpu->idle : NULL;
}

static struct task *create(struct model *model, task_id_t id, enum scope scope)
{
	struct task *task;

	if (id == TASK_NONE || TASK_IS_IDLE(id))
		return NULL;
	task = malloc(sizeof(*task));
	if (!task || hashmap__set(&model->tasks, id, task)) {
		free(task);
		model__check(model, -ENOMEM);
		return NULL;
	}
	task__init(task, id, model->now_ns);
	task->scope = scope;
	return task;
}

static struct task *find_or_create(struct model *model, task_id_t id, enum scope scope)
{
	struct task *task = tasks__find(model, id);

	if (!task)
		return create(model, id, scope);
	task->seen_ns = model->now_ns;
	return task;
}

struct task *tasks__add(struct model *model, task_id_t id)
{
	return find_or_create(model, id, SCOPE_NON_TARGET);
}

struct task *tasks__meet(struct model *model, task_id_t id)
{
	return find_or_create(model, id,
			      model->info->whole_machine ? SCOPE_MACHINE : SCOPE_NON_TARGET);
}

void tasks__release(struct model *model, struct task *task)
{
	if (model->now_ns >= model->from_ns)
		model__notify(model, task_done, task);
	hashmap__remove(&model->tasks, task->id);
	task__destroy(model, task);
	free(task);
}

void tasks__visit(struct model *model, void (*visit)(struct model *model, struct task *task))
{
	uint64_t *ids = hashmap__sorted_keys(&model->tasks);
	const size_t count = model->tasks.count;

	if (!ids) {
		model__check(model, -ENOMEM);
		return;
	}
	for (size_t i = 0; i < count; i++)
		visit(model, tasks__find(model, ids[i]));
	free(ids);
}

void tasks__clear(struct model *model)
{
	hashmap__for_each(&model->tasks, entry)
		task__destroy(model, entry->value);
	hashmap__clear(&model->tasks, free);
}
