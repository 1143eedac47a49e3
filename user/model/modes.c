/* Each task's stack of syscalls, traps and interrupts. */
#include <string.h>

#include "model/internal.h"

static bool top_is(const struct task *task, enum mode_kind kind)
{
	return task->depth && task->modes[task->depth - 1].kind == kind;
}

void modes__drop_subject(struct task *task)
{
	task->subject = (struct resource){ 0 };
	task->sp = 0;
}

static void pop(struct model *model, struct task *task, const struct event *exit)
{
	task->depth--;
	spans__close_mode(model, task, &task->modes[task->depth], exit);
	if (task->modes[task->depth].kind == MODE_SYSCALL)
		modes__drop_subject(task);
}

void modes__close(struct model *model, struct task *task, unsigned int depth)
{
	while (task->depth > depth)
		pop(model, task, NULL);
}

/* Some faults have no exit. For any other mode, a missing one shows that our picture is wrong. */
static inline void abandon(struct model *model, struct task *task, unsigned int depth)
{
	while (task->depth > depth) {
		if (!top_is(task, MODE_TRAP))
			spans__doubt(model, task);
		pop(model, task, NULL);
	}
}

void modes__forget(struct model *model, struct task *task)
{
	while (task->depth) {
		task->depth--;
		spans__cut_mode(model, task, &task->modes[task->depth]);
	}
	modes__drop_subject(task);
	task->modes_known = false;
	/* Branches are lost along with modes. */
	if (task->calls && loss__hides_modes(model, task))
		calls__flush(model, task, CALL_CUT);
}

void modes__resume_softirq(struct model *model, struct task *task)
{
	if (top_is(task, MODE_SOFTIRQ))
		task->modes[task->depth - 1].start_ns = model->now_ns;
}

void modes__leave_interrupts(struct model *model, struct task *task, bool in_softirq)
{
	if (in_softirq && top_is(task, MODE_SOFTIRQ)) {
		spans__close_mode(model, task, &task->modes[task->depth - 1], NULL);
		task->modes[task->depth - 1].entered = false;
		modes__resume_softirq(model, task);
		return;
	}
	for (unsigned int i = 0; i < task->depth; i++) {
		if (mode_kind__is_interrupt(task->modes[i].kind))
			abandon(model, task, i);
	}
}

static struct mode_hint recorded_part(const struct model *model, const struct task *task,
				      struct mode_hint hint)
{
	const bool knows_syscall = model__has(model, FAMILY_SYSCALL) ||
				   (model__has(model, FAMILY_LIGHT) && task->sched != SCHED_ON_CPU);

	if (task->scope != SCOPE_TARGET || !knows_syscall || task->exiting)
		hint.syscall = SYSCALL_NONE;
	if (task->scope != SCOPE_TARGET || !model__has(model, FAMILY_TRAP))
		hint.in_fault = false;
	return hint;
}

void modes__settle(struct model *model, struct task *task, struct mode_hint hint)
{
	struct mode fault = { model->now_ns, model->arch->page_fault, MODE_TRAP };

	/* A switch does not tell which softirq it is. */
	if (loss__hides_modes(model, task) || hint.in_softirq)
		return;
	hint = recorded_part(model, task, hint);
	if (hint.syscall == SYSCALL_UNSEEN)
		return;
	/* The entry of a fault can be seen before we learn what lies beneath it. */
	if (hint.in_fault && top_is(task, MODE_TRAP))
		fault = task->modes[--task->depth];
	modes__close(model, task, 0);
	if (hint.syscall != SYSCALL_NONE)
		task->modes[task->depth++] = (struct mode){ fault.start_ns, hint.syscall,
							    MODE_SYSCALL };
	else
		modes__drop_subject(task);
	if (hint.in_fault)
		task->modes[task->depth++] = fault;
	task->modes_known = true;
}

void modes__verify(struct model *model, struct task *task, struct mode_hint hint)
{
	const uint32_t syscall = task__in_syscall(task) ? task->modes[0].number : SYSCALL_NONE;

	hint = recorded_part(model, task, hint);
	if ((hint.syscall == syscall || hint.syscall == SYSCALL_UNSEEN) &&
	    hint.in_fault == top_is(task, MODE_TRAP))
		return;
	if (task->sched == SCHED_ON_CPU)
		spans__doubt(model, task);
	modes__forget(model, task);
}

