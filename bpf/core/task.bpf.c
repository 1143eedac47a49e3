// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/task.h"

static __always_inline struct upid *upid_at(struct pid *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       (__u64)level * bpf_core_type_size(struct upid);
}

__hidden __u32 task__tid(const struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const struct upid *upid = upid_at(pid, control.pid_level);

	if (!pid || BPF_CORE_READ(pid, level) < control.pid_level ||
	    (__u64)BPF_CORE_READ(upid, ns) != control.pid_ns)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

__hidden __u32 task__ns_tid(const struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const struct upid *upid = upid_at(pid, BPF_CORE_READ(pid, level));

	return BPF_CORE_READ(upid, nr);
}

/* A switch just before the start is not recorded, and the kernel may not have finished it yet. */
static __always_inline bool has_just_left(const struct task_struct *task)
{
	const struct cpu_state *cpu = cpu_state(BPF_CORE_READ(task, thread_info.cpu));
	const __u64 next = cpu ? cpu->before_start : 0;

	return next && next != (__u64)task;
}

static enum sched_state present_state(const struct task_struct *task)
{
	const unsigned int state = BPF_CORE_READ(task, __state);
	bool queued = BPF_CORE_READ_BITFIELD_PROBED(task, on_rq);

	/* A sleeper may stay on the run queue until it has paid off its lag. */
	if (bpf_core_field_exists(task->se.sched_delayed) && BPF_CORE_READ(task, se.sched_delayed))
		queued = false;

	if (!has_just_left(task) && BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
		return SCHED_ON_CPU;
	if (queued || state == TASK_RUNNING || state == TASK_WAKING || state == TASK_NEW)
		return SCHED_RUNNABLE;
	return sleep_state(state);
}

static __u8 present_flags(const struct task_struct *task)
{
	const unsigned int kernel_flags = BPF_CORE_READ(task, flags);
	__u8 flags = 0;

	if (kernel_flags & PF_KERNEL_ONLY)
		flags |= TASK_KTHREAD;
	if (kernel_flags & PF_EXITING)
		flags |= TASK_EXITING;
	if (BPF_CORE_READ(task, group_leader) != task)
		flags |= TASK_THREAD;
	if (BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait))
		flags |= TASK_IOWAIT;
	return flags;
}

__hidden void task__describe(const struct task_struct *task, const struct task_info *info,
			     task_record_t *record)
{
	const struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	const struct task_struct *parent = BPF_CORE_READ(task, real_parent);
	const struct task_info *parent_info = task__lookup(parent);
	struct ev_task *payload = &record->payload;

	__builtin_memset(record, 0, sizeof(*record));
	record->header.size = sizeof(*record) - sizeof(record->origin);
	payload->cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
	payload->parent = parent_info ? parent_info->id : TASK_NONE;
	payload->group = BPF_CORE_READ(task, tgid);
	payload->pid = task__tid(leader);
	payload->tid = task__tid(task);
	payload->ppid = task__tid(BPF_CORE_READ(parent, group_leader));
	payload->ns_pid = task__ns_tid(leader);
	payload->ns_tid = task__ns_tid(task);
	payload->switches = info->switches;
	payload->syscall = wire_syscall(info->syscall);
	payload->task_cpu = BPF_CORE_READ(task, thread_info.cpu);
	payload->state = present_state(task);
	payload->scope = info->scope;
	payload->flags = present_flags(task) | (info->in_fault ? TASK_IN_FAULT : 0);
	BPF_CORE_READ_STR_INTO(&record->text, task, comm);
}

__hidden void task__dump(const struct task_struct *task, struct task_info *info, __u64 now)
{
	task_record_t record;

	task__describe(task, info, &record);
	record.header.time = now;
	record.header.task = info->id;
	record.header.type = EV_TASK;
	ring__send_lifecycle(&record.origin, sizeof(record));
	info->dumped = 1;
}

__hidden struct task_info *task__add(const struct task_struct *task, enum scope scope,
				     __u16 syscall)
{
	struct task_info info;
	struct cpu_state *cpu;
	int err; /* before Linux 6.4, an update's result is not sign-extended */

	__builtin_memset(&info, 0, sizeof(info));
	info.id = __sync_fetch_and_add(&control.last_serial, 1) + 1;
	info.queued_on = CPU_NONE;
	info.syscall = syscall;
	info.scope = scope;
	info.unborn = BPF_CORE_READ(task, __state) == TASK_NEW;
	err = bpf_map_update_elem(&tasks, &task, &info, BPF_NOEXIST);
	if (!err) {
		if (scope == SCOPE_TARGET && !(BPF_CORE_READ(task, flags) & PF_EXITING))
			__sync_fetch_and_add(&control.living, 1);
		return task__lookup(task);
	}

	cpu = cpu_state(bpf_get_smp_processor_id());
	if (cpu && err != -EEXIST)
		ring__drop(cpu, LOSS_LIFECYCLE);
	return NULL;
}

__hidden __u16 task__syscall(const struct task_struct *task, enum scope scope)
{
	if (scope != SCOPE_TARGET || !records(FAMILY_SYSCALL | FAMILY_LIGHT) ||
	    BPF_CORE_READ(task, flags) & (PF_KERNEL_ONLY | PF_EXITING))
		return SYSCALL_NONE;
	return syscall_in_progress(task);
}

__noinline int task__announce(__u64 address, enum scope scope, __u32 syscall)
{
	const struct task_struct *task = (const struct task_struct *)address;
	const bool since_start = !control.snapshot_done && scope != SCOPE_NON_TARGET;
	struct task_info *info;

	if (syscall == SYSCALL_UNSURE || scope != SCOPE_TARGET)
		syscall = task__syscall(task, scope);
	info = task__add(task, scope, syscall);
	if (info)
		task__dump(task, info, since_start ? control.start_ns : bpf_ktime_get_ns());
	return 0;
}

__hidden void task__dump_again(const struct task_struct *task, const struct task_info *known,
			       __u64 now)
{
	struct task_info info = *known;

	/* The modes that were saved at its last switch are out of date. */
	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu)) {
		info.syscall = task__syscall(task, info.scope);
		info.in_fault = 0;
	}
	task__dump(task, &info, now);
}

