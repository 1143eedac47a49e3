/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which trap of x86-64 has ended in a signal. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_TRAP_H
#define WEFT_BPF_ARCH_X86_ARCH_TRAP_H

#include "core/registers.h"

#define TRAP_PAGE_FAULT 14
#define X86_TRAP_COUNT	32

#define FAULT_WRITES (1 << 1) /* in the code of a fault's tracepoint */

/* The traps that end in a signal, as a mask of trap numbers. */
static __always_inline __u32 traps_of_signal(int signal)
{
	switch (signal) {
	case SIGFPE:
		return 1 << 0 | 1 << 16 | 1 << 19;
	case SIGTRAP:
		return 1 << 1 | 1 << 3;
	case SIGILL:
		return 1 << 6;
	case SIGSEGV:
		return 1 << 4 | 1 << 5 | 1 << 10 | 1 << 13 | 1 << TRAP_PAGE_FAULT | 1 << 21;
	case SIGBUS:
		return 1 << 11 | 1 << 12 | 1 << TRAP_PAGE_FAULT | 1 << 17;
	default:
		return 0;
	}
}

/*
 * The trap for which the kernel is sending this signal to the current task, or -1. trap_nr goes
 * stale, so it must fit the signal, and the task must not have come in through a syscall.
 */
static __always_inline int trap_behind_signal(int signal, int code)
{
	const unsigned long trap = bpf_get_current_task_btf()->thread.trap_nr;

	if (trap >= X86_TRAP_COUNT || !(traps_of_signal(signal) >> trap & 1))
		return -1;
	return (long)current_user_regs()->orig_ax == -1 ? (int)trap : -1;
}

#endif
