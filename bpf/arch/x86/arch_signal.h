/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the frame of a signal in the copy of its handler's stack. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_SIGNAL_H
#define WEFT_BPF_ARCH_X86_ARCH_SIGNAL_H

#include "core/weft.h"

/* The kernel puts a signal's frame this far below the saved state of the FPU, which it aligns. */
#define SIGNAL_FRAME_SIZE 456
#define SIGNAL_FRAME_SP	  168
#define SIGNAL_FRAME_FPU  232
#define FPU_ALIGNMENT	  64
#define FPU_STATE_MAX	  (16 << 10)

struct frame_search {
	const char *bytes; /* the copy of a signal stack */
	__u64 start, size;
	__u64 sp;
};

/* The outermost frame is the first from the top that points at the FPU's state above itself. */
static long signal__try_frame(__u32 step, struct frame_search *search)
{
	const __u64 top = (search->start + search->size) & -FPU_ALIGNMENT;
	const __u64 fpu = top - (__u64)step * FPU_ALIGNMENT;
	const __u64 offset = opaque(fpu - SIGNAL_FRAME_SIZE - search->start);
	const char *frame;

	if (offset >= config.stack_bytes)
		return 1;
	frame = search->bytes + offset;
	if (*(const __u64 *)(frame + SIGNAL_FRAME_FPU) != fpu)
		return 0;
	search->sp = *(const __u64 *)(frame + SIGNAL_FRAME_SP);
	return 1;
}

/* Where the task was before its first signal on this stack, or 0. */
static __always_inline __u64 signal__interrupted_sp(const char *bytes, __u64 start, __u64 size)
{
	struct frame_search search = { bytes, start, size, 0 };

	bpf_loop(FPU_STATE_MAX / FPU_ALIGNMENT, signal__try_frame, &search, 0);
	return search.sp;
}

#endif
