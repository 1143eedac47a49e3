/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How x86-64 tells which syscall or trap a task is in. The build puts one architecture's folder on
 * the include path, and each has these headers, with these names in them.
 */
#ifndef WEFT_BPF_ARCH_X86_ARCH_H
#define WEFT_BPF_ARCH_X86_ARCH_H

#include <asm-generic/errno.h>

#include "arch_regs.h"
#include "core/weft.h"

#define SYSCALL_EXECVE SYSCALL_ID(ABI_64, 59)

#define ARCH_PAGE_SIZE	4096ULL
#define RED_ZONE	128 /* below sp, where a function may keep what it has saved */
#define FAULT_WRITES	(1 << 1)
#define TRAP_PAGE_FAULT 14
#define X86_TRAP_COUNT	32

#define UPROBE_SLOT	  128
#define TRAMPOLINE_PUSHES 24 /* bytes that a uretprobe's trampoline puts on the stack */

#define CALL_PUSHES 8 /* bytes: the return address */

/* How far below the thread pointer Go keeps the current g. */
#define GO_TLS_WORD 8

/* From the thread pointer: the values of the first pthread keys, and musl's pointer to them. */
#define THREAD_KEYS		32
#define GLIBC_THREAD_VALUE(key) (0x318 + 16 * (key))
#define MUSL_THREAD_VALUES	0x80

/* Of a struct pt_regs or a struct user_regs. */
#define REG_IP(regs) ((regs)->ip)
#define REG_SP(regs) ((regs)->sp)
#define REG_FP(regs) ((regs)->bp)

/* Of a struct user_regs. */
#define REG_SECOND_IP(regs) ((regs)->ss)

enum {
	SIGILL = 4,
	SIGTRAP = 5,
	SIGBUS = 7,
	SIGFPE = 8,
	SIGKILL = 9,
	SIGSEGV = 11,
};

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

/* What pthread_self() returns. */
static __always_inline __u64 pthread_of(__u64 thread_pointer)
{
	return thread_pointer;
}

/* -1 if the task has not entered the kernel by a syscall. */
static __always_inline unsigned long syscall_number(const struct pt_regs *regs)
{
	return regs->orig_ax;
}

static __always_inline __u16 syscall_id(__u32 thread_status, unsigned long number)
{
	if ((__u32)number >= SYSCALL_INVALID)
		number = SYSCALL_INVALID;
	return SYSCALL_ID(thread_status & TS_COMPAT ? ABI_32 : ABI_64, (__u32)number);
}

static __always_inline __u16 task_syscall_id(const struct task_struct *task, unsigned long number)
{
	return syscall_id(task->thread_info.status, number);
}

static __always_inline __u16 current_syscall_id(unsigned long number)
{
	return task_syscall_id(bpf_get_current_task_btf(), number);
}

static __always_inline struct pt_regs *current_user_regs(void)
{
	return (struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

/*
 * bpf_task_pt_regs() wants a pointer that the verifier trusts, but all stacks are laid out alike.
 */
static __always_inline struct pt_regs *user_regs(const struct task_struct *task)
{
	return (struct pt_regs *)((__u64)QUICK_READ(task, stack) + control.regs_offset);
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

/* The same by loads that need no helper, if the verifier knows what the two point to. */
static __always_inline __u16 syscall_in_registers(const struct task_struct *task,
						  const struct pt_regs *regs)
{
	if ((long)regs->orig_ax < 0 || (long)regs->ax != -ENOSYS)
		return SYSCALL_NONE;
	return task_syscall_id(task, regs->orig_ax);
}

static __always_inline bool syscall_is_waitid(__u16 syscall)
{
	return syscall == SYSCALL_ID(ABI_64, 247) || syscall == SYSCALL_ID(ABI_32, 284);
}

static __always_inline __u64 regs_first_argument(const struct pt_regs *regs, __u16 syscall)
{
	return SYSCALL_ABI(syscall) == ABI_32 ? (__u32)regs->bx : regs->di;
}

static __always_inline __u64 regs_fourth_argument(const struct pt_regs *regs, __u16 syscall)
{
	return SYSCALL_ABI(syscall) == ABI_32 ? (__u32)regs->si : regs->r10;
}

static __always_inline __u64 syscall_first_argument(struct task_struct *task, __u16 syscall)
{
	return regs_first_argument((const struct pt_regs *)bpf_task_pt_regs(task), syscall);
}

static __always_inline __u64 syscall_second_argument(struct task_struct *task, __u16 syscall)
{
	const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);

	return SYSCALL_ABI(syscall) == ABI_32 ? (__u32)regs->cx : regs->si;
}

static __always_inline __u64 syscall_third_argument(struct task_struct *task, __u16 syscall)
{
	const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);

	return SYSCALL_ABI(syscall) == ABI_32 ? (__u32)regs->dx : regs->dx;
}

static __always_inline __u64 syscall_fourth_argument(struct task_struct *task, __u16 syscall)
{
	return regs_fourth_argument((const struct pt_regs *)bpf_task_pt_regs(task), syscall);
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
static __always_inline int trap_behind_signal(int signal)
{
	const unsigned long trap = bpf_get_current_task_btf()->thread.trap_nr;

	if (trap >= X86_TRAP_COUNT || !(traps_of_signal(signal) >> trap & 1))
		return -1;
	return (long)current_user_regs()->orig_ax == -1 ? (int)trap : -1;
}

#endif
