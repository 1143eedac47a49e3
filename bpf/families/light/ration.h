/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Which waits of a light recording get a stack. Nothing says how long a wait will be when it
 * begins, so a CPU takes stacks at switches for as long as that stays cheap. A task that goes to
 * sleep without one is listed, and the recorder takes its stack if it is still there a while later.
 */
#ifndef WEFT_BPF_FAMILIES_LIGHT_RATION_H
#define WEFT_BPF_FAMILIES_LIGHT_RATION_H

#include "core/task.h"

/* A wait this long gets its waker's stack. A task that leaves its CPU more often is a busy one. */
#define QUIET_NS 1000000ULL

/*
 * Each stack puts its CPU in debt, which time pays off. A busy task's costs more and may not run up
 * as much, so that it cannot use up the share of the others. In the long run that gives a CPU 2,000
 * stacks a second, or 100 of busy tasks.
 */
#define QUIET_STACK_NS	  500000ULL
#define QUIET_DEBT_MAX_NS 1000000000ULL
#define BUSY_STACK_NS	  10000000ULL
#define BUSY_DEBT_MAX_NS  500000000ULL

extern struct sleeper sleepers[SLEEPERS];

static __always_inline bool ration__take(struct cpu_state *cpu, bool is_quiet, __u64 now)
{
	const __u64 paid_ns = cpu->stacks_paid_ns > now ? cpu->stacks_paid_ns : now;

	if (paid_ns - now > (is_quiet ? QUIET_DEBT_MAX_NS : BUSY_DEBT_MAX_NS))
		return false;
	cpu->stacks_paid_ns = paid_ns + (is_quiet ? QUIET_STACK_NS : BUSY_STACK_NS);
	return true;
}

static __always_inline struct sleeper *ration__sleeper(task_id_t id)
{
	return &sleepers[opaque(id) & (SLEEPERS - 1)];
}

static __always_inline void ration__list_sleeper(const struct cpu_state *cpu, __u64 now)
{
	struct sleeper *sleeper = ration__sleeper(cpu->task);

	if (unlikely(sleeper->task != cpu->task)) {
		sleeper->task = cpu->task;
		sleeper->tid = task__tid((const struct task_struct *)cpu->address);
		memory_barrier(); /* the recorder reads the tid once it has seen the time */
	}
	sleeper->since_ns = now;
}

/* Whether the task that leaves this CPU gets a stack now. */
static __always_inline bool ration__at_switch(struct cpu_state *cpu, enum sched_state state,
					      __u64 now)
{
	if (!config.rations_stacks || cpu->scope != SCOPE_TARGET ||
	    ration__take(cpu, now - cpu->syscall_ns >= QUIET_NS, now))
		return true;
	if (state != SCHED_RUNNABLE)
		ration__list_sleeper(cpu, now);
	return false;
}

/* The same for the one that wakes this task, which may be NULL. */
static __always_inline bool ration__at_waking(struct cpu_state *cpu, const struct task_info *woken,
					      __u64 now)
{
	return !config.rations_stacks ||
	       (cpu->scope == SCOPE_TARGET && woken && woken->scope == SCOPE_TARGET &&
		now - woken->syscall_ns >= QUIET_NS && ration__take(cpu, true, now));
}

static __always_inline void ration__strike_sleeper(task_id_t id)
{
	struct sleeper *sleeper = ration__sleeper(id);

	if (config.rations_stacks && sleeper->task == id)
		sleeper->since_ns = 0;
}

#endif