/* The task of an event that only targets have. */
static inline struct task *find_target(struct model *model, const struct event *event)
{
	struct task *task = sched__current(model, event);

	if (task && task->scope == SCOPE_TARGET)
		return task;
	task = tasks__meet(model, event->task);
	if (task) {
		lifecycle__widen(model, task, SCOPE_TARGET);
		sched__claim(model, model__cpu(model, event->cpu), task);
	}
	return task;
}

static bool is_alive(const struct task *task)
{
	return task && !task__is_dead(task);
}

static inline void push(struct model *model, struct task *task, enum mode_kind kind,
			uint32_t number, bool entered)
{
	/* The kernel does not nest this deep, so the innermost mode has no exit to come. */
	if (task->depth == MODE_DEPTH)
		abandon(model, task, MODE_DEPTH - 1);
	task->modes[task->depth++] = (struct mode){ model->now_ns, number, kind, entered };
	/* It counts, but the next exit that we see may be that of another. */
	if (loss__hides_modes(model, task))
		modes__forget(model, task);
}

static inline void enter(struct model *model, struct task *task, enum mode_kind kind,
			 uint32_t number)
{
	push(model, task, kind, number, true);
	spans__update(model, task);
}

/* Ends the mode at a depth, which is 0 if the event has no entry, and all that is nested in it. */
static inline void leave(struct model *model, struct task *task, unsigned int depth,
			 const struct event *exit)
{
	if (depth) {
		abandon(model, task, depth);
		pop(model, task, exit);
	} else if (task->sched == SCHED_ON_CPU) {
		spans__doubt(model, task);
	}
	spans__update(model, task);
}

/* A state dump goes by the registers, which show a syscall a moment before its tracepoint does. */
static bool was_about_to_enter(const struct task *task, uint16_t syscall)
{
	return task->depth == 1 && top_is(task, MODE_SYSCALL) && !task->modes[0].entered &&
	       task->modes[0].number == syscall;
}

struct task *modes__syscall_enter(struct model *model, const struct event *event)
{
	struct task *task = find_target(model, event);

	if (!is_alive(task))
		return task;
	if (was_about_to_enter(task, event->syscall_enter.syscall))
		pop(model, task, NULL);
	abandon(model, task, 0);
	modes__drop_subject(task);
	task->modes_known = true;
	enter(model, task, MODE_SYSCALL, event->syscall_enter.syscall);
	return task;
}

/* The numbers need not match: execve can change the ABI, and rt_sigreturn reports none. */
struct task *modes__syscall_exit(struct model *model, const struct event *event)
{
	struct task *task = find_target(model, event);

	if (!is_alive(task) || loss__hides_modes(model, task))
		return task;
	/* It has run, if nobody can say since when in the kernel. */
	if (model->info->imported && !task->modes_known && !task->depth) {
		task->modes_known = true;
		spans__update(model, task);
		return task;
	}
	if (!task__in_syscall(task)) {
		abandon(model, task, 0);
		modes__drop_subject(task);
	}
	task->modes_known = true;
	leave(model, task, task__in_syscall(task), event);
	return task;
}

/* While the modes are unknown, or in a light recording, the switch that follows tells which syscall this is about. */
struct task *modes__subject(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);

	if (is_alive(task) &&
	    (task__in_syscall(task) || !task->modes_known || model__has(model, FAMILY_LIGHT)) &&
	    !loss__hides_modes(model, task)) {
		task->subject = resource__from_event(&event->subject);
		task->sp = event->subject.sp;
	}
	return task;
}

struct task *modes__fault_enter(struct model *model, const struct event *event)
{
	struct task *task = find_target(model, event);

	if (!is_alive(task))
		return task;
	if (!event->fault_enter.kernel) {
		abandon(model, task, 0);
		task->modes_known = true;
	}
	enter(model, task, MODE_TRAP, model->arch->page_fault);
	return task;
}

/* The depth of the innermost such mode, counted from 1; or 0. */
static unsigned int find_mode(const struct task *task, enum mode_kind kind, uint32_t number)
{
	unsigned int depth = task->depth;

	while (depth &&
	       (task->modes[depth - 1].kind != kind || task->modes[depth - 1].number != number))
		depth--;
	return depth;
}

