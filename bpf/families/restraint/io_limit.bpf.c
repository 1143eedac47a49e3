// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Waits for I/O that are no disk's doing: a cgroup's limit, and too many dirty pages. */
#include "core/preempt.h"
#include "families/restraint/restraint.h"

#define DISKS_MAX 16 /* that one cgroup has used */

static __always_inline bool has_io_limits(void)
{
	return bpf_core_field_exists(((struct request_queue *)0)->td);
}

static __always_inline bool holds_bios(const struct throtl_grp *group)
{
	const struct throtl_service_queue *queue = &group->service_queue;
	const struct throtl_service_queue___6_16 *split = (const void *)queue;

	if (bpf_core_field_exists(queue->nr_queued))
		return BPF_CORE_READ(queue, nr_queued[0]) | BPF_CORE_READ(queue, nr_queued[1]);
	return BPF_CORE_READ(split, nr_queued_bps[0]) | BPF_CORE_READ(split, nr_queued_bps[1]) |
	       BPF_CORE_READ(split, nr_queued_iops[0]) | BPF_CORE_READ(split, nr_queued_iops[1]);
}

/* A cgroup has data for each policy of a disk. That of the throttle points back to the disk's. */
__noinline int is_limiting(__u64 address, __u64 throttle)
{
	const struct blkcg_gq *share = (const struct blkcg_gq *)address;

	for (__u32 policy = 0; has_io_limits() && policy < BLKCG_MAX_POLS; policy++) {
		const struct throtl_grp *group;

		bpf_probe_read_kernel(&group, sizeof(void *),
				      (const char *)&share->pd + policy * sizeof(void *));
		if (group && (__u64)BPF_CORE_READ(group, td) == throttle)
			return holds_bios(group);
	}
	return false;
}

__noinline __u64 limiting_cgroup(__u64 address)
{
	const struct blkcg_gq *share = (const struct blkcg_gq *)address;
	const struct throtl_data *throttle = has_io_limits() ? BPF_CORE_READ(share, q, td) : NULL;

	if (!throttle ||
	    !(BPF_CORE_READ(throttle, nr_queued[0]) | BPF_CORE_READ(throttle, nr_queued[1])))
		return 0;
	for (int level = 0; share && level < CGROUP_LEVELS; level++) {
		if (is_limiting((__u64)share, (__u64)throttle))
			return (__u64)BPF_CORE_READ(share, blkcg, css.cgroup);
		share = BPF_CORE_READ(share, parent);
	}
	return 0;
}

/* The task's cgroup or one above, if its limit is holding bios back on any disk. */
__noinline __u64 io_limit__cgroup(__u64 task)
{
	const struct blkcg *group =
		(const struct blkcg *)task__css((const struct task_struct *)task, io_cgrp_id);
	const struct hlist_node *node;

	if (!has_io_limits() || !BPF_CORE_READ(group, css.parent))
		return 0;
	node = BPF_CORE_READ(group, blkg_list.first);
	for (int disk = 0; node && disk < DISKS_MAX; disk++) {
		const __u64 cgroup =
			limiting_cgroup((__u64)container_of(node, struct blkcg_gq, blkcg_node));

		if (cgroup)
			return cgroup;
		node = BPF_CORE_READ(node, next);
	}
	return 0;
}

/* The task sleeps right after this, if it is given a pause. */
PREEMPTIBLE_PROG(balance_dirty_pages, on_dirty_pause, struct bdi_writeback *writeback)
{
	struct task_info *info = task__lookup(bpf_get_current_task_btf());
	long pause;

	bpf_probe_read_kernel(&pause, sizeof(pause),
			      (const void *)(address_of(ctx) +
					     config.kernel.dirty_pause_argument * sizeof(*ctx)));
	if (!task__is_recorded(info) || pause <= 0)
		return 0;
	info->awaited = bpf_core_field_exists(writeback->memcg_css) ?
				(__u64)BPF_CORE_READ(writeback, memcg_css, cgroup) :
				0;
	info->awaited_kind = AWAITED_WRITEBACK;
	return 0;
}
