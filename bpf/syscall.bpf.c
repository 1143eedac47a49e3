// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Every task on the machine pays for the first lines of these two, so they stay short. */
#include "mapping.h"
#include "ring.h"
#include "stack.h"
#include "task.h"
#include "trap.h"
#include "trigger.h"
#include "x86.h"

static __always_inline void emit_enter(struct cpu_state *cpu, __u16 syscall, __u64 now)
{
	RECORD(ev_syscall_enter) record;

	record__init(&record, EV_SYSCALL_ENTER, cpu->task, now);
	record.payload.syscall = syscall;
	ring__emit(cpu, &record, LOSS_MODE);
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_sys_enter, struct pt_regs *regs, long number)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_NONE);
	__u16 syscall;
	__u64 now;

	if (!cpu || cpu->scope != SCOPE_TARGET)
		return 0;
	syscall = current_syscall_id(number);
	cpu->syscall = syscall;
	cpu->in_fault = 0;
	cpu->has_subject = 0;
	now = bpf_ktime_get_ns();
	emit_enter(cpu, syscall, now);
	if (config.triggers.any_syscall)
		cpu->syscall_ns = now;
	if (config.stack_reasons & 1 << STACK_SYSCALL &&
	    syscall_traits(syscall) & TRAIT_TAKES_STACK)
		stack__take(ctx, cpu, STACK_SYSCALL, now);
	return 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_sys_exit, struct pt_regs *regs, long result)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	RECORD(ev_syscall_exit) record;
	__u16 syscall;
	__u64 now;

	if (!cpu)
		return 0;
	if (cpu__is_stale(cpu))
		cpu__prime(cpu, current_syscall_id(regs->orig_ax));
	if (cpu->scope != SCOPE_TARGET)
		return 0;

	/* These two are why the program may run although syscalls are not recorded. */
	if (records_mappings() && unlikely(syscall_maps(regs->orig_ax)))
		mapping__after_syscall(cpu, regs, result);
	if (unlikely(cpu->in_fault))
		trap__leave_fault(cpu, FAULT_FAILED);
	if (!records(FAMILY_SYSCALL))
		return 0;

	syscall = cpu->syscall;
	cpu->syscall = SYSCALL_NONE;
	if (unlikely(syscall == SYSCALL_NEWBORN))
		return 0;

	now = bpf_ktime_get_ns();
	/* A call that seccomp refuses never reaches the entry tracepoint. */
	if (unlikely(syscall == SYSCALL_NONE)) {
		syscall = current_syscall_id(regs->orig_ax);
		emit_enter(cpu, syscall, now);
	} else {
		trigger__check(syscall_triggers(syscall), cpu->task, cpu->syscall_ns, now);
	}
	record__init(&record, EV_SYSCALL_EXIT, cpu->task, now);
	record.payload.result = result;
	record.payload.syscall = syscall;
	ring__emit(cpu, &record, LOSS_MODE);
	return 0;
}
