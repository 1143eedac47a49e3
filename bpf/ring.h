/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How records reach the recorder. Whatever cannot is counted. */
#ifndef WEFT_RING_H
#define WEFT_RING_H

#include "weft.h"

#define RECORD(payload_type)                 \
	struct {                             \
		struct wire_header header;   \
		struct payload_type payload; \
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
__hidden void ring__account(struct cpu_state *cpu, enum loss_class class, __u64 time, long err);

/* Counts one that could not even be made. */
static __always_inline void ring__drop(struct cpu_state *cpu, enum loss_class class)
{
	ring__account(cpu, class, bpf_ktime_get_ns(), -1);
}

/* Sends one record of this CPU past the stage. */
__hidden void ring__send(struct cpu_state *cpu, struct wire_header *record, __u32 size,
			 enum loss_class class);

/* The caller has marked the stage busy. */
__hidden void ring__flush(struct cpu_state *cpu, __u32 number);

/* Sends a record, which follows the origin in memory, through the lifecycle ring. 0 if it went. */
__hidden long ring__send_shared(struct wire_origin *origin, __u32 size, __u64 wakeup);

/* The same for an event, which is counted. */
__hidden void ring__send_shared_event(struct wire_origin *origin, __u32 size,
				      enum loss_class class);

static __always_inline void ring__send_lifecycle(struct wire_origin *origin, __u32 size)
{
	ring__send_shared_event(origin, size, LOSS_LIFECYCLE);
}

/*
 * A slot in a ring costs a lock and two barriers, so a CPU's records share one. This gives a record
 * its place in the stage, or NULL for a program that has interrupted another in the middle of that.
 */
static __always_inline void *stage__open(struct cpu_state *cpu, __u64 now)
{
	__u64 used;

	if (unlikely(cpu->busy | cpu->unstaged))
		return NULL;
	cpu->busy = 1;
	barrier();
	used = cpu->staged_bytes & (STAGE_SIZE - 1);
	if (unlikely(!used))
		cpu->staged_since_ns = now;
	return __builtin_assume_aligned(cpu->stage + used, 8);
}

static __always_inline void stage__close(struct cpu_state *cpu, __u32 size, enum loss_class class)
{
	cpu->staged[class]++;
	cpu->staged_bytes += size;
	if (unlikely(cpu->staged_bytes >= STAGE_SIZE))
		ring__flush(cpu, bpf_get_smp_processor_id());
	barrier();
	cpu->busy = 0;
}

/*
 * Only the rare path takes an address, and that of a copy. So the record never exists on the stack,
 * where reading whole words back from narrow stores would stall the processor.
 */
#define ring__emit(cpu, record, class)                                                      \
	do {                                                                                \
		_Static_assert(sizeof(*(record)) <= STAGE_RECORD_MAX, "too long to stage"); \
		__typeof__(*(record)) *place, copy;                                         \
                                                                                            \
		if (unlikely((record)->header.time >= control.stop_ns))                     \
			break;                                                              \
		place = stage__open(cpu, (record)->header.time);                            \
		if (place) {                                                                \
			*place = *(record);                                                 \
			stage__close(cpu, sizeof(*place), class);                           \
			break;                                                              \
		}                                                                           \
		copy = *(record);                                                           \
		ring__send(cpu, &copy.header, sizeof(copy), class);                         \
	} while (0)

#endif
