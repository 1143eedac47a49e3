/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How x86-64 tells which syscall or trap a task is in. */
#ifndef WEFT_X86_H
#define WEFT_X86_H

#include <asm-generic/errno.h>

#include "weft.h"

#define SYSCALL_EXECVE SYSCALL_ID(ABI_64, 59)

#define X86_PAGE_SIZE  4096ULL
#define X86_RED_ZONE   128 /* below sp, where a function may keep what it has saved */
#define X86_PF_WRITE   (1 << 1)
#define X86_TRAP_PF    14
#define X86_TRAP_COUNT 32

#define X86_UPROBE_SLOT	      128
#define X86_TRAMPOLINE_PUSHES 24 /* bytes that a uretprobe's trampoline puts on the stack */

enum {
	X86_MMAP = 9,
	X86_MPROTECT = 10,
	X86_PKEY_MPROTECT = 329,
};

enum {
	SIGILL = 4,
	SIGTRAP = 5,
	SIGBUS = 7,
	SIGFPE = 8,
	SIGKILL = 9,
	SIGSEGV = 11,
};

static __always_inline __u16 syscall_id(__u32 thread_status, unsigned long number)
{
	if ((__u32)number >= SYSCALL_INVALID)
		number = SYSCALL_INVALID;
	return SYSCALL_ID(thread_status & TS_COMPAT ? ABI_32 : ABI_64, (__u32)number);
}

static __always_inline __u16 current_syscall_id(unsigned long number)
{
	return syscall_id(bpf_get_current_task_btf()->thread_info.status, number);
}

static __always_inline struct pt_regs *current_user_regs(void)
{
	return (struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

/* bpf_task_pt_regs() wants a pointer that the verifier trusts, but all stacks are laid out alike. */
static __always_inline struct pt_regs *user_regs(const struct task_struct *task)
{
	const struct task_struct *self = (const struct task_struct *)bpf_get_current_task();
	const __u64 offset = address_of(current_user_regs()) - (__u64)BPF_CORE_READ(self, stack);

	return (struct pt_regs *)((__u64)BPF_CORE_READ(task, stack) + offset);
}

/*
 * The syscall that a task is in, for one whose entry was not seen. Entry puts -ENOSYS where the
 * result will go, and anything but a syscall has -1 for its number.
 */
static __always_inline __u16 syscall_in_progress(const struct task_struct *task)
{
	const struct pt_regs *regs = user_regs(task);
	const long number = (long)BPF_CORE_READ(regs, orig_ax);

	if (number < 0 || (long)BPF_CORE_READ(regs, ax) != -ENOSYS)
		return SYSCALL_NONE;
	return syscall_id(BPF_CORE_READ(task, thread_info.status), number);
}

static __always_inline __u64 syscall_first_argument(struct task_struct *task, __u16 syscall)
{
	const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);

	return SYSCALL_ABI(syscall) == ABI_32 ? (__u32)regs->bx : regs->di;
}

/* Whether a 64-bit syscall of this number can make memory executable. */
static __always_inline bool syscall_maps(unsigned long number)
{
	return number == X86_MMAP || number == X86_MPROTECT || number == X86_PKEY_MPROTECT;
}

/* The last three are those of mmap only. */
struct mmap_args {
	bool is_mmap;
	__u64 address, size, protection, flags, fd, offset;
};

static __always_inline struct mmap_args mmap_args_of(const struct pt_regs *regs)
{
	return (struct mmap_args){
		regs->orig_ax == X86_MMAP,
		regs->di,
		regs->si,
		regs->dx,
		regs->r10,
		regs->r8,
		regs->r9,
	};
}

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
		return 1 << 4 | 1 << 5 | 1 << 10 | 1 << 13 | 1 << X86_TRAP_PF | 1 << 21;
	case SIGBUS:
		return 1 << 11 | 1 << 12 | 1 << X86_TRAP_PF | 1 << 17;
	default:
		return 0;
	}
}

/*
 * The trap for which the kernel is sending this signal to the current task, or -1. trap_nr goes
 * stale, so it must fit the signal, and the task must not have come in through a syscall.
 */
static __always_inline int trap_behind_signal(int signal)
{
	const unsigned long trap = bpf_get_current_task_btf()->thread.trap_nr;

	if (trap >= X86_TRAP_COUNT || !(traps_of_signal(signal) >> trap & 1))
		return -1;
	return (long)current_user_regs()->orig_ax == -1 ? (int)trap : -1;
}

#endif
