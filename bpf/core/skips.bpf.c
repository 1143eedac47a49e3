// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The kernel counts a program's skips by CPU, but gives the recorder only their sum. */
#include "core/skips.h"
#include "core/path.h"
#include "core/preempt.h"
#include "core/task.h"

struct watch_list watch_list;

struct skips_seen {
	__u64 misses[WATCHED_MAX];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct skips_seen);
} skips_seen SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, SKIP_RING_BYTES);
} skip_ring SEC(".maps");

struct look {
	struct skips_seen *seen;
	struct wire_skips *record;
	__u64 base;	   /* where seen is, as a number */
	__u64 least, most; /* of the skips of a program's copies so far */
	bool non_target;
};

static __always_inline __u64 read_misses(__u64 base, const struct watched *watched)
{
	__u64 misses;

	bpf_probe_read_kernel(&misses, sizeof(misses), (const void *)(base + watched->distance));
	return misses;
}

__noinline __u64 skips__count(__u32 slot)
{
	const struct skips_seen *seen = bpf_map_lookup_elem(&skips_seen, &(__u32){ 0 });
	const __u64 index = opaque(slot);

	if (!seen || index >= WATCHED_MAX)
		return 0;
	return read_misses(address_of(seen), &watch_list.programs[index]);
}

/*
 * Events are lost while all copies of their program are skipped. The counts then differ only by an
 * event that a switch has come in the middle of, and that is taken for lost too.
 */
static long count_skips(__u32 index, struct look *look)
{
	const __u64 slot = opaque(index);
	const struct watched *watched;
	__u64 misses, skipped, class;

	if (slot >= WATCHED_MAX)
		return 1;
	watched = &watch_list.programs[slot];
	misses = read_misses(look->base, watched);
	if (config.has_spares && watched->claims)
		misses = preempt__settle(slot, misses);
	skipped = misses - look->seen->misses[slot];
	look->seen->misses[slot] = misses;
	if (skipped < look->least)
		look->least = skipped;
	if (skipped > look->most)
		look->most = skipped;
	if (!watched->last_copy)
		return 0;

	class = opaque(watched->class);
	if (look->least && class < LOSS_CLASSES && !(look->non_target && watched->only_targets)) {
		look->record->counts[class] += look->most;
		look->record->classes |= 1 << class | watched->maps << LOSS_MAPPING;
	}
	look->least = -1ULL;
	look->most = 0;
	return 0;
}

/* Not inlined: giving a task a serial takes most of the stack. */
static __noinline void count_all(struct wire_skips *record, bool non_target)
{
	const __u32 zero = 0;
	struct skips_seen *seen = bpf_map_lookup_elem(&skips_seen, &zero);
	struct look look = { seen, record, address_of(seen), -1ULL, 0, non_target };

	if (seen)
		bpf_loop(watch_list.count, count_skips, &look, 0);
}

__hidden void skips__look(struct cpu_state *cpu)
{
	const bool one_task = cpu->looked && !cpu__is_stale(cpu);
	struct wire_skips *record = &cpu->skips;

	__builtin_memset(record, 0, sizeof(*record));
	count_all(record, one_task && cpu->scope == SCOPE_NON_TARGET);
	record->from_ns = cpu->looked_ns;
	record->until_ns = cpu->looked_ns = bpf_ktime_get_ns();
	record->cpu = bpf_get_smp_processor_id();
	cpu->looked = config.kernel.programs_preemptible;
	if (!record->classes || !control.start_ns || record->from_ns >= control.stop_ns)
		return;

	if (one_task)
		record->task = cpu__serial(cpu);
	if (one_task && record->classes & 1 << LOSS_MODE)
		cpu->syscall = task__syscall((const struct task_struct *)cpu->address, cpu->scope);
	if (record->classes & (1 << LOSS_LIFECYCLE | 1 << LOSS_MAPPING))
		__sync_fetch_and_add(&control.shared_losses, 1);
	if (!bpf_ringbuf_output(&skip_ring, record, sizeof(*record), BPF_RB_NO_WAKEUP))
		return;
	for (int class = 0; class < LOSS_CLASSES; class ++)
		__sync_fetch_and_add(&watch_list.unplaced[class], record->counts[class]);
}

/* The recorder runs this on each CPU, when it finds that the sum has changed. */
SEC("raw_tp")
int look_for_skips(void *ctx)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	__u64 flags;

	if (!cpu)
		return 0;
	if (config.has_spares)
		preempt__call_with(CALL_IRQ_SAVE, &flags);
	skips__look(cpu);
	if (config.has_spares)
		preempt__call_with(CALL_IRQ_RESTORE, &flags);
	return 0;
}

/* Two per-CPU allocations are as far apart on one CPU as on any other. */
SEC("raw_tp")
int BPF_PROG(watch_program, __u32 fd)
{
	const struct file *file = file_of(bpf_get_current_task_btf(), fd);
	const struct bpf_prog *program = BPF_CORE_READ(file, private_data);
	const struct bpf_array *array = (const struct bpf_array *)address_of(&skips_seen);
	const __u64 slot = opaque(watch_list.count);

	if (!program || slot >= WATCHED_MAX)
		return 1;
	watch_list.programs[slot].distance = (__u64)BPF_CORE_READ(program, stats) +
					     bpf_core_field_offset(struct bpf_prog_stats, misses) -
					     (__u64)BPF_CORE_READ(array, pptrs[0]);
	watch_list.count++;
	return 0;
}
