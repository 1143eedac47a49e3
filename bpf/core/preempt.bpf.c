// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Has exactly one of a program's copies handle each event, or counts the event as lost.
 *
 * The first copy that runs claims the event, and the claim stands until the event is past the last
 * copy. That one either runs, or is skipped, which the kernel counts. So each skip of a last copy
 * ends a claim, or else it ends an event that no copy has handled. Skips are settled in that way
 * before each claim and at each switch, so they are always those of whoever is on the CPU.
 */
#include "core/preempt.h"
#include "core/skips.h"

struct claim {
	__u32 slot; /* of the program, in the watch list */
	__u16 copy; /* the last that has run */
	__u16 stands;
};

/* These go with the task, which may be preempted and moved between two copies. */
struct task_claims {
	struct claim of_task;
	struct claim of_softirq; /* on PREEMPT_RT */
};

struct cpu_claims {
	struct claim of_softirq, of_hardirq;
	struct tally {
		__u64 settled; /* of the last copy's skips */
		__u64 lost;
	} programs[WATCHED_MAX];
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_claims);
} task_claims SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_claims);
} cpu_claims SEC(".maps");

static __always_inline void end_claim(struct claim *claim, __u32 slot, struct tally *tally,
				      __u64 skips)
{
	if (tally->settled != skips && claim->stands && claim->slot == slot) {
		claim->stands = false;
		tally->settled++;
	}
}

__noinline __u64 preempt__settle(__u32 slot, __u64 skips)
{
	struct cpu_claims *here = bpf_map_lookup_elem(&cpu_claims, &(__u32){ 0 });
	const __u64 index = opaque(slot);
	struct task_claims *own;
	struct tally *tally;

	if (!config.has_spares || !here || index >= WATCHED_MAX)
		return 0;
	tally = &here->programs[index];
	if (skips <= tally->settled)
		return tally->lost;

	/* An interrupt's event ends before the one that it has interrupted. */
	end_claim(&here->of_hardirq, slot, tally, skips);
	end_claim(&here->of_softirq, slot, tally, skips);
	own = bpf_task_storage_get(&task_claims, bpf_get_current_task_btf(), NULL, 0);
	if (own) {
		end_claim(&own->of_softirq, slot, tally, skips);
		end_claim(&own->of_task, slot, tally, skips);
	}
	tally->lost += skips - tally->settled;
	tally->settled = skips;
	return tally->lost;
}

static __always_inline struct claim *claim_of(struct task_struct *task, enum context context)
{
	struct task_claims *own;
	struct cpu_claims *here;

	if (context == CONTEXT_TASK || (context == CONTEXT_SOFTIRQ && is_realtime())) {
		own = bpf_task_storage_get(&task_claims, task, NULL,
					   BPF_LOCAL_STORAGE_GET_F_CREATE);
		if (!own)
			return NULL;
		return context == CONTEXT_TASK ? &own->of_task : &own->of_softirq;
	}
	here = bpf_map_lookup_elem(&cpu_claims, &(__u32){ 0 });
	if (!here)
		return NULL;
	return context == CONTEXT_SOFTIRQ ? &here->of_softirq : &here->of_hardirq;
}

__noinline int preempt__claim(__u32 cookie)
{
	const __u32 slot = cookie / COPIES, copy = cookie % COPIES;
	const bool is_last = copy == COPIES - 1;
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	enum context context;
	struct claim *claim;
	bool handled;

	if (!config.has_spares || !cpu)
		return is_last;
	context__locate(cpu, task);
	context = context__by_count(cpu);
	claim = claim_of(task, context);
	/* With no place to say so, none but the last can know that no other will handle it. */
	if (!claim)
		return is_last;

	/* A task is skipped only where another has been preempted. */
	if (cpu->looked || context != CONTEXT_TASK) {
		if (claim->stands && claim->slot != slot)
			preempt__settle(claim->slot, skips__count(claim->slot));
		preempt__settle(slot, skips__count(slot));
	}
	/* While the copies are being attached, a claim meets no last one. */
	handled = claim->stands && claim->slot == slot && claim->copy < copy;
	*claim = (struct claim){ slot, copy, !is_last };
	return !handled;
}
