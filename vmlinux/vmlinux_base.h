/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The part of vmlinux.h that the others build on: lists, locks and cgroups. */
#ifndef WEFT_VMLINUX_BASE_H
#define WEFT_VMLINUX_BASE_H

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	__s64 counter;
} atomic_long_t;

struct list_head {
	struct list_head *next, *prev;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct mutex {
	struct list_head wait_list;
};

struct mutex___7_1 {
	struct mutex_waiter *first_waiter;
};

struct rw_semaphore {
	struct list_head wait_list;
};

struct rw_semaphore___7_1 {
	struct rwsem_waiter *first_waiter;
};

struct rt_mutex_base {
	struct task_struct *owner;
};

struct rt_mutex_waiter {
	struct rt_mutex_base *lock;
};

struct rwbase_rt {
	atomic_t readers;
	struct rt_mutex_base rtmutex;
};

struct rw_semaphore___rt {
	struct rwbase_rt rwbase;
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup_freezer_state {
	bool freeze;
};

struct cgroup {
	struct cgroup_subsys_state self;
	int level;
	struct kernfs_node *kn;
	struct cgroup_root *root;
	struct cgroup_freezer_state freezer;
	struct cgroup *ancestors[1]; /* the root first */
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

#endif
