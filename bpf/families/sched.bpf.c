// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Switches, wakeups and migrations. */
#include "core/context.h"
#include "core/lifecycle.h"
#include "core/ring.h"
#include "core/skips.h"
#include "core/title.h"
#include "core/trigger.h"
#include "families/calls/debugger.h"
#include "families/light/glimpse.h"
#include "families/light/ration.h"
#include "families/restraint/restraint.h"
#include "families/subject.h"
#include "stacks/stack.h"

/* Waits are timed only for the triggers that look at them. */
static __always_inline bool times_waits(const struct task_info *info)
{
	return config.triggers.runq | config.triggers.blocked && info->scope == SCOPE_TARGET;
}

/* A task that was woken before it had left its CPU is runnable from its switch on. */
static __always_inline void time_switch_out(struct task_info *info, enum sched_state state,
					    __u64 now)
{
	const bool runnable = state == SCHED_RUNNABLE || info->runnable_ns;

	info->runnable_ns = runnable ? now : 0;
	info->blocked_ns = !runnable && state == SCHED_BLOCKED ? now : 0;
}

static __always_inline void time_waking(struct task_info *info, __u64 now)
{
	trigger__check(config.triggers.blocked, info->id, info->blocked_ns, now);
	info->blocked_ns = 0;
	info->runnable_ns = info->runnable_ns ?: now;
}

static __always_inline void time_switch_in(struct task_info *info, __u64 now)
{
	trigger__check(config.triggers.runq, info->id, info->runnable_ns, now);
	info->runnable_ns = 0;
	info->blocked_ns = 0;
}

/* When a signal is pending the task stays on the run queue, and only its __state shows that. */
static __always_inline enum sched_state leaving_state(const struct task_struct *prev, bool preempt,
						      unsigned int prev_state)
{
	if (preempt || prev_state == TASK_RUNNING || prev->__state == TASK_RUNNING)
		return SCHED_RUNNABLE;
	return sleep_state(prev_state);
}

static __always_inline void leave_cpu(const struct cpu_state *cpu, const struct task_struct *prev,
				      struct task_info *info, __u64 now, struct ev_switch *payload)
{
	info->syscall = cpu->syscall;
	info->in_fault = cpu->in_fault;
	info->has_subject = cpu->has_subject;
	info->softirq = cpu->softirq;
	if (times_syscalls())
		info->syscall_ns = is_light() ? now : cpu->syscall_ns;
	if (times_waits(info))
		time_switch_out(info, payload->state, now);
	payload->prev_switches = ++info->switches;
	payload->prev_syscall = wire_syscall(cpu->syscall);
	if (cpu->in_fault)
		payload->flags |= SWITCH_PREV_FAULT;
	if (is_realtime() && cpu->softirq)
		payload->flags |= SWITCH_PREV_SOFTIRQ;
	if (BPF_CORE_READ_BITFIELD(prev, in_iowait))
		payload->flags |= SWITCH_IOWAIT;
	if (payload->state == SCHED_RUNNABLE)
		task__queue_on(info, bpf_get_smp_processor_id());
	title__at_switch(prev, info, now);
}

/* For all that a light recording sees, the syscall in which a task has waited ends here. */
static __always_inline void end_wait(const struct task_struct *next, const struct task_info *info,
				     __u64 now, struct ev_switch *payload)
{
	ration__strike_sleeper(info->id);
	trigger__check(syscall_triggers(info->syscall), info->id, info->syscall_ns, now);
	if (wire_syscall(info->syscall) != SYSCALL_NONE && has_signal_to_take(next))
		payload->flags |= SWITCH_NEXT_SIGNAL;
}

static __always_inline void enter_cpu(const struct task_struct *next, struct task_info *info,
				      __u64 now, struct ev_switch *payload)
{
	if (is_light())
		end_wait(next, info, now, payload);
	if (times_waits(info))
		time_switch_in(info, now);
	restraint__time_end(info, now);
	payload->next_switches = info->switches;
	payload->next_syscall = wire_syscall(info->syscall);
	if (info->in_fault)
		payload->flags |= SWITCH_NEXT_FAULT;
	if (is_realtime() && info->softirq)
		payload->flags |= SWITCH_NEXT_SOFTIRQ;
	task__queue_on(info, CPU_NONE);
}

