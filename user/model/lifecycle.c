/* How tasks come, get their names, and go. */
#include <string.h>

#include "model/internal.h"

/* Idle tasks have no lifecycle. */
static bool is_mortal(const struct task *task)
{
	return task && !TASK_IS_IDLE(task->id);
}

static size_t name_length(const struct event *event)
{
	return event->text ? strnlen(event->text, event->text_size) : 0;
}

static void take_name(struct model *model, struct task *task, const struct event *event)
{
	struct task_name name = { .time_ns = model->now_ns, .exec = event->type == EV_EXEC };

	if (!event->text || !event->text_size)
		return;
	memcpy(name.name, event->text, MIN(name_length(event), COMM_SIZE - 1));
	if (task->names.count && !strcmp(name.name, task->comm)) {
		struct task_name *last = &task->names.items[task->names.count - 1];

		/*
		 * The recorded command is described as it execs, under the name that this gave it.
		 */
		if (last->time_ns == name.time_ns)
			last->exec |= name.exec;
		if (!name.exec || last->time_ns == name.time_ns)
			return;
	}
	memcpy(task->comm, name.name, COMM_SIZE);
	if (model->forgets_names)
		task->names.count = 0;
	model__check(model, vec__push(&task->names, name));
}

static void begin_life(struct model *model, struct task *task)
{
	task->first_ns = model->now_ns;
	task->since_ns = model->now_ns;
	task->began = false;
}

void lifecycle__widen(struct model *model, struct task *task, enum scope scope)
{
	if (scope <= task->scope || !is_mortal(task) || task__is_dead(task))
		return;
	if (task->scope == SCOPE_NON_TARGET) {
		/* Its wakeups were not recorded, so only its being on a CPU still holds. */
		if (task->sched != SCHED_ON_CPU)
			sched__forget(model, task);
		begin_life(model, task);
	}
	task->scope = scope;
	task->modes_known = false;
	spans__discover(model, task);
}

static void describe(struct model *model, struct task *task, const struct event *event)
{
	const struct ev_task *info = &event->info;

	task->described = true;
	task->kthread = info->flags & TASK_KTHREAD;
	task->thread = info->flags & TASK_THREAD;
	task->pid = info->pid;
	task->tid = info->tid;
	task->ppid = info->ppid;
	task->ns_pid = info->ns_pid;
	task->ns_tid = info->ns_tid;
	task->cgroup = info->cgroup;
	if (!task->parent)
		task->parent = info->parent;
	take_name(model, task, event);
	lifecycle__widen(model, task, MIN(info->scope, SCOPE_TARGET));
}

/*
 * The first dump is stamped with the capture's start but takes a while, so it can describe a task
 * whose fork is yet to come.
 */
static bool is_dumped_early(const struct model *model, const struct task *task)
{
	return task->described && !task->start_ns && !task->freed &&
	       task->since_ns == model->info->start_ns && task->seen_ns == task->since_ns;
}

static void undo_dump(struct model *model, struct task *task)
{
	const enum scope scope = task->scope;

	spans__doubt(model, task);
	sched__forget(model, task);
	calls__flush(model, task, CALL_CUT);
	task__destroy(model, task);
	task__init(task, task->id, model->now_ns);
	task->scope = scope;
}

static void be_born(struct model *model, struct task *task, const struct ev_task *info)
{
	struct ev_task birth = *info;

	birth.state = info->flags & TASK_UNWATCHED ? SCHED_UNKNOWN : SCHED_RUNNABLE;
	task->modes_known = !model->info->imported || !model__has(model, FAMILY_SYSCALL);
	sched__settle(model, task, &birth);
	spans__update(model, task);
}

struct task *lifecycle__fork(struct model *model, const struct event *event)
{
	struct task *maker = tasks__meet(model, event->task);
	struct task *child = tasks__find(model, event->info.child);

	if (TASK_IS_IDLE(event->info.child) || event->info.child == event->task)
		return maker;
	if (child && is_dumped_early(model, child))
		undo_dump(model, child);
	child = tasks__add(model, event->info.child);
	if (!child || child->start_ns)
		return maker;

	child->parent = is_mortal(maker) ? maker->id : TASK_NONE;
	describe(model, child, event);
	child->start_ns = child->first_ns;
	model__check(model, process__fork(model, child, maker, &event->info));
	if (child->sched == SCHED_UNKNOWN && child->first_ns == model->now_ns)
		be_born(model, child, &event->info);
	calls__inherit(model, child, maker);
	return maker;
}

