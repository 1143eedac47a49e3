/* Restraints lie over a task's states, and change none: a throttled task is still runnable. */
#include <errno.h>

#include "model/internal.h"
#include "model/persistence/codec.h"
#include "model/persistence/restate.h"

static void report(struct model *model, const struct task *task, struct restraint restraint,
		   uint64_t start_ns)
{
	const struct restraint_span span = {
		.start_ns = MAX(start_ns, model->from_ns),
		.end_ns = task__is_dead(task) ? task->last_ns : model->now_ns,
		.restraint = restraint,
		.began = start_ns >= model->from_ns && start_ns > model->info->start_ns,
	};

	if (restraint.kind && span.end_ns > span.start_ns && task->scope != SCOPE_NON_TARGET)
		model__notify(model, restraint_span, task, &span);
}

/* Comes after any change, with the restraint that held the task before that. */
static void update(struct model *model, struct task *task, struct restraint before)
{
	struct task_restraints *own = &task->restraints;

	own->at_disk = own->of_wait.kind == RESTRAINT_IO_LIMIT && task->disk.in_flight;
	if (restraint__equals(before, task_restraints__current(own)))
		return;
	report(model, task, before, own->since_ns);
	/* One that is found at a switch is stamped a nanosecond later, so as to follow it. */
	if (!before.kind && own->of_wait.kind && task->began &&
	    model->now_ns == task->since_ns + 1 && own->since_ns <= task->since_ns)
		own->since_ns = task->since_ns;
	else
		own->since_ns = model->now_ns;
}

static void change(struct model *model, struct task *task, struct restraint *slot,
		   struct restraint value)
{
	const struct restraint before = task_restraints__current(&task->restraints);

	*slot = value;
	update(model, task, before);
}

void restraints__mind_disk(struct model *model, struct task *task)
{
	update(model, task, task_restraints__current(&task->restraints));
}

/* No reclaim outlasts a return to user mode, and after a loss its end may have gone by. */
void restraints__leave_state(struct model *model, struct task *task, unsigned int next)
{
	if (next == STATE_USER || next == STATE_UNKNOWN)
		change(model, task, &task->restraints.reclaim, (struct restraint){ 0 });
	change(model, task, &task->restraints.of_wait, (struct restraint){ 0 });
}

/* A task may have been woken, or have run, before the event that says why it waits. */
static bool fits_state(const struct task *task, enum restraint_kind kind)
{
	if (RESTRAINT_IS_RECLAIM(kind))
		return task->state != STATE_UNKNOWN;
	if (kind == RESTRAINT_QUOTA)
		return task->state == STATE_RUNNABLE;
	return kind > RESTRAINT_QUOTA && kind < RESTRAINT_STEAL && state__is_wait(task->state);
}

static struct restraint *slot_for(struct task *task, enum restraint_kind kind)
{
	return RESTRAINT_IS_RECLAIM(kind) ? &task->restraints.reclaim : &task->restraints.of_wait;
}

static struct task *apply_restrain(struct model *model, const struct event *event)
{
	const struct restraint restraint = { event->restraint.kind, event->restraint.by };
	struct task *task = tasks__find(model, event->task);

	if (task && fits_state(task, restraint.kind))
		change(model, task, slot_for(task, restraint.kind), restraint);
	return task;
}

static struct task *apply_release(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);
	struct restraint *slot = task ? slot_for(task, event->restraint.kind) : NULL;

	if (slot && slot->kind == event->restraint.kind)
		change(model, task, slot, (struct restraint){ 0 });
	return task;
}

/* The tick that was due comes as soon as the CPU is back, so the stolen time ends there. */
static struct task *apply_steal(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);
	const uint64_t start_ns = model->now_ns - MIN(model->now_ns, event->steal.span_ns);

	if (!task || task->sched != SCHED_ON_CPU || task->restraints.reclaim.kind)
		return task;
	report(model, task, (struct restraint){ RESTRAINT_STEAL },
	       MAX(start_ns, MAX(task->restraints.since_ns, task->first_ns)));
	task->restraints.since_ns = model->now_ns;
	return task;
}

static struct task *apply_oom_kill(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);

	if (task) {
		task->restraints.oom_killed = true;
		task->restraints.oom_cgroup = event->oom_kill.cgroup;
	}
	return task;
}

VISITS(struct restraint, 8);
static void visit_restraint(struct codec *codec, struct restraint *restraint)
{
	codec__below(codec, restraint->kind, RESTRAINT_STEAL);
	codec__number(codec, restraint->by);
}

VISITS(struct task_restraints, 32);
static void visit_task(struct codec *codec, struct task *task)
{
	visit_restraint(codec, &task->restraints.of_wait);
	visit_restraint(codec, &task->restraints.reclaim);
	codec__past(codec, task->restraints.since_ns);
	codec__number(codec, task->restraints.at_disk);
	codec__number(codec, task->restraints.oom_killed);
	codec__number(codec, task->restraints.oom_cgroup);
}

static int restate_one(const struct restater *restater, task_id_t id, struct restraint restraint)
{
	const struct event event = { .type = EV_RESTRAIN,
				     .restraint = { restraint.by, (uint8_t)restraint.kind } };

	return restraint.kind ? restater__emit(restater, id, event) : 0;
}

static int restate(const struct restater *restater, const struct model *model)
{
	VEC(const struct task *) tasks = { 0 };
	int err = add_values(&tasks, &model->tasks);

	vec__for_each(&tasks, task) {
		if (!err)
			err = restate_one(restater, (*task)->id, (*task)->restraints.reclaim);
		if (!err)
			err = restate_one(restater, (*task)->id, (*task)->restraints.of_wait);
	}
	vec__free(&tasks);
	return err;
}

const struct model_family restraint_model = {
	.handlers = { [EV_RESTRAIN] = apply_restrain,
		      [EV_RELEASE] = apply_release,
		      [EV_STEAL] = apply_steal,
		      [EV_OOM_KILL] = apply_oom_kill },
	.first_checkpoint = 5,
	.visit_task = visit_task,
	.restate = restate,
};
