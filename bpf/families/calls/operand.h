/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The values of the operands that the recorder has decoded. */
#ifndef WEFT_BPF_FAMILIES_CALLS_OPERAND_H
#define WEFT_BPF_FAMILIES_CALLS_OPERAND_H

#include "call_site.h"
#include "core/weft.h"

static __always_inline __u64 operand_value(const struct pt_regs *regs, __u8 operand, __u64 bias)
{
	__u64 value = 0;

	if (operand == OPERAND_BIAS)
		return bias;
	if (operand != OPERAND_NONE)
		bpf_probe_read_kernel(&value, sizeof(value),
				      (const void *)(address_of(regs) + operand));
	return value;
}

/* May sleep, since the program may be the first to touch a table. 0 if the jump will fault. */
static __always_inline __u64 jump_target(const struct pt_regs *regs,
					 const struct jump_operand *jump, __u64 bias)
{
	__u64 target = operand_value(regs, jump->base, bias) +
		       operand_value(regs, jump->index, bias) * jump->scale + jump->displacement;

	if (jump->in_memory)
		bpf_copy_from_user(&target, sizeof(target), (const void *)target);
	return target;
}

#endif
