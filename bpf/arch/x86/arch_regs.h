/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The registers that come with a copy of a stack. Raw captures store them so. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_REGS_H
#define WEFT_BPF_ARCH_X86_ARCH_REGS_H

#include <linux/types.h>

/*
 * In the order of x86-64's pt_regs. The stack's segment says nothing, so a value of more than 16
 * bits in its place is the address at which the code on the second stack is to go on.
 */
struct user_regs {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 orig_ax, ip, cs, flags, sp, ss;
};

#endif
