/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How arm64 tells which syscall a task is in, and where it keeps what belongs to a thread. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_H
#define WEFT_BPF_ARCH_ARM64_ARCH_H

#include <asm-generic/errno.h>

#include "arch_regs.h"
#include "core/weft.h"

#define SYSCALL_EXECVE SYSCALL_ID(ABI_64, 221)

#define RED_ZONE 16 /* the ABI has none, but Go saves the frame pointer below sp */

/* The kernel follows frame pointers, which costs less than to recall a stack. */
#define RECALLS_KERNEL_STACKS false

#define UPROBE_SLOT	  4
#define TRAMPOLINE_PUSHES 0

#define CALL_PUSHES 0 /* the return address is in a register */

/* From what pthread_self() returns: the values of the first keys, and musl's pointer to them. */
#define THREAD_KEYS		32
#define GLIBC_THREAD_VALUE(key) (0x118 + 16 * (key))
#define MUSL_THREAD_VALUES	0x70

/* Of a struct pt_regs or a struct user_regs. */
#define REG_IP(of)   ((of)->pc)
#define REG_SP(of)   ((of)->sp)
#define REG_FP(of)   ((of)->regs[29])
#define REG_LINK(of) ((of)->regs[30])

#define ARM_SP 13

#define ERRNO_MAX 4095

/* A thread's descriptor ends at the thread pointer. That of glibc has grown with its releases. */
#define MUSL_PTHREAD_SIZE 200
#define GLIBC_PTHREAD_MIN 0x400
#define GLIBC_PTHREAD_MAX 0x1000
#define GLIBC_TID	  0xd0
#define GLIBC_ROBUST_LIST 0xe0

/* Where Go keeps the current g while C runs, if nothing else in the program has TLS. */
#define GO_TLS_WORD 16

/* From the stack pointer of a callback from C: where the system stack ended before. */
#define GO_CALLBACK_SAVED_SP 16

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return task->thread.uw.tp_value;
}

static __always_inline __u64 robust_list_of(const struct task_struct *task)
{
	const struct task_struct___7_3 *newer = (const void *)task;

	if (bpf_core_field_exists(task->robust_list))
		return (__u64)BPF_CORE_READ(task, robust_list);
	return bpf_core_field_exists(newer->futex) ?
		       (__u64)BPF_CORE_READ(newer, futex.robust_list) :
		       0;
}

static __always_inline bool is_in_glibc_pthread(__u64 thread_pointer, __u64 address)
{
	return thread_pointer - address - GLIBC_PTHREAD_MIN < GLIBC_PTHREAD_MAX - GLIBC_PTHREAD_MIN;
}

/* What pthread_self() returns. glibc has told the kernel of two of its fields. */
static __always_inline __u64 pthread_of(const struct task_struct *task)
{
	const __u64 end = thread_pointer(task);
	const __u64 list = robust_list_of(task);
	const __u64 tid = (__u64)BPF_CORE_READ(task, clear_child_tid);

	if (is_in_glibc_pthread(end, list))
		return list - GLIBC_ROBUST_LIST;
	return is_in_glibc_pthread(end, tid) ? tid - GLIBC_TID : end - MUSL_PTHREAD_SIZE;
}

static __always_inline bool is_32_bit(const struct task_struct *task)
{
	return task->thread_info.flags >> TIF_32BIT & 1;
}

/* For registers that the verifier knows only as a number. */
static __always_inline __u64 user_sp(const struct pt_regs *regs)
{
	return QUICK_READ(regs, pstate) & PSTATE_32_BIT ? (__u32)QUICK_READ(regs, regs[ARM_SP]) :
							  QUICK_READ(regs, sp);
}

static __always_inline void user_regs__read(struct user_regs *regs, struct task_struct *task)
{
	bpf_probe_read_kernel(regs, offsetof(struct user_regs, unused),
			      (const void *)bpf_task_pt_regs(task));
	if (regs->pstate & PSTATE_32_BIT)
		regs->sp = (__u32)regs->regs[ARM_SP];
	regs->unused = 0;
	regs->address_limit = BPF_CORE_READ(task, mm, task_size);
}

