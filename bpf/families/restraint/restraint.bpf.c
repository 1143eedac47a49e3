// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The events of restraints, and the choice among those that a sleep may be under. */
#include "families/restraint/restraint.h"
#include "core/names.h"

/* Past the stage, which the snapshot may not use. */
static __always_inline void send(enum event_type type, task_id_t task, struct ev_restraint payload,
				 __u64 now)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	RECORD(ev_restraint) record;

	if (!cpu)
		return;
	record__init(&record, type, task, now);
	record.payload.by = payload.by;
	record.payload.kind = payload.kind;
	ring__send(cpu, &record.header, sizeof(record), LOSS_SCHED);
}

__noinline int restraint__begin(__u64 task, __u32 kind, __u32 by, __u64 now)
{
	struct task_info *info = task__lookup((const struct task_struct *)task);

	if (!task__is_recorded(info))
		return 0;
	if (RESTRAINT_IS_RECLAIM(kind)) {
		info->reclaiming = kind;
		info->reclaiming_ns = info->scope == SCOPE_TARGET ? now : 0;
	} else if (info->restraint != kind) {
		info->restraint = kind;
		info->restrained_ns = info->scope == SCOPE_TARGET ? now : 0;
	}
	send(EV_RESTRAIN, info->id, (struct ev_restraint){ by, kind }, now);
	return 0;
}

__noinline int restraint__end(__u64 task, __u32 number, __u64 now)
{
	struct task_info *info = task__lookup((const struct task_struct *)task);
	const __u64 kind = opaque(number);

	if (!task__is_recorded(info) || kind >= RESTRAINT_KINDS)
		return 0;
	if (RESTRAINT_IS_RECLAIM(kind)) {
		trigger__check(config.triggers.restraint[kind], info->id, info->reclaiming_ns, now);
		info->reclaiming = RESTRAINT_NONE;
		info->reclaiming_ns = 0;
	} else if (info->restraint == kind) {
		restraint__time_end(info, now);
	}
	send(EV_RELEASE, info->id, (struct ev_restraint){ .kind = kind }, now);
	return 0;
}

/* A task that a signal has stopped counts as frozen too, but no cgroup above it says so. */
static __always_inline __u64 freezer_of(const struct task_struct *task)
{
	const struct cgroup *cgroup;

	if (BPF_CORE_READ(task, __state) & TASK_FROZEN) {
		const struct cgroup_subsys_state *v1 = task__css(task, freezer_cgrp_id);

		return BPF_CORE_READ(v1, parent) ? (__u64)BPF_CORE_READ(v1, cgroup) : 0;
	}
	if (!BPF_CORE_READ_BITFIELD_PROBED(task, frozen))
		return 0;
	cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);
	for (int level = 0; cgroup && level < CGROUP_LEVELS; level++) {
		if (BPF_CORE_READ(cgroup, freezer.freeze))
			return (__u64)cgroup;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return 0;
}

/* Outside reclaim, the kernel counts only these three as stalls for memory. */
static __always_inline enum restraint_kind memory_stall_of(const struct task_struct *task,
							   const struct task_info *info)
{
	const bool iowait = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);

	if (info->in_fault == IN_SWAP_FAULT && iowait)
		return RESTRAINT_SWAP_IN;
	if (!HAS_TASK_FIELD(in_memstall) || !BPF_CORE_READ_BITFIELD_PROBED(task, in_memstall))
		return RESTRAINT_NONE;
	if (iowait)
		return RESTRAINT_REFAULT;
	return BPF_CORE_READ(task, __state) == TASK_KILLABLE ? RESTRAINT_MEMORY_PENALTY :
							       RESTRAINT_NONE;
}

/* Returns the kind, and sets the cgroup that imposes it. */
static __always_inline enum restraint_kind limit_of(const struct task_struct *task,
						    struct task_info *info, __u64 *cgroup)
{
	const bool iowait = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
	enum restraint_kind kind;

	if (info->awaited_kind == AWAITED_WRITEBACK) {
		info->awaited_kind = AWAITED_NONE;
		*cgroup = info->awaited;
		if (iowait)
			return RESTRAINT_DIRTY_PAGES;
	}
	*cgroup = freezer_of(task);
	if (*cgroup)
		return RESTRAINT_FROZEN;
	kind = memory_stall_of(task, info);
	if (kind) {
		*cgroup = memory__tightest_cgroup((__u64)task);
		return kind;
	}
	*cgroup = iowait ? io_limit__cgroup((__u64)task) : 0;
	return *cgroup ? RESTRAINT_IO_LIMIT : RESTRAINT_NONE;
}

/* Whatever a task sleeps for while it reclaims is part of that, as the kernel counts it too. */
__noinline int restraint__look_at_sleeper(__u64 address, __u64 now)
{
	const struct task_struct *task = (const struct task_struct *)address;
	struct task_info *info = task__lookup(task);
	enum restraint_kind kind;
	__u64 cgroup;
	__u32 lock;

	if (!info || info->reclaiming)
		return 0;
	info->restraint = RESTRAINT_NONE;
	lock = kernel_lock__awaited(address);
	if (lock)
		return restraint__begin(address, RESTRAINT_KERNEL_LOCK, lock, now);
	kind = limit_of(task, info, &cgroup);
	return kind ? restraint__begin(address, kind, names__of_cgroup(cgroup), now) : 0;
}
