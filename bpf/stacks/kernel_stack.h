/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel's frames at a tracepoint, without unwinding those that have been seen before. */
#ifndef WEFT_BPF_STACKS_KERNEL_STACK_H
#define WEFT_BPF_STACKS_KERNEL_STACK_H

#include "arch.h"

#define KNOWN_FRAMES_MAX 32

struct known_frames {
	__u64 at[KNOWN_FRAMES_MAX]; /* return addresses, innermost first */
};

/* These two are global, so that the verifier goes through each once. */
__u32 kernel_stack__recall(__u64 bottom, struct known_frames *frames);
int kernel_stack__learn(const struct known_frames *frames, __u64 count);

/* As bpf_get_stack() of KERNEL_FRAMES_MAX frames. One program on a CPU may be here at a time. */
static __always_inline long kernel_stack__get(void *ctx, struct cpu_state *cpu, void *frames)
{
	long size;

	if (!RECALLS_KERNEL_STACKS)
		return bpf_get_stack(ctx, frames, KERNEL_FRAMES_MAX * sizeof(__u64), 0);
	/* A tracepoint's arguments lie on the stack, below every frame but those of the tracer. */
	size = kernel_stack__recall(address_of(ctx), frames) * sizeof(__u64);
	if (size) {
		cpu->recalled_stacks++;
		return size;
	}
	size = bpf_get_stack(ctx, frames, KERNEL_FRAMES_MAX * sizeof(__u64), 0);
	kernel_stack__learn(frames, size / sizeof(__u64));
	return size;
}

#endif
