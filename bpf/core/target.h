/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which tasks the user has asked for. */
#ifndef WEFT_BPF_CORE_TARGET_H
#define WEFT_BPF_CORE_TARGET_H

#include "core/weft.h"

/* The scope that a task has by the recorder's options. */
__hidden enum scope target__classify(const struct task_struct *task);

/* The same for a new task of the one on this CPU, from which it may inherit more. */
__hidden enum scope target__classify_child(const struct cpu_state *cpu,
					   const struct task_struct *child);

/* Whether it is the cgroup of --cgroup, or lies below that. */
__hidden bool target__has_cgroup(const struct cgroup *cgroup);

#endif
