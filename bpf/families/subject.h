/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a syscall is about. It is looked up when the call blocks, so other calls pay nothing. */
#ifndef WEFT_BPF_FAMILIES_SUBJECT_H
#define WEFT_BPF_FAMILIES_SUBJECT_H

#include "core/path.h"

/* For a snapshot. Returns false if the syscall has no subject. */
__hidden bool subject__find(struct task_struct *task, __u16 syscall, struct ev_subject *subject);

int subject__look(struct cpu_state *cpu, __u64 now);

static __always_inline enum subject_kind subject__kind(__u16 syscall)
{
	return syscall_traits(syscall) & SUBJECT_MASK;
}

/* For the task that is leaving this CPU to wait. */
static __always_inline void subject__emit(struct cpu_state *cpu, __u64 now)
{
	if (!cpu->has_subject && subject__kind(cpu->syscall) != SUBJECT_NONE)
		subject__look(cpu, now);
}

#endif
