/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which tasks are recorded, their serials, and the task on each CPU. */
#ifndef WEFT_BPF_CORE_TASK_H
#define WEFT_BPF_CORE_TASK_H

#include "core/context.h"
#include "core/registers.h"
#include "core/ring.h"
#include "core/target.h"

/* A new task leaves its parent's syscall without having entered it. */
#define SYSCALL_NEWBORN 0xfffe
/* For task__adopt(): see from the task's registers. */
#define SYSCALL_UNSURE 0xfffd

/* It is made on the stack, at the end of the longest chain of calls, so it must stay small. */
struct task_info {
	__u64 stack_top;   /* where its sp was at its birth, if it was given a stack; or 0 */
	__u64 syscall_ns;  /* see times_syscalls() */
	__u64 runnable_ns; /* these four only for triggers */
	__u64 blocked_ns;
	__u64 restrained_ns;
	__u64 reclaiming_ns;
	__u64 awaited; /* the lock or cgroup that its next sleep may be for */
	task_id_t id;
	__u32 queued_on; /* the CPU whose count of waiting targets has it, or CPU_NONE */
	__u16 switches;
	__u16 syscall; /* while it is on a CPU, that CPU's state has its modes */
	__u16 title_hash;
	__u8 title_tick; /* when it was last looked at */
	__u8 in_fault;
	__u8 has_subject;
	__u8 softirq; /* on PREEMPT_RT, it can be switched out in one */
	__u8 scope;
	__u8 fresh : 1;	 /* was born, or has had an exec, since the start */
	__u8 unborn : 1; /* got its serial while its maker was still forking it */
	__u8 exited : 1;
	__u8 dumped;	   /* a byte of its own, since any CPU may set it */
	__u8 awaited_kind; /* enum awaited */
	__u8 restraint;	   /* enum restraint_kind, of restrained_ns */
	__u8 reclaiming;   /* likewise */
};

/*
 * Keyed by the address of the task_struct. Task storage would be simpler, but it allocates, and it
 * fails without a word when one program interrupts another's use of it.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u64);
	__type(value, struct task_info);
} tasks __weak SEC(".maps");

/* Describes a task. The text is its name. */
typedef LIFECYCLE_RECORD(ev_task, COMM_SIZE) task_record_t;

/* Gives the task a serial, and tells nobody. Returns NULL if it has one, or there is no room. */
__hidden struct task_info *task__add(const struct task_struct *task, enum scope scope,
				     __u16 syscall);

/* Adds the task at this address and announces it with a state dump, unless it has a serial. */
int task__announce(__u64 address, enum scope scope, __u32 syscall);

__hidden void task__describe(const struct task_struct *task, const struct task_info *info,
			     task_record_t *record);
__hidden void task__dump(const struct task_struct *task, struct task_info *info, __u64 now);
__hidden void task__dump_again(const struct task_struct *task, const struct task_info *known,
			       __u64 now);

__hidden void task__dump_idle(__u32 cpu, __u64 now);

/* The syscall that a task of this scope is in, by its registers. */
__hidden __u16 task__syscall(const struct task_struct *task, enum scope scope);

/* Makes a target of a task that has a serial already. */
__hidden void task__promote(const struct task_struct *task, struct task_info *info);

/* A thread's id as the recorder's pid namespace sees it (or 0), and as its own does. */
__hidden __u32 task__tid(const struct task_struct *task);
__hidden __u32 task__ns_tid(const struct task_struct *task);

/* Learns who is on this CPU. Returns false until recording starts. */
int cpu__prime(struct cpu_state *cpu, __u32 syscall);

static __always_inline struct task_info *task__lookup(const struct task_struct *task)
{
	return bpf_map_lookup_elem(&tasks, &task);
}

/* Gives a task a serial, and tells of it. Returns NULL if there is no room. */
static __always_inline struct task_info *task__adopt(const struct task_struct *task,
						     enum scope scope, __u16 syscall)
{
	task__announce(address_of(task), scope, syscall);
	return task__lookup(task);
}

/*
 * Returns NULL for a non-target that has no serial. The snapshot takes a while, so a task that it
 * has yet to reach is adopted by its first event, in the state that it has had since the start.
 */
static __always_inline struct task_info *task__find(const struct task_struct *task, __u16 syscall)
{
	struct task_info *info = task__lookup(task);
	enum scope scope;

	if (info || !control.start_ns || (control.snapshot_done && !whole_machine()))
		return info;
	scope = target__classify(task);
	return scope == SCOPE_NON_TARGET ? NULL : task__adopt(task, scope, syscall);
}