struct task *modes__fault_exit(struct model *model, const struct event *event)
{
	struct task *task = find_target(model, event);

	if (is_alive(task))
		leave(model, task, find_mode(task, MODE_TRAP, model->arch->page_fault), event);
	return task;
}

struct task *modes__trap(struct model *model, const struct event *event)
{
	const struct mode trap = { model->now_ns, event->trap.number, MODE_TRAP, true };
	struct task *task = find_target(model, event);

	if (is_alive(task))
		spans__close_mode(model, task, &trap, event);
	return task;
}

static enum mode_kind interrupt_kind(const struct event *event)
{
	if (event->type == EV_IRQ_ENTER || event->type == EV_IRQ_EXIT)
		return MODE_IRQ;
	if (event->type == EV_VECTOR_ENTER || event->type == EV_VECTOR_EXIT)
		return MODE_VECTOR;
	return MODE_SOFTIRQ;
}

void modes__forget_raised(struct cpu *cpu)
{
	memset(cpu->raised_ns, 0, sizeof(cpu->raised_ns));
}

/*
 * On loopback, the sender's own call raises the softirq that receives its packet. A raise from an
 * interrupt is a device's. One from a softirq, as for an acknowledgement, is still the doing of
 * whoever raised that.
 */
static void note_send(const struct model *model, struct task *task)
{
	if (top_is(task, MODE_IRQ) || top_is(task, MODE_VECTOR))
		task->sent_ns = 0;
	else if (!top_is(task, MODE_SOFTIRQ))
		task->sent_ns = model->now_ns;
}

struct task *modes__softirq_raise(struct model *model, const struct event *event)
{
	struct task *task = sched__running_task(model, event);
	struct cpu *cpu = model__cpu(model, event->cpu);
	const uint32_t number = event->irq.number;

	if (task && number == SOFTIRQ_NET_RX)
		note_send(model, task);
	if (cpu && number < SOFTIRQS && !cpu->raised_ns[number] &&
	    model->now_ns >= cpu->loss.mode_ns &&
	    (model->info->whole_machine || (cpu->current && model__follows(model, cpu->current))))
		cpu->raised_ns[number] = model->now_ns;
	return task;
}

struct task *modes__interrupt_enter(struct model *model, const struct event *event)
{
	const enum mode_kind kind = interrupt_kind(event);
	struct task *task = sched__running_task(model, event);
	unsigned int depth;

	if (kind == MODE_SOFTIRQ && event->cpu < model->cpu_count && event->irq.number < SOFTIRQS)
		model->cpus[event->cpu].raised_ns[event->irq.number] = 0;
	if (!is_alive(task))
		return task;
	/* An interrupt does not interrupt itself. */
	depth = find_mode(task, kind, event->irq.number);
	if (depth)
		abandon(model, task, depth - 1);
	if (event->type == EV_SOFTIRQ_OPEN) {
		push(model, task, kind, event->irq.number, false);
		spans__discover(model, task);
	} else {
		enter(model, task, kind, event->irq.number);
	}
	return task;
}

/*
 * An interrupt that ends before anything else has happened on its CPU was under way at the start,
 * so that is what the first span was.
 */
static bool was_under_way(const struct model *model, const struct task *task)
{
	return task->sched == SCHED_ON_CPU && !model__has_loss(model) &&
	       model->cpus[task->cpu].since_ns == model->info->start_ns &&
	       task->since_ns == model->info->start_ns && task->depth < MODE_DEPTH &&
	       !task->began && task->modes_known;
}

struct task *modes__interrupt_exit(struct model *model, const struct event *event)
{
	const enum mode_kind kind = interrupt_kind(event);
	struct task *task = sched__running_task(model, event);

	if (!is_alive(task) || loss__hides_modes(model, task))
		return task;
	/* Beneath a softirq there are only syscalls and faults, which only targets have. */
	if (kind == MODE_SOFTIRQ && task->scope != SCOPE_TARGET)
		task->modes_known = true;
	if (!find_mode(task, kind, event->irq.number) && was_under_way(model, task)) {
		task->modes[task->depth++] = (struct mode){ task->since_ns, event->irq.number,
							    kind };
		spans__correct(model, task);
	}
	leave(model, task, find_mode(task, kind, event->irq.number), event);
	return task;
}
