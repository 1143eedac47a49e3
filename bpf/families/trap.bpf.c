// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Page faults and other traps. A fault has a tracepoint at its start, at most: its end is the software
 * perf event that counts it, or else a signal or the exit of its syscall. Other traps have only
 * their signal.
 */
#include "families/trap.h"
#include "arch_faults.h"
#include "arch_trap.h"
#include "core/context.h"
#include "core/preempt.h"
#include "core/ring.h"
#include "core/task.h"
#include "stacks/stack.h"

static __always_inline void enter_fault(void *ctx, struct cpu_state *cpu,
					struct ev_fault_enter fault)
{
	RECORD(ev_fault_enter) record;

	/* Faults do not nest. The kernel's copies try again by the byte after one has failed. */
	if (unlikely(cpu->in_fault))
		trap__leave_fault(cpu, FAULT_FAILED);
	cpu->in_fault = 1;
	record__init(&record, EV_FAULT_ENTER, cpu->task, bpf_ktime_get_ns());
	record.payload.address = fault.address;
	record.payload.write = fault.write;
	record.payload.kernel = fault.kernel;
	ring__emit(cpu, &record, LOSS_MODE);
	stack__emit(ctx, cpu, STACK_FAULT, record.header.time);
}

__hidden void trap__leave_fault(struct cpu_state *cpu, enum fault_kind kind)
{
	RECORD(ev_fault_exit) record;

	if (!cpu || !cpu->in_fault)
		return;
	cpu->in_fault = 0;
	record__init(&record, EV_FAULT_EXIT, cpu->task, bpf_ktime_get_ns());
	record.payload.kind = kind;
	ring__emit(cpu, &record, LOSS_MODE);
}

#if FAULTS_HAVE_TRACEPOINTS
SEC("tp_btf/page_fault_user")
int BPF_PROG(on_user_fault, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_UNSURE);

	if (cpu)
		enter_fault(ctx, cpu,
			    (struct ev_fault_enter){ address, !!(code & FAULT_WRITES), 0 });
	return 0;
}

SEC("tp_btf/page_fault_kernel")
int BPF_PROG(on_kernel_fault, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	struct cpu_state *cpu;

	/* The kernel only probed the address, or it is one of its own: neither will be handled. */
	if (bpf_get_current_task_btf()->pagefault_disabled || (long)address < 0)
		return 0;
	cpu = target_cpu(SYSCALL_UNSURE);
	if (cpu && cpu->irq_context == CONTEXT_TASK)
		enter_fault(ctx, cpu,
			    (struct ev_fault_enter){ address, !!(code & FAULT_WRITES), 1 });
	return 0;
}
#else
/* The kernel counts only the faults that it is going to handle. */
SEC("perf_event")
int on_fault(struct bpf_perf_event_data *event)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_UNSURE);

	if (cpu)
		enter_fault(event, cpu, fault_of_event(event));
	return 0;
}
#endif

SEC("perf_event")
int on_minor_fault_end(void *ctx)
{
	trap__leave_fault(target_cpu(SYSCALL_UNSURE), FAULT_MINOR);
	return 0;
}

SEC("perf_event")
int on_major_fault_end(void *ctx)
{
	trap__leave_fault(target_cpu(SYSCALL_UNSURE), FAULT_MAJOR);
	return 0;
}

PREEMPTIBLE_PROG(signal_generate, on_signal, int signal, struct kernel_siginfo *siginfo,
		 struct task_struct *task)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_UNSURE);
	RECORD(ev_trap) record;
	int code, trap;

	if (!cpu || cpu->address != (__u64)task || !in_task(cpu))
		return 0;
	/* Only the kernel gives a signal a positive code. */
	code = BPF_CORE_READ(siginfo, si_code);
	if (code <= 0)
		return 0;
	trap = trap_behind_signal(signal, code);
	if (trap == TRAP_PAGE_FAULT) {
		trap__leave_fault(cpu, FAULT_FAILED);
	} else if (trap >= 0) {
		record__init(&record, EV_TRAP, cpu->task, bpf_ktime_get_ns());
		record.payload.number = trap;
		record.payload.signal = signal;
		ring__emit(cpu, &record, LOSS_MODE);
	}
	return 0;
}
