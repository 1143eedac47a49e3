/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The syscalls of x86 that can make memory executable, or move such memory. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_MAPPING_H
#define WEFT_BPF_ARCH_X86_ARCH_MAPPING_H

#include "arch.h"
#include "stacks/mapping_call.h"

#define X86_X32_SYSCALL 0x40000000 /* with this bit, the numbers below are those of 64 bits */

#define X86_IPC_SHMAT	  21
#define X86_MAP_VDSO_X32  0x2001
#define X86_MAP_VDSO_64	  0x2003
#define X86_IPC_CALL_MASK 0xffff

static __always_inline enum mapping_call mapping_call_64(__u32 number)
{
	switch (number & ~X86_X32_SYSCALL) {
	case 9:
		return CALL_MMAP;
	case 10:
	case 329: /* pkey_mprotect */
		return CALL_MPROTECT;
	case 12:
		return CALL_BRK;
	case 25:
		return CALL_MREMAP;
	case 30:
		return CALL_SHMAT;
	case 158:
		return CALL_ARCH_PRCTL;
	case 216:
		return CALL_REMAP_FILE_PAGES;
	default:
		return CALL_OTHER;
	}
}

static __always_inline enum mapping_call mapping_call_32(__u32 number)
{
	switch (number) {
	case 45:
		return CALL_BRK;
	case 90:
		return CALL_OLD_MMAP;
	case 117:
		return CALL_IPC;
	case 125:
	case 380: /* pkey_mprotect */
		return CALL_MPROTECT;
	case 163:
		return CALL_MREMAP;
	case 192:
		return CALL_MMAP;
	case 257:
		return CALL_REMAP_FILE_PAGES;
	case 384:
		return CALL_ARCH_PRCTL;
	case 397:
		return CALL_SHMAT;
	default:
		return CALL_OTHER;
	}
}

static __always_inline bool in_32_bit_syscall(void)
{
	return bpf_get_current_task_btf()->thread_info.status & TS_COMPAT;
}

/* For registers that the verifier knows only as a number. */
static __always_inline __u32 saved_syscall_number(const struct pt_regs *regs)
{
	return BPF_CORE_READ(regs, orig_ax);
}

/* Both take the first argument, of CALL_IPC and of CALL_ARCH_PRCTL. */
static __always_inline bool ipc_is_shmat(__u64 call)
{
	return (call & X86_IPC_CALL_MASK) == X86_IPC_SHMAT;
}

static __always_inline bool prctl_maps_vdso(__u64 code)
{
	return code >= X86_MAP_VDSO_X32 && code <= X86_MAP_VDSO_64;
}

/* The current syscall's first four arguments, from 0. */
static __always_inline __u64 syscall_argument(const struct pt_regs *regs, int index)
{
	const bool narrow = in_32_bit_syscall();

	switch (index) {
	case 0:
		return narrow ? (__u32)BPF_CORE_READ(regs, bx) : BPF_CORE_READ(regs, di);
	case 1:
		return narrow ? (__u32)BPF_CORE_READ(regs, cx) : BPF_CORE_READ(regs, si);
	case 2:
		return narrow ? (__u32)BPF_CORE_READ(regs, dx) : BPF_CORE_READ(regs, dx);
	default:
		return narrow ? (__u32)BPF_CORE_READ(regs, si) : BPF_CORE_READ(regs, r10);
	}
}

#endif