static __always_inline void user_regs__set_second(struct user_regs *regs, __u64 ip, __u64 link)
{
	regs->second_ip = ip;
	regs->second_link = link;
}

/* A return address without its signature. */
static __always_inline __u64 plain_address(const struct user_regs *regs, __u64 address)
{
	return address & (regs->address_limit - 1);
}

/* Where a function that has just been called will return to, if that is not on the stack. */
static __always_inline __u64 link_register(const struct user_regs *regs)
{
	return plain_address(regs, REG_LINK(regs));
}

static __always_inline void set_link_register(struct user_regs *regs, __u64 address)
{
	REG_LINK(regs) = address;
}

/* Go's current g is in a register, or else, as in any other program, there is none. */
static __always_inline __u64 go_register(const struct user_regs *regs)
{
	return regs->regs[28];
}

static __always_inline __u32 preempt_count(const struct cpu_state *cpu)
{
	return bpf_get_current_task_btf()->thread_info.preempt_count;
}

/* -1 if the task has not entered the kernel by a syscall. */
static __always_inline unsigned long syscall_number(const struct pt_regs *regs)
{
	return (long)regs->syscallno;
}

static __always_inline __u16 syscall_id(bool narrow, unsigned long number)
{
	if (narrow && (__u32)number - ARM_PRIVATE_SYSCALLS < ARM_PRIVATE_COUNT)
		number += ARM_PRIVATE_IDS - ARM_PRIVATE_SYSCALLS;
	else if ((__u32)number >= ARM_PRIVATE_IDS)
		number = SYSCALL_INVALID;
	return SYSCALL_ID(narrow ? ABI_32 : ABI_64, (__u32)number);
}

static __always_inline __u16 task_syscall_id(const struct task_struct *task, unsigned long number)
{
	return syscall_id(is_32_bit(task), number);
}

/* The tracepoint extends the sign of a 32-bit result, also where that is a high address. */
static __always_inline long syscall_result(long result)
{
	return result < -ERRNO_MAX && is_32_bit(bpf_get_current_task_btf()) ? (__u32)result :
									      result;
}

/*
 * The syscall that a task is in, for one whose entry was not seen. The result takes the place of the
 * first argument. If the two are equal, a call seems to last until the task next enters the kernel.
 */
static __always_inline __u16 syscall_in_saved(const struct task_struct *task,
					      const struct pt_regs *regs)
{
	const int number = BPF_CORE_READ(regs, syscallno);

	if (number < 0 || BPF_CORE_READ(regs, regs[0]) != BPF_CORE_READ(regs, orig_x0))
		return SYSCALL_NONE;
	return syscall_id(BPF_CORE_READ(task, thread_info.flags) >> TIF_32BIT & 1, number);
}

/* The same by loads that need no helper, if the verifier knows what the two point to. */
static __always_inline __u16 syscall_in_registers(const struct task_struct *task,
						  const struct pt_regs *regs)
{
	if (regs->syscallno < 0 || regs->regs[0] != regs->orig_x0)
		return SYSCALL_NONE;
	return task_syscall_id(task, regs->syscallno);
}

static __always_inline bool syscall_is_waitid(__u16 syscall)
{
	return syscall == SYSCALL_ID(ABI_64, 95) || syscall == SYSCALL_ID(ABI_32, 280);
}

/* One of a syscall's first four, from 0. */
static __always_inline __u64 regs_argument(const struct pt_regs *regs, __u16 syscall, int index)
{
	const __u64 value = index == 0 ? regs->orig_x0 :
			    index == 1 ? regs->regs[1] :
			    index == 2 ? regs->regs[2] :
					 regs->regs[3];

	return SYSCALL_ABI(syscall) == ABI_32 ? (__u32)value : value;
}

/*
 * Keeps this CPU's earlier loads and stores ahead of its later ones, as other CPUs see them. BPF
 * has no such instruction, but an atomic one is fully ordered if it gives a result.
 */
static __always_inline void memory_barrier(void)
{
	__u32 word = 0;

	barrier();
	__sync_lock_test_and_set(&word, 0);
	barrier();
}

#endif
