/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How a uprobe's program, which can be preempted, uses its CPU's stage. */
#ifndef WEFT_BPF_FAMILIES_CALLS_STAGE_H
#define WEFT_BPF_FAMILIES_CALLS_STAGE_H

#include "core/ring.h"

/*
 * The stage's own flag keeps out programs that run to their end before ours goes on. Two of these
 * can take turns, so they need a real lock; whoever finds it taken goes past the stage.
 */
static __always_inline void stage_from_uprobe(struct cpu_state *cpu, struct wire_header *record,
					      __u32 size)
{
	if (__sync_lock_test_and_set(&cpu->probing, 1)) {
		ring__send(cpu, record, size, LOSS_MODE);
		return;
	}
	ring__stage(cpu, record, size, LOSS_MODE);
	barrier(); /* whoever takes the lock next must find the record staged */
	cpu->probing = 0;
}

#define emit_from_uprobe(cpu, record)                                                       \
	do {                                                                                \
		_Static_assert(sizeof(*(record)) <= STAGE_RECORD_MAX, "too long to stage"); \
		stage_from_uprobe(cpu, &(record)->header, sizeof(*(record)));               \
	} while (0)

#endif
