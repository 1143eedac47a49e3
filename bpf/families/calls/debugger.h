/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Tells the recorder of each process that a debugger stops. user/record/calls/probe_guard.h says
 * why.
 */
#ifndef WEFT_BPF_FAMILIES_CALLS_DEBUGGER_H
#define WEFT_BPF_FAMILIES_CALLS_DEBUGGER_H

#include "core/task.h"

/* In the code of a stop at a syscall, of which strace causes floods. */
#define SYSCALL_STOP 0x80

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 << 10);
} debugger_stops SEC(".maps");

static __noinline void debugger__tell(const struct task_struct *task)
{
	__u32 pid = task__tid(BPF_CORE_READ(task, group_leader));

	bpf_ringbuf_output(&debugger_stops, &pid, sizeof(pid), 0);
}

static __always_inline void debugger__at_switch(const struct task_struct *prev, unsigned int state)
{
	if (config.traces_calls && unlikely(state & TASK_TRACED) &&
	    !(prev->exit_code & SYSCALL_STOP))
		debugger__tell(prev);
}

#endif
