/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the passes of a snapshot share. */
#ifndef WEFT_BPF_CORE_SNAPSHOT_H
#define WEFT_BPF_CORE_SNAPSHOT_H

#include "core/task.h"

/* The first snapshot tells of the start, however long it takes. */
static __always_inline __u64 snapshot__time(void)
{
	return control.snapshot_done ? bpf_ktime_get_ns() : control.start_ns;
}

/* Whether the task's present wait is the one that it was in at the snapshot's time. */
static __always_inline bool snapshot__covers(const struct task_info *info)
{
	return control.snapshot_done || (!info->switches && !info->fresh);
}

#endif
