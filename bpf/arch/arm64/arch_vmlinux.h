/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The part of vmlinux.h that is particular to arm64. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_VMLINUX_H
#define WEFT_BPF_ARCH_ARM64_ARCH_VMLINUX_H

#define TIF_32BIT 22

struct user_pt_regs {
	__u64 regs[31];
	__u64 sp, pc, pstate;
};

struct pt_regs {
	__u64 regs[31];
	__u64 sp, pc, pstate;
	__u64 orig_x0;
	__s32 syscallno;
};

struct bpf_perf_event_data {
	struct user_pt_regs regs;
	__u64 addr;
};

typedef struct {
	void *vdso;
} mm_context_t;

struct thread_info {
	unsigned long flags;
	__u64 preempt_count;
	__u32 cpu;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
	unsigned long fault_address;
};

#endif