static void end_life(struct model *model, struct task *task, uint64_t last_ns)
{
	sched__forget(model, task);
	task->sched = SCHED_DEAD;
	task->last_ns = last_ns;
	task->seen_ns = model->now_ns;
	spans__close_task(model, task);
	calls__flush(model, task, task->dead_ns ? CALL_SKIPPED : CALL_CUT);
	task->state = STATE_UNKNOWN;
	task->began = false;
	task->iowait = false;
}

/* The task died unseen, at the given time at the latest. */
static void presume_dead(struct model *model, struct task *task, uint64_t last_ns)
{
	if (task->depth)
		last_ns = MAX(last_ns, task->modes[task->depth - 1].start_ns);
	if (task->calls)
		last_ns = MAX(last_ns, task->calls->now_ns);
	spans__doubt(model, task);
	end_life(model, task, MAX(last_ns, task->since_ns));
	modes__forget(model, task);
}

void lifecycle__die(struct model *model, struct task *task)
{
	if (task->sched != SCHED_ON_CPU)
		spans__doubt(model, task);
	task->dead_ns = model->now_ns;
	/* An imported trace has no frees to wait for. */
	task->freed |= model->info->imported != NULL;
	end_life(model, task, model->now_ns);
	modes__close(model, task, 0);
}

static void settle(struct model *model, struct task *task, const struct ev_task *info)
{
	const struct mode_hint hint = { info->syscall, info->flags & TASK_IN_FAULT };

	if (task->sched == SCHED_UNKNOWN && info->state == SCHED_DEAD && is_mortal(task)) {
		presume_dead(model, task, model->now_ns);
		return;
	}
	if (task->sched == SCHED_UNKNOWN)
		sched__settle(model, task, info);
	if (!task->modes_known && !task->depth)
		modes__settle(model, task, hint);
	spans__discover(model, task);
}

struct task *lifecycle__dump(struct model *model, const struct event *event)
{
	const struct ev_task *info = &event->info;
	struct task *task;

	/* A zombie that turns up late has no life in the capture, or has been reported already. */
	if (info->state == SCHED_DEAD && model->now_ns > model->info->start_ns &&
	    !tasks__find(model, event->task) && info->scope != SCOPE_NON_TARGET)
		return NULL;
	task = tasks__add(model, event->task);
	if (!task)
		return NULL;
	if (is_mortal(task)) {
		/* One task alone is dumped again if it becomes a target, or is moved. */
		if (task->described && task->scope == info->scope && task->cgroup == info->cgroup)
			model->dump_ns = model->now_ns;
		describe(model, task, event);
		task->exiting |= !!(info->flags & TASK_EXITING);
		model__check(model, process__join(model, task, info));
	}
	if (!task__is_dead(task))
		settle(model, task, info);
	return task;
}

/* The path and the arguments follow the name. Returns NULL if there are none. */
static const char *command_of(const struct event *event, size_t *size)
{
	const size_t skip = name_length(event) + 1;

	*size = event->text && event->text_size > skip ? event->text_size - skip : 0;
	return *size ? event->text + skip : NULL;
}

/*
 * A server that writes a title over its arguments leaves one string after the path, and fills the rest
 * with NULs. A single one may be an empty argument.
 */
static size_t without_padding(const char *command, size_t size)
{
	const size_t path_size = MIN(strnlen(command, size) + 1, size);
	const size_t end = path_size + strnlen(command + path_size, size - path_size) + 1;

	for (size_t at = end; at < size; at++) {
		if (command[at])
			return size;
	}
	return end > path_size + 1 && end + 1 < size ? end : size;
}

struct task *lifecycle__command(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);
	size_t size;
	const char *command = command_of(event, &size);

	if (task && task->process && command) {
		const size_t kept = without_padding(command, size);

		task->process->args_cut = event->command.args_cut && kept == size;
		model__check(model, process__set_command(task->process, command, kept));
	}
	return task;
}

/* What the task has done so far belongs to the program that it leaves. */
static void end_program(struct model *model, struct task *task)
{
	if (task->first_ns == model->now_ns)
		return;
	if (task->sched == SCHED_ON_CPU)
		holders__credit(model, &model->cpus[task->cpu], task);
	/* A span in the kernel is of the execve alone, and goes to the program that this starts. */
	if (task->state == STATE_RUNNING) {
		spans__close_task(model, task);
		task->began = false;
	}
	if (model->now_ns >= model->from_ns)
		model__notify(model, program_done, task);
}

struct task *lifecycle__exec(struct model *model, const struct event *event)
{
	struct task *task = tasks__meet(model, event->task);
	size_t size;
	const char *command = command_of(event, &size);

