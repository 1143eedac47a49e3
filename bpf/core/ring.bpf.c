// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/ring.h"
#include "arch.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct config config;
struct control control;

/* The recorder sets all the sizes. */
struct ring_map {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct ring_map);
} rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} lifecycle_ring SEC(".maps");

/* Inlined, since it ends the longest chains of calls, and Linux 6.1 counts 32 bytes for each. */
static __always_inline void count_loss(struct cpu_state *cpu, enum loss_class class, __u32 count,
				       __u64 from_ns)
{
	const __u64 index = opaque(class);
	struct loss_count *lost;

	if (!count || index >= LOSS_CLASSES)
		return;
	lost = &cpu->lost[index];
	if (lost->count == lost->reported || from_ns < lost->from_ns)
		lost->from_ns = from_ns;
	lost->until_ns = bpf_ktime_get_ns();
	memory_barrier(); /* the recorder reads the times once it has seen the count */
	__sync_fetch_and_add(&lost->count, count);
}

__noinline int ring__account(struct cpu_state *cpu, enum loss_class class, __u64 time, long err)
{
	if (!cpu)
		return 0;
	__sync_fetch_and_add(&cpu->attempted, 1);
	if (err)
		count_loss(cpu, class, 1, time);
	return 0;
}

/* Waking the drain costs an interrupt, so that happens only when there is plenty for it to do. */
static __always_inline long output(struct cpu_state *cpu, __u32 number, void *data, __u64 size)
{
	void *ring = bpf_map_lookup_elem(&rings, &number);
	__u64 flags = BPF_RB_NO_WAKEUP;

	if (!ring)
		return -1;
	cpu->unsignalled_bytes += size;
	if (cpu->unsignalled_bytes >= config.wake_bytes) {
		cpu->unsignalled_bytes = 0;
		flags = BPF_RB_FORCE_WAKEUP;
	}
	return bpf_ringbuf_output(ring, data, size, flags);
}

__hidden void ring__send(struct cpu_state *cpu, struct wire_header *record, __u64 size,
			 enum loss_class class)
{
	if (record->time >= control.stop_ns)
		return;
	if (cpu->unstaged)
		cpu->unstaged--;
	ring__account(cpu, class, record->time,
		      output(cpu, bpf_get_smp_processor_id(), record, size));
}

__noinline int ring__flush(struct cpu_state *cpu, __u32 number)
{
	const __u64 size = opaque(cpu ? cpu->staged_bytes : 0);

	if (!cpu || size > sizeof(cpu->stage) || opaque(size) == 0)
		return 0;
	__sync_fetch_and_add(&cpu->attempted, cpu->staged[LOSS_SCHED] + cpu->staged[LOSS_MODE]);
	if (output(cpu, number, cpu->stage, size)) {
		count_loss(cpu, LOSS_SCHED, cpu->staged[LOSS_SCHED], cpu->staged_since_ns);
		count_loss(cpu, LOSS_MODE, cpu->staged[LOSS_MODE], cpu->staged_since_ns);
	}
	cpu->staged[LOSS_SCHED] = 0;
	cpu->staged[LOSS_MODE] = 0;
	cpu->staged_bytes = 0;
	return 0;
}

__hidden long ring__send_shared(struct wire_origin *origin, __u64 size, __u64 wakeup)
{
	long err;

	if (bpf_ringbuf_query(&lifecycle_ring, BPF_RB_AVAIL_DATA) >= config.lifecycle_wake_bytes)
		wakeup = BPF_RB_FORCE_WAKEUP;
	origin->cpu = bpf_get_smp_processor_id();
	err = bpf_ringbuf_output(&lifecycle_ring, origin, size, wakeup);
	if (err)
		__sync_fetch_and_add(&control.shared_losses, 1);
	return err;
}

__hidden void ring__send_shared_event(struct wire_origin *origin, __u64 size, enum loss_class class)
{
	const struct wire_header *record = (const struct wire_header *)(origin + 1);
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	if (cpu && record->time < control.stop_ns)
		ring__account(cpu, class, record->time,
			      ring__send_shared(origin, size, BPF_RB_NO_WAKEUP));
}

/*
 * The end of the fetch's own interrupt, the two of the one that wakes the drain, and one to spare.
 */
#define FETCH_RECORDS 4

/*
 * The recorder runs this on a CPU whose stage has gone stale, or anywhere for one that is offline.
 * The interrupt that brings it makes records too; were they staged, the CPU would never get rest.
 */
SEC("raw_tp")
int BPF_PROG(flush_stage, __u32 number)
{
	struct cpu_state *cpu = cpu_state(number);

	if (!cpu || cpu->busy)
		return 0;
	cpu->busy = 1;
	barrier(); /* as in ring__stage() */
	ring__flush(cpu, number);
	cpu->unstaged = FETCH_RECORDS;
	barrier();
	cpu->busy = 0;
	return 0;
}
