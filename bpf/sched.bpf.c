// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Switches, wakeups and migrations. */
#include "lifecycle.h"
#include "ring.h"
#include "stack.h"
#include "subject.h"
#include "trigger.h"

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
				      __u64 now, struct ev_switch *payload)
{
	struct task_info *info = task__lookup(prev);

	if (!info)
		return;
	info->syscall = cpu->syscall;
	info->in_fault = cpu->in_fault;
	info->has_subject = cpu->has_subject;
	if (config.triggers.any_syscall)
		info->syscall_ns = cpu->syscall_ns;
	if (times_waits(info))
		time_switch_out(info, payload->state, now);
	payload->prev_switches = ++info->switches;
	payload->prev_syscall = wire_syscall(cpu->syscall);
	if (cpu->in_fault)
		payload->flags |= SWITCH_PREV_FAULT;
	if (BPF_CORE_READ_BITFIELD(prev, in_iowait))
		payload->flags |= SWITCH_IOWAIT;
	if (payload->state == SCHED_RUNNABLE)
		task__queue_on(info, bpf_get_smp_processor_id());
}

static __always_inline void enter_cpu(struct task_info *info, __u64 now, struct ev_switch *payload)
{
	if (times_waits(info))
		time_switch_in(info, now);
	payload->next_switches = info->switches;
	payload->next_syscall = wire_syscall(info->syscall);
	if (info->in_fault)
		payload->flags |= SWITCH_NEXT_FAULT;
	task__queue_on(info, CPU_NONE);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next,
	     unsigned int prev_state)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	struct task_info *next_info = NULL;
	task_id_t next_id = TASK_NONE;
	RECORD(ev_switch) record;
	bool prev_recorded, wanted;

	if (!cpu)
		return 0;
	if (next->pid)
		next_info = task__find(next, SYSCALL_UNSURE);
	else
		next_id = TASK_IDLE(bpf_get_smp_processor_id());
	if (next_info)
		next_id = next_info->id;

	prev_recorded = cpu->scope != SCOPE_STRANGER;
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
	if (record.payload.state != SCHED_RUNNABLE && record.payload.state != SCHED_DEAD) {
		subject__emit(cpu, record.header.time);
		stack__emit(ctx, cpu, STACK_BLOCK, record.header.time);
	}
	if (prev_recorded)
		leave_cpu(cpu, prev, record.header.time, &record.payload);
	if (task__is_recorded(next_info))
		enter_cpu(next_info, record.header.time, &record.payload);

	if (prev_recorded && record.payload.state == SCHED_DEAD)
		lifecycle__send_bare(EV_DEAD, cpu->task, record.header.time);
	if (records(FAMILY_SCHED))
		ring__emit(cpu, &record, LOSS_SCHED);
	cpu->followed = wanted;
out:
	cpu__set_task(cpu, next, next_info);
	cpu->task = next_id;
	cpu->irq_context = CONTEXT_TASK;
	cpu->irq_lingers = 0;
	cpu->softirq = 0;
	cpu->completing = 0;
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
	if (!cpu->softirq)
		return CONTEXT_TASK;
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
	if (!task__is_recorded(info) && (cpu->scope == SCOPE_STRANGER || context != CONTEXT_TASK))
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
	if (context == CONTEXT_TASK)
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
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_wakeup_new, struct task_struct *task)
{
	emit_wakeup(task, task->thread_info.cpu);
	return 0;
}

/* The program runs under RCU, which keeps a task that was on a CPU a moment ago from being freed. */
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