/* The serial of a task that a record is about to name, given what task__find() said of it. */
static __always_inline task_id_t task__serial(const struct task_struct *task,
					      const struct task_info *info)
{
	if (!info)
		info = task__adopt(task, SCOPE_NON_TARGET, SYSCALL_NONE);
	return info ? info->id : TASK_NONE;
}

static __always_inline bool task__is_recorded(const struct task_info *info)
{
	return info && info->scope != SCOPE_NON_TARGET;
}

static __always_inline void count_waiting(__u32 number, int change)
{
	struct cpu_state *cpu = cpu_state(number);

	if (cpu)
		__sync_fetch_and_add(&cpu->waiting, change);
}

/*
 * A CPU's switches are recorded while a target waits for it, since they say who made it wait. A
 * waker and the target's own CPU can be here at once.
 */
static __always_inline void task__queue_on(struct task_info *info, __u32 number)
{
	__u32 before;

	if (whole_machine() || !records(FAMILY_SCHED) || info->queued_on == number)
		return;
	before = __sync_lock_test_and_set(&info->queued_on, number);
	count_waiting(before, -1);
	count_waiting(number, 1);
}

static __always_inline __u16 wire_syscall(__u16 syscall)
{
	return syscall == SYSCALL_NEWBORN ? SYSCALL_NONE : syscall;
}

/* What a task that has stopped running with this __state waits for. */
static __always_inline enum sched_state sleep_state(unsigned int state)
{
	if (state & TASK_DEAD)
		return SCHED_DEAD;
	if (state & (TASK_STOPPED_BIT | TASK_TRACED | TASK_FROZEN))
		return SCHED_STOPPED;
	if (state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) && !(state & TASK_NOLOAD))
		return SCHED_BLOCKED;
	return SCHED_SLEEP;
}

static __always_inline void cpu__set_task(struct cpu_state *cpu, const struct task_struct *task,
					  const struct task_info *info)
{
	cpu->address = (__u64)task;
	cpu->task = info ? info->id : TASK_NONE;
	cpu->scope = info ? info->scope : SCOPE_NON_TARGET;
	cpu->syscall = info ? info->syscall : SYSCALL_NONE;
	cpu->in_fault = info ? info->in_fault : 0;
	if (times_syscalls())
		cpu->syscall_ns = info ? info->syscall_ns : 0;
	if (is_light())
		cpu->counts_io = cpu->raised_receive = false;
	cpu->has_subject = info ? info->has_subject : 0;
}

/*
 * A switch can go by unseen and uncounted: some kernels run no programs while certain tasks are on
 * the CPU. What the next task does must not be put down to the last one that was seen.
 */
static __always_inline bool cpu__is_stale(const struct cpu_state *cpu)
{
	return unlikely(!cpu->address || cpu->address != context__current(cpu));
}

/* This CPU's state, or NULL until recording starts. syscall is as for task__adopt(). */
static __always_inline struct cpu_state *this_cpu(__u16 syscall)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	if (!cpu || (cpu__is_stale(cpu) && !cpu__prime(cpu, syscall)))
		return NULL;
	return cpu;
}

/* The same, but NULL unless a target is on the CPU. */
static __always_inline struct cpu_state *target_cpu(__u16 syscall)
{
	struct cpu_state *cpu = this_cpu(syscall);

	return cpu && cpu->scope == SCOPE_TARGET ? cpu : NULL;
}

/* These spare the busiest programs a helper. The CPU's state is not stale. */
static __always_inline const struct task_struct *cpu__current(const struct cpu_state *cpu)
{
	return config.kernel.has_cast ?
		       kernel_cast(struct task_struct, (const void *)cpu->address) :
		       bpf_get_current_task_btf();
}

static __always_inline const struct pt_regs *cpu__user_regs(const struct cpu_state *cpu)
{
	return config.kernel.has_cast ?
		       kernel_cast(struct pt_regs,
				   user_regs((const struct task_struct *)cpu->address)) :
		       current_user_regs();
}

static __always_inline __u16 cpu__syscall_in_progress(const struct cpu_state *cpu)
{
	return syscall_in_registers(cpu__current(cpu), cpu__user_regs(cpu));
}

static __always_inline bool records_interrupts(const struct cpu_state *cpu)
{
	return records(FAMILY_IRQ) && (whole_machine() || cpu->scope != SCOPE_NON_TARGET);
}

/* The serial of the task on this CPU. Call it before reading the time of a record that names it. */
static __always_inline task_id_t cpu__serial(struct cpu_state *cpu)
{
	if (unlikely(cpu->task == TASK_NONE))
		cpu->task = task__serial((const struct task_struct *)cpu->address, NULL);
	return cpu->task;
}

#endif
