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

/* What the current task's syscall of this number is. */
static __always_inline enum mapping_call mapping_call_of(__u32 number)
{
	return in_32_bit_syscall() ? mapping_call_32(number) : mapping_call_64(number);
}

/* The same as a yes or no, for every syscall: most are told by their number alone. */
static __always_inline bool syscall_maps(__u32 number)
{
	return (mapping_call_64(number) || mapping_call_32(number)) && mapping_call_of(number);
}

/* The same for registers that the verifier knows only as a number. */
static __always_inline enum mapping_call mapping_call_in(const struct pt_regs *regs)
{
	return mapping_call_of(saved_syscall_number(regs));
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
