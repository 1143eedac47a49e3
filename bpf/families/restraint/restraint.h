/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Waits that the kernel imposes, told from its own state. Most are found as the task leaves its
 * CPU. Tasks and other kernel objects are passed as addresses, so that the functions can be global
 * and the verifier goes through each once.
 */
#ifndef WEFT_BPF_FAMILIES_RESTRAINT_RESTRAINT_H
#define WEFT_BPF_FAMILIES_RESTRAINT_RESTRAINT_H

#include "core/task.h"
#include "core/trigger.h"

/* What a tracepoint has announced of a task's next sleep. */
enum awaited {
	AWAITED_NONE,
	AWAITED_MUTEX,
	AWAITED_RWSEM,
	AWAITED_WRITEBACK,
};

#define HAS_TASK_FIELD(field) bpf_core_field_exists(((struct task_struct *)0)->field)

/* restraint.bpf.c */

/* Sends an EV_RESTRAIN or EV_RELEASE, and minds the triggers. */
int restraint__begin(__u64 task, __u32 kind, __u32 by, __u64 now);
int restraint__end(__u64 task, __u32 number, __u64 now);

/* For a task that has gone to sleep. */
int restraint__look_at_sleeper(__u64 address, __u64 now);

/* The task's cgroup for a controller. */
#define task__css(task, controller)                                                     \
	(bpf_core_enum_value_exists(enum cgroup_subsys_id, controller) ?                \
		 css_at(task, bpf_core_enum_value(enum cgroup_subsys_id, controller)) : \
		 NULL)

static __always_inline const struct cgroup_subsys_state *css_at(const struct task_struct *task,
								__u64 index)
{
	const struct css_set *set = BPF_CORE_READ(task, cgroups);
	const struct cgroup_subsys_state *css;

	bpf_probe_read_kernel(&css, sizeof(void *),
			      (const char *)&set->subsys + index * sizeof(void *));
	return css;
}

/* How far up a hierarchy of cgroups a limit is looked for. */
#define CGROUP_LEVELS 16

/* Each of the other files answers for its own kinds. A cgroup that is not found is 0. */

int quota__look_at(__u64 task, __u64 now);
int quota__look_at_queue(__u64 task, __u64 now);
__u64 memory__tightest_cgroup(__u64 task);
int memory__look_at_corpse(__u64 address, __u64 now);
__u32 kernel_lock__awaited(__u64 address);
__u64 io_limit__cgroup(__u64 task);

/*
 * Since Linux 6.18 a task over its quota runs on until it would return to user mode, and is then
 * throttled by itself. Before, a whole queue was, with every task in it.
 */
static __always_inline bool is_throttled(const struct task_struct *task)
{
	if (HAS_TASK_FIELD(throttled))
		return BPF_CORE_READ_BITFIELD(task, throttled);
	return bpf_core_field_exists(task->se.cfs_rq->throttle_count) &&
	       task->se.cfs_rq->throttle_count && task->prio >= MAX_RT_PRIO;
}

static __always_inline bool may_sleep_restrained(const struct task_struct *task,
						 const struct task_info *info,
						 const struct ev_switch *change)
{
	return change->state != SCHED_SLEEP || change->flags & SWITCH_IOWAIT ||
	       info->awaited_kind || BPF_CORE_READ_BITFIELD(task, frozen);
}

/* now is later than the switch. info is NULL unless the task that leaves is recorded. */
static __always_inline void restraint__at_switch(const struct task_struct *prev,
						 const struct task_info *info,
						 const struct ev_switch *change, __u64 now)
{
	if (unlikely(is_throttled(prev))) {
		if (HAS_TASK_FIELD(throttled))
			quota__look_at(bpf_get_current_task(), now);
		else
			quota__look_at_queue(bpf_get_current_task(), now);
	}
	if (info && change->state != SCHED_RUNNABLE && change->state != SCHED_DEAD &&
	    unlikely(may_sleep_restrained(prev, info, change)))
		restraint__look_at_sleeper(bpf_get_current_task(), now);
}

static __always_inline void restraint__dump(__u64 task, __u64 now)
{
	if (BPF_CORE_READ((const struct task_struct *)task, __state) == TASK_RUNNING)
		quota__look_at(task, now);
	else
		restraint__look_at_sleeper(task, now);
}

/* The task is woken or runs, so whatever held it is over. A reader needs no event to know that. */
static __always_inline void restraint__time_end(struct task_info *info, __u64 now)
{
	const __u64 kind = opaque(info->restraint);

	if (!config.triggers.any_restraint || kind >= RESTRAINT_KINDS)
		return;
	trigger__check(config.triggers.restraint[kind], info->id, info->restrained_ns, now);
	info->restraint = RESTRAINT_NONE;
}

/* A read that a fault makes into anonymous memory is one from swap. */
static __always_inline void restraint__at_bio(struct cpu_state *cpu, const struct bio *bio)
{
	const struct page *page;
	__u64 flags;

	if (!cpu->in_fault || (bio->bi_opf & REQ_OP_MASK) != REQ_OP_READ)
		return;
	page = BPF_CORE_READ(bio, bi_io_vec, bv_page);
	/* They are its first word, under whatever type. */
	bpf_probe_read_kernel(&flags, sizeof(flags), page);
	if (flags >> bpf_core_enum_value(enum pageflags, PG_swapbacked) & 1)
		cpu->in_fault = IN_SWAP_FAULT;
}

#endif
