/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which tasks the user has asked for. */
#ifndef WEFT_TARGET_H
#define WEFT_TARGET_H

#include "weft.h"

/* The scope that a task has by the recorder's options. */
__hidden enum scope target__classify(const struct task_struct *task);

/* The same for a new task of the one on this CPU, from which it may inherit more. */
__hidden enum scope target__classify_child(const struct cpu_state *cpu,
					   const struct task_struct *child);

#endif
