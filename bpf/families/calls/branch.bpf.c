// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The processor's record of its last branches. The recorder decodes it. */
#include "core/ring.h"
#include "core/task.h"

struct branch_batch {
	struct wire_header header;
	struct wire_branch branches[WIRE_BRANCHES_MAX];
};

/* Too big for a program's stack. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct branch_batch);
} branch_scratch SEC(".maps");

/* This is an NMI, and may have come in the middle of a switch: it must not prime the CPU. */
SEC("perf_event")
int on_branch_sample(void *ctx)
{
	struct branch_batch *batch = bpf_map_lookup_elem(&branch_scratch, &(__u32){ 0 });
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	__u64 size;

	if (!batch || !cpu || cpu__is_stale(cpu) || cpu->scope != SCOPE_TARGET)
		return 0;
	size = opaque(bpf_read_branch_records(ctx, batch->branches, sizeof(batch->branches), 0));
	if (size > sizeof(batch->branches))
		return 0;
	size += sizeof(batch->header);
	batch->header = (struct wire_header){ bpf_ktime_get_ns(), cpu->task, size, WIRE_BRANCHES };
	ring__send(cpu, &batch->header, size, LOSS_MODE);
	return 0;
}
