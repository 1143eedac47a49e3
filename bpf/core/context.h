/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Whether this CPU is in an interrupt, by the kernel's own count. Tracepoints tell which interrupt
 * it is, but some have none: Hyper-V's timer, Xen's upcalls, KVM's posted wakeups.
 */
#ifndef WEFT_BPF_CORE_CONTEXT_H
#define WEFT_BPF_CORE_CONTEXT_H

#include "arch.h"

/* Tasks of PREEMPT_RT serve softirqs, and can be switched out meanwhile. */
static __always_inline bool is_realtime(void)
{
	return bpf_core_field_exists(((struct task_struct *)0)->softirq_disable_cnt);
}

/*
 * A per-CPU variable has no address that a program may ask for on every kernel. But the distance
 * between two is the same on all CPUs, and a task leads to its CPU's run queue.
 */
static __always_inline void context__locate(struct cpu_state *cpu, const struct task_struct *task)
{
	if (config.kernel.preempt_count_from_rq && bpf_core_field_exists(task->se.cfs_rq) &&
	    !cpu->preempt_count_at)
		cpu->preempt_count_at = (__u64)BPF_CORE_READ(task, se.cfs_rq, rq) +
					config.kernel.preempt_count_from_rq;
}

/* As bpf_get_current_task(), but a load costs less than a call. 0 if the CPU has yet to be located. */
static __always_inline __u64 context__current(const struct cpu_state *cpu)
{
	if (!config.kernel.has_cast || !config.kernel.current_from_count)
		return bpf_get_current_task();
	return kernel_word(cpu->preempt_count_at + config.kernel.current_from_count);
}

/* CONTEXT_VECTOR stands for any hard interrupt, and CONTEXT_TASK also for not knowing. */
static __always_inline enum context context__by_count(const struct cpu_state *cpu)
{
	__u32 count = preempt_count(cpu);

	if (count & config.kernel.hardirq_mask)
		return CONTEXT_VECTOR;
	if (is_realtime())
		count = bpf_get_current_task_btf()->softirq_disable_cnt;
	return count & SOFTIRQ_OFFSET ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

static __always_inline bool in_task(const struct cpu_state *cpu)
{
	return cpu->irq_context == CONTEXT_TASK && !cpu->softirq &&
	       context__by_count(cpu) == CONTEXT_TASK;
}

#endif
