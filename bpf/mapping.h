/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Executable mappings. No tracepoint reports them, so they are taken from the syscalls that make
 * them. Unlike perf's side band, that gives them serials, a filter, and their place among the forks
 * and execs in the lifecycle ring.
 */
#ifndef WEFT_MAPPING_H
#define WEFT_MAPPING_H

#include "task.h"

static __always_inline bool records_mappings(void)
{
	return config.stack_reasons;
}

/* The target on this CPU has left a syscall that may have mapped something. */
__hidden void mapping__after_syscall(const struct cpu_state *cpu, const struct pt_regs *regs,
				     long result);

/* The target on this CPU has a new program. */
__hidden void mapping__after_exec(const struct cpu_state *cpu, __u64 now);

/* Has the next pass of the snapshot dump this target's address space. */
__hidden void mapping__want_dump(const struct task_struct *task, const struct task_info *info);

#endif
