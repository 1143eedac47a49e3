/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the frame of a signal in the copy of its handler's stack. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_SIGNAL_H
#define WEFT_BPF_ARCH_ARM64_ARCH_SIGNAL_H

#include "core/weft.h"

/* Within a signal's frame: the bounds of the signal stack, and the interrupted stack pointer. */
#define SIGNAL_FRAME_STACK	144
#define SIGNAL_FRAME_STACK_SIZE 160
#define SIGNAL_FRAME_SP		560

/* The frame grows with the processor's vectors and matrices. */
#define SIGNAL_FRAME_MIN       4688
#define SIGNAL_FRAME_MAX       (16 << 10)
#define SIGNAL_FRAME_ALIGNMENT 16

struct frame_search {
	const char *bytes; /* the copy of a signal stack */
	__u64 start, size;
	__u64 sp;
};

/* The outermost frame is the first from the top that has the bounds of this very stack. */
static long signal__try_frame(__u32 step, struct frame_search *search)
{
	const __u64 top = search->start + search->size;
	const __u64 address = ((top - SIGNAL_FRAME_MIN) & -SIGNAL_FRAME_ALIGNMENT) -
			      (__u64)step * SIGNAL_FRAME_ALIGNMENT;
	const __u64 offset = opaque(address - search->start);
	const char *frame;
	__u64 bottom;

	if (offset >= config.stack_bytes)
		return 1;
	frame = search->bytes + offset;
	bottom = *(const __u64 *)(frame + SIGNAL_FRAME_STACK);
	if (bottom > address || bottom + *(const __u64 *)(frame + SIGNAL_FRAME_STACK_SIZE) != top)
		return 0;
	search->sp = *(const __u64 *)(frame + SIGNAL_FRAME_SP);
	return 1;
}

/* Where the task was before its first signal on this stack, or 0. */
static __always_inline __u64 signal__interrupted_sp(const char *bytes, __u64 start, __u64 size)
{
	struct frame_search search = { bytes, start, size, 0 };

	bpf_loop((SIGNAL_FRAME_MAX - SIGNAL_FRAME_MIN) / SIGNAL_FRAME_ALIGNMENT, signal__try_frame,
		 &search, 0);
	return search.sp;
}

#endif
