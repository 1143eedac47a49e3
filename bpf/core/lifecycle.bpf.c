// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Birth, exec, renaming and the end of tasks. */
#include <linux/sched.h>

#include "arch.h"
#include "core/lifecycle.h"
#include "core/preempt.h"
#include "core/ring.h"
#include "families/trap.h"
#include "stacks/mapping.h"

typedef LIFECYCLE_RECORD(ev_exec, COMMAND_TEXT_MAX) exec_record_t;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, exec_record_t);
} exec_scratch SEC(".maps");

__hidden void lifecycle__send_bare(enum event_type type, task_id_t id, __u64 now)
{
	struct {
		struct wire_origin origin;
		struct wire_header header;
	} record = { .header = { now, id, sizeof(record.header), type } };

	ring__send_lifecycle(&record.origin, sizeof(record));
}

/* What a C library may have put on a new stack for the child to take off. */
#define CLONE_ARGUMENTS 16

/* A child that was given no stack of its own goes on where its maker is. */
static __always_inline __u64 stack_top_of_child(const struct task_struct *child)
{
	const __u64 sp = user_sp(user_regs(child));
	const struct task_info *maker = task__lookup(bpf_get_current_task_btf());

	if (sp != user_sp(user_regs(bpf_get_current_task_btf())))
		return sp + CLONE_ARGUMENTS;
	return maker ? maker->stack_top : 0;
}

/* Not inlined: all calls in a chain share 512 bytes of stack, and adopting a task takes most. */
static __noinline void send_fork(const struct task_struct *child, const struct task_info *info,
				 task_id_t maker, __u64 clone_flags)
{
	task_record_t record;

	task__describe(child, info, &record);
	record.header.time = bpf_ktime_get_ns();
	record.header.task = maker;
	record.header.type = EV_FORK;
	record.payload.child = info->id;
	record.payload.state = SCHED_RUNNABLE;
	if (clone_flags & CLONE_VM)
		record.payload.flags |= TASK_SHARES_VM;
	ring__send_lifecycle(&record.origin, sizeof(record));
}

/* Unlike sched_process_fork, this also sees the workers of io_uring. */
PREEMPTIBLE_PROG(task_newtask, on_newtask, struct task_struct *child, __u64 clone_flags)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	struct task_info *info;
	enum scope scope;
	task_id_t maker;

	if (!cpu)
		return 0;
	scope = target__classify_child(cpu, child);

	/*
	 * A snapshot can find the child before this, and the model then takes the fork for that of the
	 * task which was dumped. Otherwise the address has been that of a task whose free was missed.
	 */
	info = task__lookup(child);
	if (info && (!info->unborn || info->switches || info->scope != scope)) {
		bpf_map_delete_elem(&tasks, &child);
		info = NULL;
	}
	if (scope == SCOPE_NON_TARGET)
		return 0;
	maker = cpu__serial(cpu);
	/* The snapshot may be at it on another CPU. */
	info = info ?: task__add(child, scope, SYSCALL_NEWBORN) ?: task__lookup(child);
	if (!info)
		return 0;

	info->syscall = SYSCALL_NEWBORN;
	info->unborn = 0;
	info->fresh = 1;
	if (records_mappings())
		info->stack_top = stack_top_of_child(child);
	send_fork(child, info, maker, clone_flags);
	return 0;
}

/* The command enters the capture inside its execve, whose exit would otherwise have no entry. */
static void adopt_command(struct cpu_state *cpu, const struct task_struct *task, __u64 now)
{
	struct task_info *info = task__lookup(task);
	RECORD(ev_syscall_enter) entry;

	control.command_pid = 0;
	if (!info)
		info = task__add(task, SCOPE_TARGET, SYSCALL_NONE);
	if (!info)
		return;
	if (info->scope != SCOPE_TARGET)
		__sync_fetch_and_add(&control.living, 1);
	info->scope = SCOPE_TARGET;
	cpu__set_task(cpu, task, info);
	task__dump(task, info, now);

	if (!records(FAMILY_SYSCALL))
		return;
	cpu->syscall = SYSCALL_EXECVE;
	record__init(&entry, EV_SYSCALL_ENTER, info->id, now);
	entry.payload.syscall = cpu->syscall;
	ring__emit(cpu, &entry, LOSS_MODE);
}