	if (!is_mortal(task))
		return task;
	if (!task->start_ns && task->first_ns == model->now_ns && task->described)
		task->start_ns = model->now_ns;
	goroutines__leave(model, task);
	end_program(model, task);
	task->pid = task->tid = event->exec.tid;
	task->ns_pid = task->ns_tid = event->exec.ns_tid;
	task->thread = false;
	task->kthread = false;
	calls__flush(model, task, CALL_SKIPPED);
	take_name(model, task, event);
	model__check(model, process__exec(model, task, command, size, &event->exec));
	if (task->process)
		memset(task->process->title, 0, sizeof(task->process->title));
	spans__update(model, task);
	return task;
}

struct task *lifecycle__rename(struct model *model, const struct event *event)
{
	struct task *task = tasks__meet(model, event->rename.target);

	if (is_mortal(task))
		take_name(model, task, event);
	return tasks__meet(model, event->task);
}

static void enter_exit_path(struct model *model, struct task *task)
{
	goroutines__leave(model, task);
	task->exiting = true;
	modes__close(model, task, 0);
	calls__flush(model, task, CALL_SKIPPED);
	task->modes_known = !loss__hides_modes(model, task);
	spans__update(model, task);
}

struct task *lifecycle__killed(struct model *model, const struct event *event)
{
	struct task *task = tasks__meet(model, event->task);

	if (is_mortal(task) && !task->exiting)
		enter_exit_path(model, task);
	return task;
}

struct task *lifecycle__exit(struct model *model, const struct event *event)
{
	struct task *task = tasks__meet(model, event->task);

	if (!is_mortal(task) || task->exit_ns)
		return task;
	lifecycle__widen(model, task, model->info->whole_machine ? SCOPE_MACHINE : SCOPE_TARGET);
	task->exit_ns = model->now_ns;
	task->exit = event->exit;
	enter_exit_path(model, task);
	return task;
}

struct task *lifecycle__dead(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);

	if (is_mortal(task) && !task__is_dead(task))
		lifecycle__die(model, task);
	return task;
}

struct task *lifecycle__free(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);

	if (!is_mortal(task) || task->freed)
		return task;
	task->freed = true;
	task->free_ns = model->now_ns;
	/* A non-target's last switch is not always recorded. */
	if (task->scope == SCOPE_NON_TARGET && !task__is_dead(task))
		presume_dead(model, task, model->now_ns);
	return task;
}

/* Whether the task's last events must be among those that were lost. */
static bool is_overdue(const struct model *model, const struct task *task)
{
	if (task->freed)
		return model->now_ns - task->free_ns >= GRACE_NS;
	if (task->sched == SCHED_ON_CPU || task->seen_ns >= model->lost_until_ns[LOSS_LIFECYCLE])
		return false;
	/* An unreaped zombie looks the same, but all that it still has to tell is its free. */
	if (task__is_dead(task))
		return model->now_ns - task->seen_ns >= GRACE_NS;
	/* One that is known to wait has not ended. */
	if (task->sched != SCHED_UNKNOWN && task->scope != SCOPE_NON_TARGET)
		return false;
	/* The dump that followed the loss did not have it. */
	return model->dump_ns >= model->lost_until_ns[LOSS_LIFECYCLE] &&
	       model->now_ns - model->dump_ns >= GRACE_NS;
}

static void release_if_overdue(struct model *model, struct task *task)
{
	if (!is_overdue(model, task))
		return;
	if (!task__is_dead(task))
		presume_dead(model, task,
			     task->freed ?
				     task->free_ns :
				     MIN(model->lost_until_ns[LOSS_LIFECYCLE], model->now_ns));
	tasks__release(model, task);
}

void lifecycle__sweep(struct model *model)
{
	model->sweep_ns = time_after(model->now_ns, GRACE_NS);
	hashmap__for_each(&model->tasks, entry) {
		if (is_overdue(model, entry->value)) {
			tasks__visit(model, release_if_overdue);
			return;
		}
	}
}

void lifecycle__finish(struct model *model, struct task *task)
{
	/* One that is still on its CPU may have its last switch just beyond the range. */
	if (task->freed && !task__is_dead(task) && task->sched != SCHED_ON_CPU)
		presume_dead(model, task, task->free_ns);
	sched__drop_waking(model, task);
	spans__doubt_unproven(model, task);
	spans__close_task(model, task);
	modes__close(model, task, 0);
	calls__flush(model, task,
		     model->now_ns < model->info->end_ns ? CALL_ONGOING : CALL_SKIPPED);
	if (model->now_ns >= model->from_ns)
		model__notify(model, task_done, task);
}
