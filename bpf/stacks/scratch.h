/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where a stack's record is put together, and the ring that it goes to. */
#ifndef WEFT_BPF_STACKS_SCRATCH_H
#define WEFT_BPF_STACKS_SCRATCH_H

#include "core/weft.h"

/* The recorder sets the sizes of both. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} stack_ring __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct stack_scratch));
} stack_scratch __weak SEC(".maps");

static __always_inline __u64 stack_scratch__text_size(const struct stack_scratch *scratch)
{
	const struct ev_raw_stack *stack = &scratch->payload;

	return stack->kernel_frames * sizeof(__u64) + stack->copy_size + stack->second_size +
	       stack->managed_frames * sizeof(struct managed_frame);
}

/* Returns 0 if the record went. */
static __always_inline long stack_ring__send(struct wire_origin *record, __u64 size, bool urgent)
{
	const __u32 number = bpf_get_smp_processor_id();
	struct cpu_state *cpu = cpu_state(number);
	__u64 flags = BPF_RB_NO_WAKEUP;

	if (!cpu)
		return -1;
	record->cpu = number;
	cpu->unsignalled_stack_bytes += size;
	if (urgent || cpu->unsignalled_stack_bytes >= config.stack_wake_bytes) {
		cpu->unsignalled_stack_bytes = 0;
		flags = BPF_RB_FORCE_WAKEUP;
	}
	return bpf_ringbuf_output(&stack_ring, record, size, flags);
}

#endif
