/* Who is on each CPU, and why the others are not. */
#include "model/internal.h"

/* A softirq that a task's own send has raised runs as soon as that send lets it. */
#define SEND_TO_RECEIVE_NS NSEC_PER_MSEC

static bool is_wait(enum sched_state state)
{
	return state == SCHED_SLEEP || state == SCHED_BLOCKED || state == SCHED_STOPPED;
}

static bool switches_are_lost(const struct model *model, const struct cpu *cpu)
{
	return model->now_ns < cpu->loss.sched_ns;
}

/* While any CPU loses events, a task that is off CPU may be woken there, or run there. */
static bool waits_are_hidden(const struct model *model)
{
	return model->now_ns < model->loss.sched_ns;
}

static void leave_cpu(struct model *model, struct task *task)
{
	struct cpu *cpu = model__cpu(model, task->cpu);

	if (!cpu || cpu->current != task)
		return;
	holders__credit(model, cpu, task);
	cpu->current = NULL;
	/* Only the softirqs that land on a target are recorded. */
	if (!model->info->whole_machine)
		modes__forget_raised(cpu);
	spans__vacate(model, cpu);
	task->sched = SCHED_UNKNOWN;
	task->seen_ns = model->now_ns;
}

void sched__forget(struct model *model, struct task *task)
{
	leave_cpu(model, task);
	task->sched = SCHED_UNKNOWN;
	task->counted = false;
	task->woken = false;
}

/* The task is not where we thought, and there is no telling since when. */
static void contradict(struct model *model, struct task *task)
{
	if (task->sched == SCHED_ON_CPU)
		holders__credit(model, &model->cpus[task->cpu], NULL);
	spans__doubt(model, task);
	sched__forget(model, task);
}

void sched__drop_waking(struct model *model, struct task *task)
{
	if (task__may_be_running(task))
		contradict(model, task);
	task->woken = false;
}

static void take_cpu(struct model *model, struct cpu *cpu, struct task *task)
{
	holders__leave(model, task, NULL);
	task->cpu = cpu - model->cpus;
	if (switches_are_lost(model, cpu)) {
		sched__forget(model, task);
	} else {
		task->sched = SCHED_ON_CPU;
		cpu->current = task;
	}
	if (loss__hides_modes(model, task))
		modes__forget(model, task);
}

void sched__claim(struct model *model, struct cpu *cpu, struct task *task)
{
	const bool woken = task->woken;

	if (!cpu || cpu->current == task || task__is_dead(task))
		return;
	if (cpu->current)
		contradict(model, cpu->current);
	contradict(model, task);
	/* Nothing would tell us when such a task leaves again. */
	if (!model__follows(model, task))
		return;
	holders__credit(model, cpu, NULL);
	task->woken = woken;
	task->iowait = false;
	take_cpu(model, cpu, task);
	spans__discover(model, task);
	if (model__has(model, FAMILY_LIGHT))
		glimpses__end_wait(model, task, false);
}

struct task *sched__running_task(struct model *model, const struct event *event)
{
	struct task *task = sched__current(model, event);

	if (task)
		return task;
	task = tasks__meet(model, event->task);
	if (task)
		sched__claim(model, model__cpu(model, event->cpu), task);
	return task;
}

static void set_off_cpu(struct model *model, struct task *task, enum sched_state state)
{
	if ((state == SCHED_RUNNABLE || is_wait(state)) && !waits_are_hidden(model) &&
	    !TASK_IS_IDLE(task->id))
		task->sched = state;
	else
		sched__forget(model, task);
	if (loss__hides_modes(model, task))
		modes__forget(model, task);
}

static void set_count(struct task *task, uint16_t switches)
{
	task->switches = switches;
	task->counted = task->scope != SCOPE_NON_TARGET;
}

