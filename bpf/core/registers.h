/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A task's user registers, and the syscall that they tell of, on any architecture. */
#ifndef WEFT_BPF_CORE_REGISTERS_H
#define WEFT_BPF_CORE_REGISTERS_H

#include "arch.h"

enum {
	SIGILL = 4,
	SIGTRAP = 5,
	SIGBUS = 7,
	SIGFPE = 8,
	SIGKILL = 9,
	SIGSEGV = 11,
};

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

static __always_inline __u16 current_syscall_id(unsigned long number)
{
	return task_syscall_id(bpf_get_current_task_btf(), number);
}

/* The syscall that a task is in, for one whose entry was not seen. */
static __always_inline __u16 syscall_in_progress(const struct task_struct *task)
{
	return syscall_in_saved(task, user_regs(task));
}

/* One of the first four of the syscall that it is in, from 0. */
static __always_inline __u64 task_argument(struct task_struct *task, __u16 syscall, int index)
{
	return regs_argument((const struct pt_regs *)bpf_task_pt_regs(task), syscall, index);
}

#endif
