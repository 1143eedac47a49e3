/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The part of vmlinux.h that is about the limits of cgroups. */
#ifndef WEFT_VMLINUX_LIMITS_H
#define WEFT_VMLINUX_LIMITS_H

struct hrtimer {
	void *base;
};

struct cfs_bandwidth {
	struct hrtimer period_timer;
	struct hrtimer slack_timer;
};

struct task_group {
	struct cgroup_subsys_state css;
	struct cfs_bandwidth cfs_bandwidth;
};

struct page_counter {
	atomic_long_t usage;
	unsigned long high;
	unsigned long max;
};

struct mem_cgroup {
	struct cgroup_subsys_state css;
	struct page_counter memory;
};

struct bdi_writeback {
	struct cgroup_subsys_state *memcg_css;
};

struct throtl_service_queue {
	unsigned int nr_queued[2];
};

struct throtl_service_queue___6_16 {
	unsigned int nr_queued_bps[2];
	unsigned int nr_queued_iops[2];
};

struct throtl_data {
	unsigned int nr_queued[2];
};

struct throtl_grp {
	struct throtl_data *td;
	struct throtl_service_queue service_queue;
};

#endif