void sched__settle(struct model *model, struct task *task, const struct ev_task *info)
{
	struct cpu *cpu = model__cpu(model, info->task_cpu);

	set_count(task, info->switches);
	task->iowait = info->flags & TASK_IOWAIT;
	task_disk__tie(&task->disk, task->iowait);
	holders__leave(model, task, NULL);
	if (cpu)
		task->cpu = info->task_cpu;
	if (info->state == SCHED_ON_CPU && cpu && !cpu->current && model__follows(model, task))
		take_cpu(model, cpu, task);
	else
		set_off_cpu(model, task, info->state);
}

static void wake(struct model *model, struct task *task, const struct waker *waker)
{
	set_off_cpu(model, task, SCHED_RUNNABLE);
	spans__wake(model, task, waker);
	task->iowait = false;
}

static void check_count(struct model *model, struct task *task, uint16_t switches,
			struct mode_hint hint)
{
	if (task->counted && task->switches == switches)
		return;
	if (task->counted) {
		spans__doubt(model, task);
		task->woken = false;
	}
	if (task->modes_known)
		modes__verify(model, task, hint);
}

static void switch_out(struct model *model, struct task *task, const struct ev_switch *change)
{
	const struct mode_hint hint = { change->prev_syscall, change->flags & SWITCH_PREV_FAULT,
					change->flags & SWITCH_PREV_SOFTIRQ };
	const uint32_t stack = stacks__take(model, task, STACK_BLOCK);

	check_count(model, task, change->prev_switches - 1, hint);
	if (change->state == SCHED_DEAD && !TASK_IS_IDLE(task->id)) {
		lifecycle__die(model, task);
		return;
	}
	modes__leave_interrupts(model, task, hint.in_softirq);
	leave_cpu(model, task);
	set_count(task, change->prev_switches);
	set_off_cpu(model, task, change->state);
	if (!task->modes_known)
		modes__settle(model, task, hint);
	if (model__has(model, FAMILY_LIGHT))
		glimpses__begin_wait(model, task, hint.syscall);
	spans__update(model, task);

	if (task->sched != SCHED_UNKNOWN)
		task->stack = stack;
	task->iowait = is_wait(task->sched) && (change->flags & SWITCH_IOWAIT);
	task_disk__tie(&task->disk, task->iowait);
	if (is_wait(task->sched))
		task->sent_ns = 0;
	if (task->woken && is_wait(task->sched))
		wake(model, task, &task->waker);
	task->woken = false;
}

static void switch_in(struct model *model, struct cpu *cpu, struct task *task,
		      const struct ev_switch *change)
{
	const struct mode_hint hint = { change->next_syscall, change->flags & SWITCH_NEXT_FAULT,
					change->flags & SWITCH_NEXT_SOFTIRQ };

	check_count(model, task, change->next_switches, hint);
	if (task->sched != SCHED_RUNNABLE && task->sched != SCHED_UNKNOWN)
		contradict(model, task);
	set_count(task, change->next_switches);
	task->woken = false;
	task->iowait = false;
	take_cpu(model, cpu, task);
	modes__resume_softirq(model, task);
	if (!task->modes_known)
		modes__settle(model, task, hint);
	spans__update(model, task);
	if (model__has(model, FAMILY_LIGHT))
		glimpses__end_wait(model, task, change->flags & SWITCH_NEXT_SIGNAL);
}

/* The task that leaves may have been released already, if it leaves dead. */
static struct task *find_prev(struct model *model, struct cpu *cpu, const struct event *event)
{
	struct task *task = sched__current(model, event);

	if (task)
		return task;
	if (event->sched_switch.state == SCHED_DEAD)
		task = tasks__find(model, event->task);
	else
		task = tasks__meet(model, event->task);
	/*
	 * Every switch on a CPU is recorded while a task is queued there, so the one that leaves
	 * has held it all along, unless we know that it was elsewhere.
	 */
	if (cpu->current)
		contradict(model, cpu->current);
	else if (task && (task->scope == SCOPE_NON_TARGET || task->sched == SCHED_UNKNOWN ||
			  task__may_be_running(task)))
		holders__credit(model, cpu, task);
	holders__credit(model, cpu, NULL);
	if (task)
		sched__claim(model, cpu, task);
	return task;
}

