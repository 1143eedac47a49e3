/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A program on a syscall tracepoint sends every task on the machine down the kernel's slow path,
 * so a light recording has none. It reads the syscall from the registers when a task blocks. Of the
 * other calls it notes only what tells an idle thread from one that is held up.
 */
#ifndef WEFT_BPF_FAMILIES_LIGHT_GLIMPSE_H
#define WEFT_BPF_FAMILIES_LIGHT_GLIMPSE_H

#include "arch.h"
#include "core/task.h"

#define SOFTIRQ_NET_RX 3

/* For the task on this CPU. */
int glimpse__emit(struct cpu_state *cpu, __u32 kind, __u32 syscall, __u64 now);

static __always_inline bool counts_io(const struct task_struct *task)
{
	return bpf_core_field_exists(task->ioac.rchar);
}

/* The task has been made this CPU's. */
static __always_inline void glimpse__start_count(struct cpu_state *cpu,
						 const struct task_struct *task)
{
	cpu->last_glimpse = GLIMPSE_NONE;
	if (!counts_io(task) || cpu->scope != SCOPE_TARGET)
		return;
	cpu->reads = (struct io_count){ .before = task->ioac.rchar };
	cpu->writes = (struct io_count){ .before = task->ioac.wchar };
	cpu->counts_io = true;
}

/* Whether a socket's bytes are among those that the kernel counts depends on the syscall. */
static __always_inline bool has_more(const struct io_count *count, __u32 bytes)
{
	return bytes != count->before && bytes != count->before + count->of_sockets;
}

/* The counts do not say which came first, and a read is taken to. */
static __always_inline void glimpse__count_io(struct cpu_state *cpu, __u64 now)
{
	const struct task_struct *task = cpu__current(cpu);

	if (counts_io(task) && cpu->counts_io) {
		if (has_more(&cpu->reads, task->ioac.rchar))
			glimpse__emit(cpu, GLIMPSE_READ, SYSCALL_NONE, now);
		if (has_more(&cpu->writes, task->ioac.wchar))
			glimpse__emit(cpu, GLIMPSE_WROTE, SYSCALL_NONE, now);
	}
	glimpse__start_count(cpu, task);
}

static __always_inline void glimpse__at_switch(struct cpu_state *cpu, enum sched_state state,
					       __u64 now)
{
	if (!is_light() || cpu->scope != SCOPE_TARGET)
		return;
	glimpse__count_io(cpu, now);
	cpu->syscall = state == SCHED_RUNNABLE ? SYSCALL_NONE : cpu__syscall_in_progress(cpu);
	cpu->has_subject = 0;
}

static __always_inline bool has_signal_to_take(const struct task_struct *task)
{
	const struct signal_struct *shared = untrusted_task(task)->signal;

	return (task->pending.signal.sig[0] | shared->shared_pending.signal.sig[0]) &
	       ~task->blocked.sig[0];
}

/* Without the irq family, nothing else leads from a wakeup on loopback to the packet's sender. */
static __always_inline void glimpse__at_waking(struct cpu_state *cpu, enum context context,
					       __u16 number, __u64 now)
{
	if (is_light() && !records(FAMILY_IRQ) && context == CONTEXT_SOFTIRQ &&
	    number == SOFTIRQ_NET_RX && cpu->raised_receive)
		glimpse__emit(cpu, GLIMPSE_LOOPBACK, SYSCALL_NONE, now);
}

#endif
