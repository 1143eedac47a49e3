/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a probed instruction of x86-64 is about to do. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_PROBE_H
#define WEFT_BPF_ARCH_X86_ARCH_PROBE_H

#include "families/calls/operand.h"

#define X86_CF 0
#define X86_PF 2
#define X86_ZF 6
#define X86_SF 7
#define X86_OF 11

#define X86_USER_END (1ULL << 47)

#define GLIBC_POINTER_GUARD 0x30 /* in the thread's control block */
#define GLIBC_ROTATION	    17

/* Conditions come in pairs, of which the odd one is the opposite of the even one. */
static __always_inline bool jump_is_taken(const struct pt_regs *regs,
					  const struct jump_operand *jump)
{
	const __u8 condition = jump->condition;
	const __u64 flags = regs->flags;
	const __u64 carry = flags >> X86_CF & 1, zero = flags >> X86_ZF & 1;
	const __u64 sign = flags >> X86_SF & 1, overflow = flags >> X86_OF & 1;
	const __u64 parity = flags >> X86_PF & 1, less = sign ^ overflow;
	const __u64 holding = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
			      parity << 5 | less << 6 | (less | zero) << 7;

	return condition == CONDITION_ALWAYS || (holding >> (condition >> 1 & 7) ^ condition) & 1;
}

/* At a function's entry, and at its ret. */
static __always_inline __u64 return_address(const struct pt_regs *regs)
{
	__u64 address;

	bpf_probe_read_user(&address, sizeof(address), (const void *)regs->sp);
	return address;
}

/*
 * The stack pointer that longjmp or setcontext is about to load, or 0. glibc scrambles that of a
 * jmp_buf with a secret of the thread's, which all but always leaves no user address.
 */
static __always_inline __u64 restored_sp(const struct pt_regs *regs, __u64 offset)
{
	__u64 sp, secret;

	if (bpf_copy_from_user(&sp, sizeof(sp), (const void *)(regs->di + offset)))
		return 0;
	if (sp < X86_USER_END)
		return sp;
	bpf_copy_from_user(&secret, sizeof(secret),
			   (const void *)(bpf_get_current_task_btf()->thread.fsbase +
					  GLIBC_POINTER_GUARD));
	sp = (sp >> GLIBC_ROTATION | sp << (64 - GLIBC_ROTATION)) ^ secret;
	return sp < X86_USER_END ? sp : 0;
}

/* Go keeps the running goroutine in a register. */
static __always_inline __u64 goroutine(const struct pt_regs *regs)
{
	return regs->r14;
}

/* The first of a function of Go's, at its entry. */
static __always_inline __u64 go_argument(const struct pt_regs *regs)
{
	return regs->ax;
}

#endif
