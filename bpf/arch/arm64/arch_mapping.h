/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The syscalls of arm64 that can make memory executable, or move such memory. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_MAPPING_H
#define WEFT_BPF_ARCH_ARM64_ARCH_MAPPING_H

#include "arch.h"
#include "stacks/mapping_call.h"

static __always_inline enum mapping_call mapping_call_64(__u32 number)
{
	switch (number) {
	case 196:
		return CALL_SHMAT;
	case 214:
		return CALL_BRK;
	case 216:
		return CALL_MREMAP;
	case 222:
		return CALL_MMAP;
	case 226:
	case 288: /* pkey_mprotect */
		return CALL_MPROTECT;
	case 234:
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
	case 125:
	case 394: /* pkey_mprotect */
		return CALL_MPROTECT;
	case 163:
		return CALL_MREMAP;
	case 192:
		return CALL_MMAP;
	case 253:
		return CALL_REMAP_FILE_PAGES;
	case 305:
		return CALL_SHMAT;
	default:
		return CALL_OTHER;
	}
}

static __always_inline bool in_32_bit_syscall(void)
{
	return is_32_bit(bpf_get_current_task_btf());
}

/* These two are for registers that the verifier knows only as a number. */
static __always_inline __u32 saved_syscall_number(const struct pt_regs *regs)
{
	return BPF_CORE_READ(regs, syscallno);
}

/* The current syscall's first four arguments, from 0. */
static __always_inline __u64 syscall_argument(const struct pt_regs *regs, int index)
{
	const __u64 value = index == 0 ? BPF_CORE_READ(regs, orig_x0) :
			    index == 1 ? BPF_CORE_READ(regs, regs[1]) :
			    index == 2 ? BPF_CORE_READ(regs, regs[2]) :
					 BPF_CORE_READ(regs, regs[3]);

	return in_32_bit_syscall() ? (__u32)value : value;
}

/* There is neither CALL_IPC nor CALL_ARCH_PRCTL. */
static __always_inline bool ipc_is_shmat(__u64 call)
{
	return false;
}

static __always_inline bool prctl_maps_vdso(__u64 code)
{
	return false;
}

#endif
