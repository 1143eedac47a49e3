/* Switches, wakeups and migrations. */
#include "base/util.h"
#include "capture/builder/internal.h"

#define STATE_INTERRUPTIBLE   0x1
#define STATE_UNINTERRUPTIBLE 0x2
#define STATE_STOPPED	      0xc
#define STATE_IDLE	      0x80 /* as sched_switch has it since Linux 4.14 */
#define STATE_NO_LOAD	      0x400
#define STATE_PREEMPTED_MIN   0x100 /* a bit of its own, above those of the kernel's states */

/* A switch is traced before it is done, and a task may be sampled in between. */
#define SWITCH_MAX_NS NSEC_PER_MSEC

enum sched_state sched_state__from_number(uint64_t state)
{
	if (!state || (state >= STATE_PREEMPTED_MIN && !(state & (state - 1))))
		return SCHED_RUNNABLE;
	if (state & STATE_UNINTERRUPTIBLE)
		return state & STATE_NO_LOAD ? SCHED_SLEEP : SCHED_BLOCKED;
	if (state & STATE_INTERRUPTIBLE || state == STATE_IDLE)
		return SCHED_SLEEP;
	return state & STATE_STOPPED ? SCHED_STOPPED : SCHED_UNKNOWN;
}

static int leave_cpu(struct trace *trace, struct happening *now, const struct trace_switch *change,
		     const struct trace_stack *stack)
{
	struct ev_switch *out = &now->event.sched_switch;
	struct thread *prev;
	int err = threads__meet_task(trace, &now->event, change->prev, &prev);

	err = err ?: threads__claim(trace, &now->event, prev);
	if (err)
		return err;
	now->event.task = prev->task;
	coverage__run_until(trace, prev, now->event.time);
	prev->ran_until_ns = 0;
	prev->is_on_cpu = prev->is_newborn = false;
	prev->placed_losses = trace->losses + 1;
	out->prev_switches = ++prev->switches;
	out->prev_syscall = syscalls__in_progress(trace, prev);
	out->state = change->state == SCHED_UNKNOWN && prev->is_exiting ? SCHED_DEAD :
									  change->state;
	prev->left_ns = now->event.time;
	prev->has_left_to_wait = out->state != SCHED_RUNNABLE;
	if (prev->has_left_to_wait)
		out->flags = SWITCH_VOLUNTARY;
	if (out->state == SCHED_DEAD && change->prev.tid)
		threads__forget(trace, change->prev.tid);
	if (out->state == SCHED_DEAD)
		return 0;
	return stacks__add(trace, &now->event, stack,
			   out->state == SCHED_RUNNABLE ? STACK_PREEMPT : STACK_BLOCK);
}

/* Ends the thread's time off a CPU, and returns that. It is 0 if no switch has begun it. */
static uint64_t end_absence(struct thread *thread, uint64_t time_ns)
{
	const uint64_t left_ns = thread->left_ns;

	thread->left_ns = 0;
	return left_ns && left_ns < time_ns ? time_ns - left_ns : 0;
}

void scheduler__see(struct trace *trace, struct thread *thread, uint64_t time_ns)
{
	if (time_ns - thread->left_ns > SWITCH_MAX_NS && !thread->is_exiting)
		trace->missed_arrivals += end_absence(thread, time_ns) && is_placed(trace, thread);
	coverage__run_until(trace, thread, time_ns);
}

static void come_back(struct trace *trace, struct thread *thread, uint64_t time_ns)
{
	const uint64_t absence_ns = end_absence(thread, time_ns);

	if (thread->has_left_to_wait) {
		trace->waited_ns += absence_ns;
		trace->untold_ns += thread->is_woken && is_placed(trace, thread) ? 0 : absence_ns;
	}
	thread->ran_until_ns = time_ns;
	thread->is_on_cpu = true;
	thread->is_newborn = thread->is_waking = thread->is_woken = false;
	thread->placed_losses = trace->losses + 1;
}

/* With NULL, the trace tells no more of the CPU for now. */
static int take_cpu(struct trace *trace, struct happening *now, struct thread *next)
{
	trace->totals.of_kind[TRACE_SWITCHES]++;
	trace_cpu__forget(now->cpu);
	if (next) {
		come_back(trace, next, now->event.time);
		now->event.sched_switch.next = next->task;
		now->event.sched_switch.next_switches = next->switches;
		now->event.sched_switch.next_syscall = syscalls__in_progress(trace, next);
		now->cpu->knows_current = true;
		now->cpu->current = next->tid;
	}
	return trace__add_event(trace, &now->event);
}

/* Whether the trace will have the switch that takes it off the CPU again. */
static bool is_followed(const struct trace *trace, uint32_t tid)
{
	const struct thread *thread;

	if (!trace->has_targets)
		return tid != TRACE_ID_UNKNOWN;
	thread = hashmap__find(&trace->threads, tid);
	return tid && thread && thread->is_target && !thread->is_exiting;
}

