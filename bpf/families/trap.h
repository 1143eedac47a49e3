/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef WEFT_BPF_FAMILIES_TRAP_H
#define WEFT_BPF_FAMILIES_TRAP_H

#include "core/weft.h"

/* Ends the page fault that the target on this CPU is in. */
__hidden void trap__leave_fault(struct cpu_state *cpu, enum fault_kind kind);

#endif
