/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds out on which CPU, when and for whom the kernel has skipped a program. */
#ifndef WEFT_BPF_CORE_SKIPS_H
#define WEFT_BPF_CORE_SKIPS_H

#include "core/weft.h"

/* Reports what has been skipped on this CPU since the last look. Interrupts are off. */
__hidden void skips__look(struct cpu_state *cpu);

/* How often this CPU has skipped the program in that slot of the watch list. */
__u64 skips__count(__u32 slot);

/*
 * A task cannot leave the CPU on which it was preempted in a program. While the CPU has such a
 * task, a look at each switch tells whose events were skipped. The caller's own program counts as
 * one. Claims need these looks from the moment of attaching, before recording starts.
 */
static __always_inline void skips__before_switch(const struct task_struct *prev)
{
	struct cpu_state *cpu;

	if (!config.kernel.programs_preemptible)
		return;
	cpu = cpu_state(bpf_get_smp_processor_id());
	if (!cpu)
		return;
	if (bpf_core_field_exists(prev->se.cfs_rq) &&
	    unlikely(prev->migration_disabled > 1 || prev->se.cfs_rq->rq->nr_pinned > 1))
		skips__look(cpu);
	else
		cpu->looked = 0;
}

/* What is skipped from here on is the next task's. */
static __always_inline void skips__after_switch(struct cpu_state *cpu)
{
	if (config.kernel.programs_preemptible && unlikely(cpu->looked))
		cpu->looked_ns = bpf_ktime_get_ns();
}

#endif
