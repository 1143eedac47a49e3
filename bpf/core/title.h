/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The title that a process gives itself by writing over its arguments, as ps shows it. */
#ifndef WEFT_BPF_CORE_TITLE_H
#define WEFT_BPF_CORE_TITLE_H

#include "core/names.h"
#include "core/task.h"

/* No event tells of a new title. It mostly comes early in a life, and may change all the time. */
#define TITLE_EARLY_SWITCHES 32
#define TITLE_TICK_SHIFT     23 /* 8 ms */

/* Sends the title of the task at this address, if it is one, and is new. */
int title__offer(__u64 task, const union short_string *title, __u64 now);

int title__look_at_current(__u64 now);

static __always_inline bool may_have_title(const struct task_struct *task,
					   const struct task_info *info)
{
	return config.keep_args && info->scope == SCOPE_TARGET && task->pid == task->tgid &&
	       QUICK_READ(task, mm) && !BPF_CORE_READ_BITFIELD(task, in_execve);
}

/* The task is leaving this CPU. */
static __always_inline void title__at_switch(const struct task_struct *task, struct task_info *info,
					     __u64 now)
{
	const __u8 tick = now >> TITLE_TICK_SHIFT;

	if (tick == info->title_tick && info->switches > TITLE_EARLY_SWITCHES)
		return;
	info->title_tick = tick;
	if (may_have_title(task, info))
		title__look_at_current(now);
}

#endif
