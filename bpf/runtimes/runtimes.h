/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The frames of Python, Java and JavaScript, which the native stack does not show. */
#ifndef WEFT_BPF_RUNTIMES_RUNTIMES_H
#define WEFT_BPF_RUNTIMES_RUNTIMES_H

#include "arch.h"

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* Stands for a program as it is laid out in memory. A fork keeps it, and an exec changes it. */
static __always_inline __u64 space_key(__u64 start_stack, __u64 start_code, __u64 program)
{
	return mix(mix(mix(0, start_stack), start_code), program);
}

/* Whether a file is a runtime's, or the recorder has yet to tell. It may err towards yes. */
static __always_inline bool runtimes__may_own(__u32 binary)
{
	if (binary <= BINARY_VDSO)
		return false;
	if (binary > control.judged_binary)
		return true;
	memory_barrier(); /* the recorder has set the bit first */
	return control.runtime_binaries >> binary % 64 & 1;
}

/* Each adds the task's managed frames, if any, to the stack in a slot of the scratch. */
int runtimes__add_own(__u32 slot);
__hidden void runtimes__add_other(struct task_struct *task, __u32 slot);

/*
 * Before Linux 6.8 the verifier goes through a global function even if nothing can reach it. One
 * that is only for stacks asks this first, which is a constant to the verifier.
 */
static __always_inline bool takes_stacks(void)
{
	return config.stack_bytes;
}

#endif