static __always_inline int note_early_switch(const struct task_struct *next)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	if (cpu && !cpu->has_begun)
		cpu->before_start = (__u64)next;
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next,
	     unsigned int prev_state)
{
	struct task_info *prev_info, *next_info = NULL;
	task_id_t next_id = TASK_NONE;
	struct cpu_state *cpu;
	RECORD(ev_switch) record;
	bool prev_recorded, wanted;

	skips__before_switch(prev);
	cpu = this_cpu(SYSCALL_UNSURE);
	debugger__at_switch(prev, prev_state);
	if (!cpu)
		return note_early_switch(next);
	if (next->pid)
		next_info = task__find(next, SYSCALL_UNSURE);
	else
		next_id = TASK_IDLE(bpf_get_smp_processor_id());
	if (next_info)
		next_id = next_info->id;

	prev_recorded = cpu->scope != SCOPE_NON_TARGET;
	wanted = records(FAMILY_SCHED) &&
		 (whole_machine() || prev_recorded || task__is_recorded(next_info) || cpu->waiting);
	if (!wanted && !cpu->followed && !prev_recorded)
		goto out;

	if (wanted && next_id == TASK_NONE)
		next_id = task__serial(next, NULL);
	if (wanted)
		cpu__serial(cpu);
	record__init(&record, EV_SWITCH, cpu->task, bpf_ktime_get_ns());
	record.payload.next = wanted ? next_id : TASK_NONE;
	record.payload.prev_syscall = SYSCALL_NONE;
	record.payload.next_syscall = SYSCALL_NONE;
	record.payload.state = leaving_state(prev, preempt, prev_state);
	if (!preempt && prev_state != TASK_RUNNING)
		record.payload.flags = SWITCH_VOLUNTARY;
	if (record.payload.state != SCHED_DEAD) {
		const enum sched_state state = record.payload.state;

		glimpse__at_switch(cpu, state, record.header.time);
		if (state != SCHED_RUNNABLE)
			subject__emit(cpu, record.header.time);
		if (ration__at_switch(cpu, state, record.header.time))
			stack__emit(ctx, cpu, state == SCHED_RUNNABLE ? STACK_PREEMPT : STACK_BLOCK,
				    record.header.time);
	}
	prev_info = prev_recorded ? task__lookup(prev) : NULL;
	if (prev_info)
		leave_cpu(cpu, prev, prev_info, record.header.time, &record.payload);
	if (task__is_recorded(next_info))
		enter_cpu(next, next_info, record.header.time, &record.payload);

	if (prev_recorded && record.payload.state == SCHED_DEAD) {
		memory__look_at_corpse(bpf_get_current_task(), record.header.time - 1);
		lifecycle__send_bare(EV_DEAD, cpu->task, record.header.time);
	}
	if (records(FAMILY_SCHED)) {
		ring__emit(cpu, &record, LOSS_SCHED);
		restraint__at_switch(prev, prev_info, &record.payload, record.header.time + 1);
	}
	cpu->followed = wanted;
	cpu->switched_ns = record.header.time;
out:
	cpu__set_task(cpu, next, next_info);
	cpu->task = next_id;
	if (is_light())
		glimpse__start_count(cpu, next);
	cpu->irq_context = CONTEXT_TASK;
	cpu->irq_lingers = 0;
	cpu->softirq = is_realtime() && next_info ? next_info->softirq : 0;
	cpu->completing = 0;
	skips__after_switch(cpu);
	return 0;
}

/* What on this CPU is doing a wakeup. An irq that lingered for the sake of one is now over. */
static __always_inline enum context take_context(struct cpu_state *cpu,
						 const struct task_struct *target, __u16 *number)
{
	enum context context = cpu->irq_context;

	if (unlikely(cpu->irq_lingers)) {
		cpu->irq_lingers = 0;
		if (target->flags & PF_KTHREAD)
			context = CONTEXT_IRQ;
	}
	if (context != CONTEXT_TASK) {
		*number = cpu->irq_number;
		return context;
	}
	context = context__by_count(cpu);
	if (context == CONTEXT_VECTOR || !cpu->softirq) {
		*number = context == CONTEXT_TASK ? 0 : NUMBER_UNKNOWN;
		return context;
	}
	*number = cpu->softirq - 1;
	return CONTEXT_SOFTIRQ;
}

