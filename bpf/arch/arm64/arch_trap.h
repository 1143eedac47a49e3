/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which trap of arm64 has ended in a signal. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_TRAP_H
#define WEFT_BPF_ARCH_ARM64_ARCH_TRAP_H

#include "core/registers.h"

#define TRAP_PAGE_FAULT ARM64_PAGE_FAULT

#define PSTATE_LEVEL (3 << 2)

#define ILL_ILLOPN   2
#define TRAP_BRKPT   1
#define TRAP_HWBKPT  4
#define BUS_ADRALN   1
#define SEGV_MTEAERR 8
#define SEGV_MTESERR 9
#define SEGV_CPERR   10
#define SI_KERNEL    0x80

/* The event has the address and the registers, but not the syndrome that would tell of a write. */
static __always_inline struct ev_fault_enter fault_of_event(const struct bpf_perf_event_data *event)
{
	const __u64 pstate = event->regs.pstate;

	return (struct ev_fault_enter){ event->addr, BOOL_UNKNOWN,
					!(pstate & PSTATE_32_BIT) && pstate & PSTATE_LEVEL };
}

static __always_inline int trap_of_bad_access(int code)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (code == SEGV_MTEAERR || code == SEGV_MTESERR)
		return ARM64_TAG_CHECK;
	if (code == SEGV_CPERR)
		return ARM64_CONTROL_FLOW;
	/* The handler of page faults never hears of an address that no process can have. */
	return task->thread.fault_address < BPF_CORE_READ(task, mm, task_size) ? ARM64_PAGE_FAULT :
										 ARM64_BAD_ADDRESS;
}

/* The trap for which the kernel is sending this signal to the current task, or -1. */
static __always_inline int trap_behind_signal(int signal, int code)
{
	if (code >= SI_KERNEL || current_user_regs()->syscallno != -1)
		return -1;
	switch (signal) {
	case SIGILL:
		return code == ILL_ILLOPN ? ARM64_CONTROL_FLOW : ARM64_UNDEFINED;
	case SIGTRAP:
		return code == TRAP_BRKPT  ? ARM64_BREAKPOINT :
		       code <= TRAP_HWBKPT ? ARM64_DEBUG :
					     -1;
	case SIGFPE:
		return ARM64_FLOATING_POINT;
	case SIGBUS:
		return code == BUS_ADRALN ? ARM64_ALIGNMENT : ARM64_PAGE_FAULT;
	case SIGSEGV:
		return trap_of_bad_access(code);
	default:
		return -1;
	}
}

#endif