struct task *sched__switch(struct model *model, const struct event *event)
{
	struct cpu *cpu = model__cpu(model, event->cpu);
	struct task *prev, *next;

	if (!cpu)
		return tasks__find(model, event->task);
	prev = find_prev(model, cpu, event);
	if (prev && !task__is_dead(prev))
		switch_out(model, prev, &event->sched_switch);
	next = tasks__meet(model, event->sched_switch.next);
	if (next && !task__is_dead(next))
		switch_in(model, cpu, next, &event->sched_switch);
	return prev;
}

static struct task *find_target(struct model *model, task_id_t id)
{
	struct task *task = TASK_IS_IDLE(id) ? NULL : tasks__meet(model, id);

	return task && !task__is_dead(task) ? task : NULL;
}

/* The holder is that of the CPU which the task leaves, if the event names it. */
static void set_queue(struct model *model, struct task *task, unsigned int cpu, task_id_t holder)
{
	if (task->sched == SCHED_ON_CPU || task->cpu == cpu || !model__cpu(model, cpu))
		return;
	holders__leave(model, task, tasks__find(model, holder));
	task->cpu = cpu;
	holders__join(model, task);
}

/* An interrupt or a hypervisor can delay the softirq, but not past the call or a sleep. */
static bool has_just_sent(const struct model *model, const struct task *task)
{
	if (!task->sent_ns)
		return false;
	return model->now_ns - task->sent_ns <= SEND_TO_RECEIVE_NS || task__has_sent_in_call(task);
}

static bool receives_own_send(const struct model *model, const struct ev_waking *waking,
			      const struct task *current)
{
	return waking->context == CONTEXT_SOFTIRQ && waking->number == SOFTIRQ_NET_RX && current &&
	       !TASK_IS_IDLE(current->id) && has_just_sent(model, current);
}

static struct waker waker_of(const struct model *model, const struct event *event,
			     struct task *current)
{
	const struct ev_waking *waking = &event->waking;
	struct waker waker = { .context = waking->context,
			       .device = waking->device,
			       .stack = stacks__take(model, current, STACK_WAKE) };

	if (waking->context == CONTEXT_TASK)
		waker.task = event->task;
	else
		waker.number = waking->number;
	if (receives_own_send(model, waking, current))
		waker.sender = event->task;
	return waker;
}

struct task *sched__waking(struct model *model, const struct event *event)
{
	struct task *current = sched__running_task(model, event);
	struct task *task = find_target(model, event->waking.target);
	const struct waker waker = waker_of(model, event, current);

	if (!task || task->sched == SCHED_RUNNABLE || waits_are_hidden(model) ||
	    event->waking.context > CONTEXT_SOFTIRQ)
		return current;
	if (is_wait(task->sched)) {
		wake(model, task, &waker);
	} else {
		task->woken = true;
		task->waker = waker;
		if (task->sched == SCHED_UNKNOWN)
			wake(model, task, NULL);
	}
	set_queue(model, task, event->waking.target_cpu, TASK_NONE);
	return current;
}

struct task *sched__wakeup(struct model *model, const struct event *event)
{
	struct task *task = find_target(model, event->wakeup.target);

	if (task) {
		sched__drop_waking(model, task);
		/* Its waking is missing, which may have come at any time in the wait. */
		if (is_wait(task->sched)) {
			spans__doubt(model, task);
			wake(model, task, NULL);
		}
		set_queue(model, task, event->wakeup.target_cpu, TASK_NONE);
	}
	return tasks__meet(model, event->task);
}

struct task *sched__migrate(struct model *model, const struct event *event)
{
	struct task *task = find_target(model, event->migrate.target);

	if (task)
		set_queue(model, task, event->migrate.to_cpu, event->migrate.holder);
	return tasks__meet(model, event->task);
}
