/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The registers that come with a copy of a stack, and the traps. Captures store them so. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_REGS_H
#define WEFT_BPF_ARCH_ARM64_ARCH_REGS_H

#include <linux/types.h>

#define PSTATE_32_BIT (1 << 4)

/* It begins as arm64's pt_regs does. */
struct user_regs {
	__u64 regs[31];
	__u64 sp, pc, pstate;
	__u64 orig_x0;
	__s32 syscallno; /* -1 outside a syscall */
	__u32 unused;

	__u64 address_limit; /* a power of two. A return address is signed in the bits from there up. */
	__u64 second_ip, second_link; /* with which the code on the second stack is to go on */
};

/* The processor's classes of exception are coarser, and the kernel does not keep each. */
enum arm64_trap {
	ARM64_UNDEFINED = 0,
	ARM64_BREAKPOINT = 1,
	ARM64_DEBUG = 2,
	ARM64_PAGE_FAULT = 3,
	ARM64_BAD_ADDRESS = 4,
	ARM64_ALIGNMENT = 5,
	ARM64_FLOATING_POINT = 6,
	ARM64_TAG_CHECK = 7,
	ARM64_CONTROL_FLOW = 8,
};

/* 32-bit Arm has a few syscalls of its own, far from the others. An id has no room for that. */
#define ARM_PRIVATE_SYSCALLS 0xf0000
#define ARM_PRIVATE_IDS	     0xf00
#define ARM_PRIVATE_COUNT    16

#endif