__hidden void task__promote(const struct task_struct *task, struct task_info *info)
{
	struct cpu_state *cpu = cpu_state(BPF_CORE_READ(task, thread_info.cpu));

	info->syscall = task__syscall(task, SCOPE_TARGET);
	info->scope = SCOPE_TARGET;
	__sync_fetch_and_add(&control.living, 1);
	task__dump(task, info, bpf_ktime_get_ns());

	/* If it is running, its CPU has to look it up again. */
	if (cpu && cpu->address == (__u64)task)
		cpu->address = 0;
}

__hidden void task__dump_idle(__u32 number, __u64 now)
{
	task_record_t record;

	__builtin_memset(&record, 0, sizeof(record));
	record.header.time = now;
	record.header.task = TASK_IDLE(number);
	record.header.size = sizeof(record.header) + sizeof(record.payload);
	record.header.type = EV_TASK;
	record.payload.syscall = SYSCALL_NONE;
	record.payload.task_cpu = number;
	record.payload.state = SCHED_ON_CPU;
	record.payload.flags = TASK_KTHREAD;
	ring__send_lifecycle(&record.origin, sizeof(record));
}

/* It follows the task's dump through the same ring. */
static __noinline void dump_softirq(const struct cpu_state *cpu)
{
	LIFECYCLE_RECORD(ev_irq, 0) record;

	record__init(&record, EV_SOFTIRQ_OPEN, cpu->task, control.start_ns);
	record.payload.number = cpu->softirq - 1;
	ring__send_lifecycle(&record.origin, sizeof(record));
}

__noinline int cpu__prime(struct cpu_state *cpu, __u32 syscall)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	const __u32 number = bpf_get_smp_processor_id();
	const bool idle = !BPF_CORE_READ(task, pid);
	struct task_info *info;

	/* Programs are detached one by one, so after the end every switch may go unseen. */
	if (!cpu || !control.start_ns)
		return false;
	memory_barrier(); /* the recorder has written the start last */
	if (bpf_ktime_get_ns() >= control.stop_ns)
		return false;
	cpu->before_start = 0;
	context__locate(cpu, task);
	info = idle ? NULL : task__find(task, syscall);
	/* An interrupt may have primed the CPU meanwhile. */
	if (cpu->address && cpu->address != (__u64)task &&
	    (cpu->scope != SCOPE_NON_TARGET || task__is_recorded(info)))
		__sync_fetch_and_add(&control.unseen_switches, 1);
	if (!cpu->address && idle && whole_machine())
		task__dump_idle(number,
				control.snapshot_done ? bpf_ktime_get_ns() : control.start_ns);

	cpu__set_task(cpu, task, info);
	if (idle)
		cpu->task = TASK_IDLE(number);
	if (!cpu->has_begun && cpu->softirq && records_interrupts(cpu))
		dump_softirq(cpu);
	cpu->has_begun = true;
	if (info) {
		task__queue_on(info, CPU_NONE);
		/*
		 * Its wait ended unseen. A trigger would take its next sleep for more of that wait.
		 */
		info->runnable_ns = 0;
		info->blocked_ns = 0;
	}
	return true;
}

/* The recorder runs this once, before it starts, to say whose view of the ids counts. */
SEC("raw_tp")
int meet_recorder(void *ctx)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const __u32 level = BPF_CORE_READ(pid, level);
	const struct upid *upid = upid_at(pid, level);

	control.met_ns = bpf_ktime_get_ns();
	control.recorder_group = BPF_CORE_READ(task, tgid);
	control.regs_offset = address_of(current_user_regs()) - (__u64)BPF_CORE_READ(task, stack);
	control.pid_level = level;
	control.pid_ns = (__u64)BPF_CORE_READ(upid, ns);
	return 0;
}
