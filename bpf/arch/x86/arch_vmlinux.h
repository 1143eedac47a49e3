/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The part of vmlinux.h that is particular to x86-64. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_VMLINUX_H
#define WEFT_BPF_ARCH_X86_ARCH_VMLINUX_H

#define TS_COMPAT 0x0002

struct pt_regs {
	unsigned long r14, bx, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax, ip, flags, sp;
};

typedef struct {
	void *vdso;
} mm_context_t;

struct thread_info {
	__u32 status;
	__u32 cpu;
};

struct thread_struct {
	unsigned long fsbase;
	unsigned long trap_nr;
};

#endif
