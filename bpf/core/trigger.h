/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Triggers: conditions that have the flight recorder save its window. */
#ifndef WEFT_BPF_CORE_TRIGGER_H
#define WEFT_BPF_CORE_TRIGGER_H

#include "core/weft.h"

int trigger__fire(__u32 triggers, task_id_t task, __u64 since_ns, __u64 now);

/*
 * Something that the task began at since_ns has ended. Bit n of triggers has trigger n look at how
 * long it took. What began before the recording has a since_ns of 0.
 */
static __always_inline void trigger__check(__u32 triggers, task_id_t task, __u64 since_ns,
					   __u64 now)
{
	if (triggers && since_ns && now >= since_ns + config.triggers.least_ns)
		trigger__fire(triggers, task, since_ns, now);
}

static __always_inline __u32 syscall_triggers(__u16 syscall)
{
	const __u64 number = opaque(SYSCALL_NR(syscall));

	if (!config.triggers.any_syscall || number >= SYSCALLS_MAX)
		return 0;
	return config.triggers.syscall[opaque(SYSCALL_ABI(syscall)) & ABI_32][number];
}

#endif
