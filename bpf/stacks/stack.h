/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Stacks: the kernel's frames, and a copy of the live part of the user stack. */
#ifndef WEFT_BPF_STACKS_STACK_H
#define WEFT_BPF_STACKS_STACK_H

#include "core/weft.h"

__hidden void stack__take(void *ctx, struct cpu_state *cpu, enum stack_reason reason, __u64 now);

/* Takes the stack of the task on this CPU, if that is a target and the reason is one in use. */
static __always_inline void stack__emit(void *ctx, struct cpu_state *cpu, enum stack_reason reason,
					__u64 now)
{
	if (config.stack_reasons & 1 << reason && cpu->scope == SCOPE_TARGET)
		stack__take(ctx, cpu, reason, now);
}

#endif
