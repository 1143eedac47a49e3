/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a probed instruction of arm64 is about to do. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_PROBE_H
#define WEFT_BPF_ARCH_ARM64_ARCH_PROBE_H

#include "arch.h"
#include "arch_conditions.h"
#include "core/auxv.h"
#include "families/calls/operand.h"

#define PSTATE_V 28
#define PSTATE_C 29
#define PSTATE_Z 30
#define PSTATE_N 31

static __always_inline bool flags_hold(__u64 pstate, __u8 pair)
{
	const __u64 negative = pstate >> PSTATE_N & 1, zero = pstate >> PSTATE_Z & 1;
	const __u64 carry = pstate >> PSTATE_C & 1, overflow = pstate >> PSTATE_V & 1;
	const __u64 at_least = negative ^ overflow ^ 1;
	const __u64 holding = zero | carry << 1 | negative << 2 | overflow << 3 |
			      (carry & ~zero) << 4 | at_least << 5 | (at_least & ~zero) << 6;

	return holding >> pair & 1;
}

static __always_inline bool jump_is_taken(const struct pt_regs *regs,
					  const struct jump_operand *jump)
{
	const __u8 even = jump->condition & ~1;
	const __u64 value = operand_value(regs, jump->index, 0);
	bool holds;

	if (jump->condition == CONDITION_ALWAYS)
		return true;
	if (even >= CONDITION_BIT_CLEAR)
		holds = !(value >> ((even - CONDITION_BIT_CLEAR) / 2 & 63) & 1);
	else if (even >= CONDITION_ZERO_32)
		holds = even == CONDITION_ZERO_32 ? !(__u32)value : !value;
	else
		holds = flags_hold(regs->pstate, even / 2 & 7);
	return holds != (jump->condition & 1);
}

/* At a function's first instruction, and at its ret, it has no signature. */
static __always_inline __u64 return_address(const struct pt_regs *regs)
{
	return REG_LINK(regs);
}

/* glibc takes it from the second half of the random bytes that the kernel gives a program. */
static __always_inline __u64 glibc_pointer_guard(const struct mm_struct *mm)
{
	__u64 guard;

	bpf_copy_from_user(&guard, sizeof(guard),
			   (const void *)(auxv__value((__u64)mm, AT_RANDOM) + sizeof(guard)));
	return guard;
}

/*
 * The stack pointer that longjmp or setcontext is about to load, or 0. glibc scrambles that of a
 * jmp_buf with a secret of the process's, which all but always leaves no user address.
 */
static __always_inline __u64 restored_sp(const struct pt_regs *regs, __u64 offset)
{
	const struct mm_struct *mm = BPF_CORE_READ(bpf_get_current_task_btf(), mm);
	const __u64 limit = BPF_CORE_READ(mm, task_size);
	__u64 sp;

	if (bpf_copy_from_user(&sp, sizeof(sp), (const void *)(regs->regs[0] + offset)))
		return 0;
	if (sp >= limit)
		sp ^= glibc_pointer_guard(mm);
	return sp < limit ? sp : 0;
}

/* Go keeps the running goroutine in a register. */
static __always_inline __u64 goroutine(const struct pt_regs *regs)
{
	return regs->regs[28];
}

/* The first of a function of Go's, at its entry. */
static __always_inline __u64 go_argument(const struct pt_regs *regs)
{
	return regs->regs[0];
}

#endif
