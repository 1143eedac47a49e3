/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How records reach the recorder. Whatever cannot is counted. */
#ifndef WEFT_BPF_CORE_RING_H
#define WEFT_BPF_CORE_RING_H

#include "core/weft.h"

#define RECORD(payload_type)                 \
	struct {                             \
		struct wire_header header;   \
		struct payload_type payload; \
	}

#define LIFECYCLE_RECORD(payload_type, text_size) \
	struct {                                  \
		struct wire_origin origin;        \
		struct wire_header header;        \
		struct payload_type payload;      \
		char text[text_size];             \
	}

#define record__init(record, type_, task_, now)                                               \
	do {                                                                                  \
		__builtin_memset(record, 0, sizeof(*(record)));                               \
		(record)->header.time = (now);                                                \
		(record)->header.task = (task_);                                              \
		(record)->header.size = sizeof((record)->header) + sizeof((record)->payload); \
		(record)->header.type = (type_);                                              \
	} while (0)

/* Counts an event of this time that was put in a ring, with this result. */
int ring__account(struct cpu_state *cpu, enum loss_class class, __u64 time, long err);

/* Counts one that could not even be made. */
static __always_inline void ring__drop(struct cpu_state *cpu, enum loss_class class)
{
	ring__account(cpu, class, bpf_ktime_get_ns(), -1);
}

/* Sends one record of this CPU past the stage. */
__hidden void ring__send(struct cpu_state *cpu, struct wire_header *record, __u64 size,
			 enum loss_class class);

/* The caller has marked the stage busy. */
int ring__flush(struct cpu_state *cpu, __u32 number);

/* Sends a record, which follows the origin in memory, through the lifecycle ring. 0 if it went. */
__hidden long ring__send_shared(struct wire_origin *origin, __u64 size, __u64 wakeup);

/* The same for an event, which is counted. */
__hidden void ring__send_shared_event(struct wire_origin *origin, __u64 size,
				      enum loss_class class);

static __always_inline void ring__send_lifecycle(struct wire_origin *origin, __u64 size)
{
	ring__send_shared_event(origin, size, LOSS_LIFECYCLE);
}

/*
 * A slot in a ring costs a lock and two barriers, so a CPU's records share one. A program that
 * interrupts another in the middle of this takes a slot of its own.
 *
 * Only this CPU writes to its stage, and it sees its own stores in order, so the two barriers are
 * for the compiler alone. The first keeps the flag ahead of the first look at the stage, and the
 * second keeps the last store to the stage ahead of the flag's end. An interrupt thus finds the
 * flag set, or the stage whole.
 */
static __always_inline void ring__stage(struct cpu_state *cpu, struct wire_header *record,
					__u32 size, enum loss_class class)
{
	__u64 used;

	if (unlikely(record->time >= control.stop_ns))
		return;
	if (unlikely(cpu->busy | cpu->unstaged)) {
		ring__send(cpu, record, size, class);
		return;
	}

	cpu->busy = 1;
	barrier();
	used = cpu->staged_bytes & (STAGE_SIZE - 1);
	if (!used)
		cpu->staged_since_ns = record->time;
	__builtin_memcpy(__builtin_assume_aligned(cpu->stage + used, 8), record, size);
	cpu->staged[class]++;
	cpu->staged_bytes = used + size;
	if (unlikely(used + size >= STAGE_SIZE))
		ring__flush(cpu, bpf_get_smp_processor_id());
	barrier();
	cpu->busy = 0;
}

#define ring__emit(cpu, record, class)                                                      \
	do {                                                                                \
		_Static_assert(sizeof(*(record)) <= STAGE_RECORD_MAX, "too long to stage"); \
		_Static_assert((class) < STAGED_CLASSES, "send this class past the stage"); \
		ring__stage(cpu, &(record)->header, sizeof(*(record)), class);              \
	} while (0)

#endif
