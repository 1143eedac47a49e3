/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Executable mappings. No tracepoint reports them, so they are read from the address space after
 * each exec and each syscall that may have made one. The syscall says only where to look. A light
 * recording watches the kernel write to its tree of mappings instead.
 */
#ifndef WEFT_BPF_STACKS_MAPPING_H
#define WEFT_BPF_STACKS_MAPPING_H

#include "arch_mapping.h"
#include "core/task.h"

static __always_inline bool records_mappings(void)
{
	return config.stack_reasons;
}

/* The target on this CPU has left a syscall that may have mapped something. */
__hidden void mapping__after_syscall(const struct cpu_state *cpu, const struct pt_regs *regs,
				     long result);

/* The target on this CPU has a new program. */
__hidden void mapping__after_exec(const struct cpu_state *cpu, __u64 now);

/* Tells the reader of the iterator that this target's address space can be dumped through it. */
__hidden void mapping__offer_dump(struct seq_file *reader, const struct task_struct *task,
				  const struct task_info *info);

#endif
