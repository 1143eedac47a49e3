/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Waits that the kernel imposes. Part of wire.h. */
#ifndef WEFT_BPF_FAMILIES_RESTRAINT_EVENTS_H
#define WEFT_BPF_FAMILIES_RESTRAINT_EVENTS_H

#include <linux/types.h>

/* Why the kernel holds a task back. */
enum restraint_kind {
	RESTRAINT_NONE = 0,

	/* The task makes room itself, on a CPU or off, until its release. */
	RESTRAINT_DIRECT_RECLAIM = 1,
	RESTRAINT_CGROUP_RECLAIM = 2,
	RESTRAINT_COMPACTION = 3,

	/* It is runnable, until its release or until it runs. */
	RESTRAINT_QUOTA = 4,

	/* It sleeps, until it is woken. */
	RESTRAINT_SWAP_IN = 5,
	RESTRAINT_REFAULT = 6,	      /* for a page of a file that was evicted while in use */
	RESTRAINT_MEMORY_PENALTY = 7, /* for being over memory.high */
	RESTRAINT_KERNEL_LOCK = 8,
	RESTRAINT_IO_LIMIT = 9,
	RESTRAINT_DIRTY_PAGES = 10,
	RESTRAINT_FROZEN = 11,

	RESTRAINT_STEAL = 12, /* told only in hindsight */
	RESTRAINT_KINDS,
};

#define RESTRAINT_IS_RECLAIM(kind) \
	((kind) >= RESTRAINT_DIRECT_RECLAIM && (kind) <= RESTRAINT_COMPACTION)

/* EV_RESTRAIN and EV_RELEASE. The header's task need not be on a CPU. */
struct ev_restraint {
	__u32 by;  /* the cgroup or lock: a number among the capture's names of files, or 0 */
	__u8 kind; /* enum restraint_kind */
};

/* Since the last tick, the hypervisor has kept the CPU from the task for this long. */
struct ev_steal {
	__u64 span_ns;
};

/* The OOM killer chose the task's process, and the task is about to leave its CPU for good. */
struct ev_oom_kill {
	__u32 cgroup; /* its memory cgroup, numbered as in a restraint */
};

#endif