int trace__switch(struct trace *trace, const struct trace_stamp *at,
		  const struct trace_switch *change)
{
	struct trace_stamp stamp = *at;
	struct happening now;
	struct thread *next = NULL;
	int err;

	/* A tracer may no longer find the tid of a task that is dead. */
	if (stamp.thread.tid != change->prev.tid)
		stamp.thread.pid = TRACE_ID_UNKNOWN;
	stamp.thread.tid = change->prev.tid;
	stamp.thread.name = change->prev.name;
	err = trace__begin(trace, &stamp, EV_SWITCH, &now);
	err = err ?: leave_cpu(trace, &now, change, at->stack);
	if (!err && is_followed(trace, change->next.tid))
		err = threads__meet_task(trace, &now.event, change->next, &next);
	if (err)
		return err;
	trace->totals.broken_switches += now.cpu->knows_current &&
					 now.cpu->current != change->prev.tid;
	return take_cpu(trace, &now, next);
}

int trace__arrive(struct trace *trace, const struct trace_stamp *at)
{
	struct happening now;
	int err = trace__begin(trace, at, EV_SWITCH, &now);

	trace->has_arrivals = true;
	if (err || !now.thread || (now.cpu->knows_current && now.cpu->current == now.thread->tid))
		return err;
	now.event.task = TASK_NONE;
	return threads__claim(trace, &now.event, now.thread) ?: take_cpu(trace, &now, now.thread);
}

bool trace__is_on_cpu(const struct trace *trace, const struct trace_thread *id)
{
	const struct thread *thread = hashmap__find(&trace->threads, thread_key(id));

	return thread && thread->is_on_cpu;
}

/* The waker may have left the rest of a wakeup to the target's CPU, whose idle task or IPI does it. */
static bool may_be_relayed(const struct happening *now, const struct ev_waking *waking)
{
	if (waking->target_cpu != now->event.cpu || now->cpu->in_timer)
		return false;
	if (waking->context == CONTEXT_VECTOR)
		return !now->cpu->hard.is_timer;
	return waking->context == CONTEXT_IRQ && now->cpu->hard.is_ipi;
}

static int add_waking(struct trace *trace, const struct trace_stamp *at, struct happening *now,
		      enum wake_kind kind, struct ev_waking waking)
{
	const struct ev_waking bare = waking;
	bool is_known = interrupts__find_waker(trace, at, now->cpu, &waking);
	const bool is_fully_traced = is_known && kind == WAKE_WAKING;

	if (kind == WAKE_WAKEUP && may_be_relayed(now, &waking))
		is_known = false;
	if (waking.context == CONTEXT_TASK && (!now->thread || TASK_IS_IDLE(now->event.task)))
		is_known = false;
	trace->totals.wakes++;
	trace->totals.unknown_wakers += !is_known && !is_fully_traced;
	if (!is_known)
		now->event.task = TASK_NONE;
	now->event.type = EV_WAKING;
	now->event.waking = is_known ? waking : bare;
	return stacks__add(trace, &now->event, waking.context == CONTEXT_TASK ? at->stack : NULL, STACK_WAKE) ?:
		       trace__add_event(trace, &now->event);
}

static int add_move(struct trace *trace, struct happening *now, struct thread *target,
		    uint16_t from_cpu, uint16_t to_cpu)
{
	target->queue = to_cpu;
	if (from_cpu == to_cpu)
		return 0;
	now->event.type = EV_MIGRATE;
	now->event.migrate = (struct ev_migrate){ target->task, TASK_NONE, from_cpu, to_cpu };
	return trace__add_event(trace, &now->event);
}

int trace__wake(struct trace *trace, const struct trace_stamp *at, enum wake_kind kind,
		struct trace_task task, uint16_t target_cpu)
{
	struct happening now;
	struct thread *target;
	bool was_waking;
	int err = trace__begin(trace, at, EV_WAKEUP, &now);

	if (err || !task.tid || (err = threads__meet_task(trace, &now.event, task, &target)))
		return err;
	trace__pass_time(trace, now.event.time, target_cpu);
	was_waking = target->is_waking;
	target->is_waking = kind == WAKE_WAKING;
	target->is_woken = true;
	/* One that is woken on its CPU will not go to sleep after all. */
	if (kind == WAKE_NEW || (kind == WAKE_WAKEUP && target->is_on_cpu)) {
		now.event.wakeup = (struct ev_wakeup){ target->task, target_cpu };
		return trace__add_event(trace, &now.event);
	}
	/* Its CPU is chosen between the two. */
	if (kind == WAKE_WAKEUP && was_waking)
		return add_move(trace, &now, target, target->queue, target_cpu);
	target->queue = target_cpu;
	return add_waking(trace, at, &now, kind,
			  (struct ev_waking){ target->task, .target_cpu = target_cpu });
}

int trace__migrate(struct trace *trace, const struct trace_stamp *at, struct trace_task task,
		   uint16_t from_cpu, uint16_t to_cpu)
{
	struct happening now;
	struct thread *target;
	int err = trace__begin(trace, at, EV_MIGRATE, &now);

	if (err || !task.tid || from_cpu == to_cpu ||
	    (err = threads__meet_task(trace, &now.event, task, &target)))
		return err;
	trace__pass_time(trace, now.event.time, to_cpu);
	return add_move(trace, &now, target, from_cpu, to_cpu);
}