PREEMPTIBLE_PROG(sched_process_exec, on_exec, struct task_struct *task, int old_pid,
		 struct linux_binprm *binprm)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const __u64 now = bpf_ktime_get_ns();
	struct task_info *info;
	exec_record_t *record;
	const __u32 zero = 0;
	__u32 size;

	record = bpf_map_lookup_elem(&exec_scratch, &zero);
	if (!cpu || !record)
		return 0;
	if (control.command_pid && task__tid(task) == control.command_pid)
		adopt_command(cpu, task, now);
	info = task__lookup(task);
	if (!info)
		return 0;

	info->fresh = 1;
	info->stack_top = 0;
	info->title_hash = 0;
	record->payload.tid = task__tid(task);
	record->payload.ns_tid = task__ns_tid(task);
	record->payload.args_cut = 0;
	size = read_string(record->text, COMM_SIZE, task->comm);
	if (info->scope != SCOPE_NON_TARGET)
		size += read_string(record->text + size, PATH_MAX, binprm->filename);
	if (info->scope == SCOPE_TARGET && config.keep_args)
		size += read_args(record->text + size, task, ARGS_OF_CURRENT,
				  &record->payload.args_cut);

	size += sizeof(record->header) + sizeof(record->payload);
	record->header = (struct wire_header){ now, info->id, size, EV_EXEC };
	ring__send_lifecycle(&record->origin, sizeof(record->origin) + size);
	if (records_mappings() && cpu->scope == SCOPE_TARGET)
		mapping__after_exec(cpu, now);
	return 0;
}

PREEMPTIBLE_PROG(task_rename, on_rename, struct task_struct *task, const char *name)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	LIFECYCLE_RECORD(ev_rename, COMM_SIZE) record;
	const struct task_info *info;
	task_id_t renamer;

	/* The exec event brings the name that exec gives. */
	if (!cpu || BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
		return 0;
	info = task__find(task, SYSCALL_UNSURE);
	if (!info)
		return 0;

	renamer = cpu__serial(cpu);
	record__init(&record, EV_RENAME, renamer, bpf_ktime_get_ns());
	record.payload.target = info->id;
	record.header.size += read_string(record.text, COMM_SIZE, name);
	ring__send_lifecycle(&record.origin, sizeof(record));
	return 0;
}

/* By default these stop the task or do nothing: CHLD, CONT, STOP, TSTP, TTIN, TTOU, URG, WINCH. */
static __always_inline bool is_harmless(int signal)
{
	return (signal >= 17 && signal <= 23) || signal == 28;
}

/* The kernel acts on a signal on its way back to user mode, where no fault is open any more. */
PREEMPTIBLE_PROG(signal_deliver, on_signal_deliver, int signal, struct kernel_siginfo *siginfo,
		 struct k_sigaction *action)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const struct task_struct *task = bpf_get_current_task_btf();
	LIFECYCLE_RECORD(ev_killed, 0) record;

	if (!cpu || cpu->scope != SCOPE_TARGET)
		return 0;
	trap__leave_fault(cpu, FAULT_FAILED);
	if (signal != SIGKILL && (action->sa.sa_handler || is_harmless(signal) ||
				  task->signal->flags & SIGNAL_UNKILLABLE))
		return 0;

	if (signal == SIGTRAP)
		control.died_of_trap = 1;
	record__init(&record, EV_KILLED, cpu->task, bpf_ktime_get_ns());
	record.payload.signal = signal;
	ring__send_lifecycle(&record.origin, sizeof(record));
	return 0;
}

PREEMPTIBLE_PROG(sched_process_exit, on_exit, struct task_struct *task)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	struct task_info *info = task__lookup(task);
	LIFECYCLE_RECORD(ev_exit, 0) record;

	if (!cpu || !task__is_recorded(info))
		return 0;
	cpu->syscall = SYSCALL_NONE;
	cpu->in_fault = 0;
	if (info->scope == SCOPE_TARGET) {
		info->exited = 1;
		__sync_fetch_and_add(&control.unfreed, 1);
		memory_barrier(); /* the recorder must not find it in neither count */
		__sync_fetch_and_add(&control.living, -1);
	}

	record__init(&record, EV_EXIT, info->id, bpf_ktime_get_ns());
	record.payload.code = task->exit_code >> 8;
	record.payload.signal = task->exit_code & 0x7f;
	ring__send_lifecycle(&record.origin, sizeof(record));
	return 0;
}

/* Runs in an RCU callback, so the current task has nothing to do with it. */
PREEMPTIBLE_PROG(sched_process_free, on_free, struct task_struct *task)
{
	struct task_info *info = task__lookup(task);

	if (!info)
		return 0;
	lifecycle__send_bare(EV_FREE, info->id, bpf_ktime_get_ns());
	if (info->exited)
		__sync_fetch_and_add(&control.unfreed, -1);
	bpf_map_delete_elem(&tasks, &task);
	return 0;
}