/* Runs in the waker's context, which sched_wakeup may not. */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	RECORD(ev_waking) record;
	struct task_info *info;
	task_id_t target, waker;
	enum context context;
	__u16 number = 0;

	if (!cpu)
		return 0;
	context = take_context(cpu, task, &number);
	info = task__find(task, SYSCALL_UNSURE);
	if (!task__is_recorded(info) && (cpu->scope == SCOPE_NON_TARGET || context != CONTEXT_TASK))
		return 0;

	target = task__serial(task, info);
	waker = cpu__serial(cpu);
	record__init(&record, EV_WAKING, waker, bpf_ktime_get_ns());
	record.payload.target = target;
	record.payload.target_cpu = task->thread_info.cpu;
	record.payload.context = context;
	if (unlikely(cpu->completing) && BPF_CORE_READ_BITFIELD(task, in_iowait))
		record.payload.device = cpu->completing;
	record.payload.number = number;
	if (task__is_recorded(info))
		task__queue_on(info, record.payload.target_cpu);
	if (info && times_waits(info))
		time_waking(info, record.header.time);
	if (info)
		restraint__time_end(info, record.header.time);
	glimpse__at_waking(cpu, context, number, record.header.time);
	/*
	 * Only a wakeup of the current task can come with interrupts on, and the kernel then skips this
	 * program for any that an interrupt does. So that one is kept short. It ends no wait.
	 */
	if (context == CONTEXT_TASK && target != waker &&
	    ration__at_waking(cpu, info, record.header.time))
		stack__emit(ctx, cpu, STACK_WAKE, record.header.time);
	ring__emit(cpu, &record, LOSS_SCHED);
	return 0;
}

static __always_inline void emit_wakeup(const struct task_struct *task, __u32 queue)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	struct task_info *info = task__lookup(task);
	RECORD(ev_wakeup) record;
	task_id_t waker;

	if (!cpu || !task__is_recorded(info))
		return;
	task__queue_on(info, queue);
	waker = cpu__serial(cpu);
	record__init(&record, EV_WAKEUP, waker, bpf_ktime_get_ns());
	record.payload.target = info->id;
	record.payload.target_cpu = task->thread_info.cpu;
	if (times_waits(info))
		info->runnable_ns = queue == CPU_NONE ? 0 : record.header.time;
	ring__emit(cpu, &record, LOSS_SCHED);
}

/* A task that is still on its CPU was woken in time, and will not go to sleep after all. */
SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	if (unlikely(BPF_CORE_READ_BITFIELD(task, on_cpu)))
		emit_wakeup(task, CPU_NONE);
	else if (unlikely(is_throttled(task)))
		quota__look_at(address_of(task), bpf_ktime_get_ns());
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_wakeup_new, struct task_struct *task)
{
	emit_wakeup(task, task->thread_info.cpu);
	if (unlikely(is_throttled(task)))
		quota__look_at(address_of(task), bpf_ktime_get_ns());
	return 0;
}

/*
 * The program runs under RCU, which keeps a task that was on a CPU a moment ago from being freed.
 */
static __always_inline task_id_t holder_of(__u32 number)
{
	const struct cpu_state *cpu = cpu_state(number);
	const struct task_struct *task;
	task_id_t id;

	if (!cpu)
		return TASK_NONE;
	id = cpu->task;
	task = (const struct task_struct *)cpu->address;
	if (id != TASK_NONE || !task || !BPF_CORE_READ(task, pid))
		return id;
	return task__serial(task, task__find(task, SYSCALL_UNSURE));
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migrate, struct task_struct *task, int to_cpu)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const __u32 from_cpu = task->thread_info.cpu;
	task_id_t holder = TASK_NONE, mover;
	RECORD(ev_migrate) record;
	struct task_info *info;

	if (!cpu || from_cpu == (__u32)to_cpu)
		return 0;
	info = task__find(task, SYSCALL_UNSURE);
	if (!task__is_recorded(info))
		return 0;
	if (info->queued_on != CPU_NONE)
		task__queue_on(info, to_cpu);
	if (BPF_CORE_READ_BITFIELD(task, on_rq))
		holder = holder_of(from_cpu);

	mover = cpu__serial(cpu);
	record__init(&record, EV_MIGRATE, mover, bpf_ktime_get_ns());
	record.payload.target = info->id;
	record.payload.holder = holder;
	record.payload.from_cpu = from_cpu;
	record.payload.to_cpu = to_cpu;
	ring__emit(cpu, &record, LOSS_SCHED);
	return 0;
}
