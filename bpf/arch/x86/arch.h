/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How x86-64 tells which syscall a task is in, and where it keeps what belongs to a thread. The build
 * puts one architecture's folder on the include path, and each has these headers, with these names.
 */
#ifndef WEFT_BPF_ARCH_X86_ARCH_H
#define WEFT_BPF_ARCH_X86_ARCH_H

#include <asm-generic/errno.h>

#include "arch_regs.h"
#include "core/weft.h"

#define SYSCALL_EXECVE SYSCALL_ID(ABI_64, 59)

#define RED_ZONE 128 /* below sp, where a function may keep what it has saved */

/* The kernel's unwinder reads tables, which costs more than all the rest of a stack. */
#define RECALLS_KERNEL_STACKS true

#define UPROBE_SLOT	  128
#define TRAMPOLINE_PUSHES 24 /* bytes that a uretprobe's trampoline puts on the stack */

#define CALL_PUSHES 8 /* bytes: the return address */

/* From the thread pointer: where Go keeps the current g. */
#define GO_TLS_WORD (-8)

/* From the stack pointer of a callback from C: where the system stack ended before. */
#define GO_CALLBACK_SAVED_SP 0

/* From what pthread_self() returns: the values of the first keys, and musl's pointer to them. */
#define THREAD_KEYS		32
#define GLIBC_THREAD_VALUE(key) (0x318 + 16 * (key))
#define MUSL_THREAD_VALUES	0x80

/* Of a struct pt_regs or a struct user_regs. */
#define REG_IP(regs) ((regs)->ip)
#define REG_SP(regs) ((regs)->sp)
#define REG_FP(regs) ((regs)->bp)

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

/* What pthread_self() returns. */
static __always_inline __u64 pthread_of(const struct task_struct *task)
{
	return thread_pointer(task);
}

/* For registers that the verifier knows only as a number. */
static __always_inline __u64 user_sp(const struct pt_regs *regs)
{
	return QUICK_READ(regs, sp);
}

static __always_inline void user_regs__read(struct user_regs *regs, struct task_struct *task)
{
	bpf_probe_read_kernel(regs, sizeof(*regs), (const void *)bpf_task_pt_regs(task));
}

static __always_inline void user_regs__set_second(struct user_regs *regs, __u64 ip, __u64 link)
{
	regs->ss = ip;
}

/* Return addresses have no signature, and no register. Nor has Go's g one while C runs. */
static __always_inline __u64 plain_address(const struct user_regs *regs, __u64 address)
{
	return address;
}

static __always_inline __u64 link_register(const struct user_regs *regs)
{
	return 0;
}

static __always_inline void set_link_register(struct user_regs *regs, __u64 address)
{
}

static __always_inline __u64 go_register(const struct user_regs *regs)
{
	return 0;
}

static __always_inline __u32 preempt_count(const struct cpu_state *cpu)
{
	return QUICK_READ((const atomic_t *)cpu->preempt_count_at, counter);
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

static __always_inline long syscall_result(long result)
{
	return result;
}

/*
 * The syscall that a task is in, for one whose entry was not seen. Entry puts -ENOSYS where the
 * result will go, and anything but a syscall has -1 for its number.
 */
static __always_inline __u16 syscall_in_saved(const struct task_struct *task,
					      const struct pt_regs *regs)
{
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

/* One of a syscall's first four, from 0. */
static __always_inline __u64 regs_argument(const struct pt_regs *regs, __u16 syscall, int index)
{
	const bool narrow = SYSCALL_ABI(syscall) == ABI_32;

	switch (index) {
	case 0:
		return narrow ? (__u32)regs->bx : regs->di;
	case 1:
		return narrow ? (__u32)regs->cx : regs->si;
	case 2:
		return narrow ? (__u32)regs->dx : regs->dx;
	default:
		return narrow ? (__u32)regs->si : regs->r10;
	}
}

/*
 * Keeps this CPU's earlier loads ahead of its later ones as other CPUs see them, and its stores
 * likewise. The processor does that by itself.
 */
static __always_inline void memory_barrier(void)
{
	barrier();
}

#endif
