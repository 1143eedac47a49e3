// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Every task on the machine pays for the first lines of these two, so they stay short. */
#include "arch.h"
#include "core/preempt.h"
#include "core/ring.h"
#include "core/task.h"
#include "core/trigger.h"
#include "families/net/net.h"
#include "families/trap.h"
#include "stacks/mapping.h"
#include "stacks/stack.h"

static __always_inline void emit_enter(struct cpu_state *cpu, __u16 syscall, __u64 now)
{
	RECORD(ev_syscall_enter) record;

	record__init(&record, EV_SYSCALL_ENTER, cpu->task, now);
	record.payload.syscall = syscall;
	ring__emit(cpu, &record, LOSS_MODE);
}

static __always_inline void enter_syscall(void *ctx, long number)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_NONE);
	__u16 syscall;
	__u64 now;

	if (!cpu || cpu->scope != SCOPE_TARGET)
		return;
	syscall = task_syscall_id(cpu__current(cpu), number);
	cpu->syscall = syscall;
	cpu->in_fault = 0;
	cpu->has_subject = 0;
	now = bpf_ktime_get_ns();
	emit_enter(cpu, syscall, now);
	if (unlikely(socket_use_of(syscall) == USE_CLOSE))
		net__enter_close(now);
	if (config.triggers.any_syscall)
		cpu->syscall_ns = now;
	if (config.stack_reasons & 1 << STACK_SYSCALL &&
	    syscall_traits(syscall) & TRAIT_TAKES_STACK)
		stack__take(ctx, cpu, STACK_SYSCALL, now);
}

static __always_inline void leave_syscall(const struct pt_regs *regs, long result)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	RECORD(ev_syscall_exit) record;
	__u16 syscall;
	__u64 now;

	if (!cpu)
		return;
	if (cpu__is_stale(cpu))
		cpu__prime(cpu, current_syscall_id(syscall_number(regs)));
	if (cpu->scope != SCOPE_TARGET)
		return;

	/* These two are why the program may run although syscalls are not recorded. */
	if (records_mappings() && unlikely(syscall_maps(syscall_number(regs))))
		mapping__after_syscall(cpu, regs, result);
	if (unlikely(cpu->in_fault))
		trap__leave_fault(cpu, FAULT_FAILED);
	if (!records(FAMILY_SYSCALL))
		return;

	syscall = cpu->syscall;
	cpu->syscall = SYSCALL_NONE;
	if (unlikely(syscall == SYSCALL_NEWBORN))
		return;

	now = bpf_ktime_get_ns();
	/* A call that seccomp refuses never reaches the entry tracepoint. */
	if (unlikely(syscall == SYSCALL_NONE)) {
		syscall = current_syscall_id(syscall_number(regs));
		emit_enter(cpu, syscall, now);
	} else {
		trigger__check(syscall_triggers(syscall), cpu->task, cpu->syscall_ns, now);
	}
	net__leave_syscall(regs, syscall, result, now);
	record__init(&record, EV_SYSCALL_EXIT, cpu->task, now);
	record.payload.result = result;
	record.payload.syscall = syscall;
	ring__emit(cpu, &record, LOSS_MODE);
}

PREEMPTIBLE_PROG(sys_enter, on_sys_enter, struct pt_regs *regs, long number)
{
	enter_syscall(ctx, number);
	return 0;
}

PREEMPTIBLE_PROG(sys_exit, on_sys_exit, struct pt_regs *regs, long result)
{
	leave_syscall(regs, syscall_result(result));
	return 0;
}

/*
 * Tasks are preempted in these two so often that any number of spares would run out. Where that
 * can happen, the recorder takes the way through perf instead, which holds preemption off around
 * its own guard. A result of 0 would hide the event from perf's other users.
 */
SEC("tracepoint")
int on_perf_sys_enter(struct trace_event_raw_sys_enter *event)
{
	enter_syscall(event, event->id);
	return 1;
}

SEC("tracepoint")
int on_perf_sys_exit(struct trace_event_raw_sys_exit *event)
{
	leave_syscall(current_user_regs(), syscall_result(event->ret));
	return 1;
}
