// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/preempt.h"
#include "core/task.h"

#define ANCESTORS_MAX 1024

/* The ids of -p and -t, as the recorder sees them. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u32);
	__type(value, __u8); /* WANT_* */
} wanted SEC(".maps");

/* The threads that are targets by -t alone, and so pass nothing on. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u64);
	__type(value, __u32); /* its kernel tid, since the address may be reused */
} lone_threads SEC(".maps");

struct climb {
	const void *at;
	bool found;
};

static bool is_wanted(const struct task_struct *task, __u8 how)
{
	const __u32 tid = task__tid(task);
	const __u8 *wants = bpf_map_lookup_elem(&wanted, &tid);

	return wants && *wants & how;
}

static long climb_process(__u32 step, struct climb *climb)
{
	const struct task_struct *task = climb->at;

	if (!BPF_CORE_READ(task, pid))
		return 1;
	climb->found = is_wanted(BPF_CORE_READ(task, group_leader), WANT_PROCESS);
	climb->at = BPF_CORE_READ(task, real_parent);
	return climb->found;
}

static long climb_cgroup(__u32 step, struct climb *climb)
{
	const struct cgroup *cgroup = climb->at;

	climb->found = BPF_CORE_READ(cgroup, kn, id) == config.cgroup;
	/* A cgroup begins with its own state, so the parent of that is the parent cgroup. */
	climb->at = BPF_CORE_READ(cgroup, self.parent);
	return climb->found || !climb->at;
}

__hidden bool target__has_cgroup(const struct cgroup *cgroup)
{
	struct climb climb = { cgroup, false };

	bpf_loop(ANCESTORS_MAX, climb_cgroup, &climb, 0);
	return climb.found;
}

static bool descends_from_target(const struct task_struct *task)
{
	struct climb climb = { task, false };

	bpf_loop(ANCESTORS_MAX, climb_process, &climb, 0);
	return climb.found;
}

/* Global, so that the verifier goes through it once for a program and not once for each call. */
__noinline int is_target(__u64 address)
{
	const struct task_struct *task = (const struct task_struct *)address;
	const __u32 kernel_tid = BPF_CORE_READ(task, pid);

	if ((__u32)BPF_CORE_READ(task, tgid) == control.recorder_group)
		return false;
	if (config.cgroup && target__has_cgroup(BPF_CORE_READ(task, cgroups, dfl_cgrp)))
		return true;

	/* Once every task has been looked at, an id that matches is one that was reused. */
	if (!config.wants_ids || control.snapshot_done)
		return false;
	if (descends_from_target(task))
		return true;
	if (!is_wanted(task, WANT_THREAD))
		return false;
	bpf_map_update_elem(&lone_threads, &address, &kernel_tid, BPF_ANY);
	return true;
}

__hidden enum scope target__classify(const struct task_struct *task)
{
	/* Until its exec, the command is the recorder's own code waiting to start. */
	if (control.command_pid && task__tid(task) == control.command_pid)
		return SCOPE_NON_TARGET;
	if ((config.cgroup || config.wants_ids) && is_target(address_of(task)))
		return SCOPE_TARGET;
	return config.others_scope;
}

static bool is_lone_thread(__u64 address)
{
	const __u32 *kernel_tid = bpf_map_lookup_elem(&lone_threads, &address);

	return kernel_tid && *kernel_tid == (__u32)bpf_get_current_pid_tgid();
}

__hidden enum scope target__classify_child(const struct cpu_state *cpu,
					   const struct task_struct *child)
{
	if (cpu->scope == SCOPE_TARGET && !(config.wants_ids && is_lone_thread(cpu->address)))
		return SCOPE_TARGET;
	return target__classify(child);
}

/* This comes once for a process, so the recorder follows it with a snapshot for other threads. */
PREEMPTIBLE_PROG(cgroup_attach_task, on_cgroup_attach, struct cgroup *cgroup, const char *path,
		 struct task_struct *task)
{
	struct task_info *info = task__lookup(task);
	bool arrives;

	if (!control.start_ns || BPF_CORE_READ(cgroup, root, hierarchy_id))
		return 0;
	arrives = config.cgroup && target__classify(task) == SCOPE_TARGET;
	if (arrives && !info)
		info = task__add(task, SCOPE_NON_TARGET, SYSCALL_NONE);
	if (arrives && info && info->scope != SCOPE_TARGET)
		task__promote(task, info);
	else if (task__is_recorded(info))
		task__dump_again(task, info, bpf_ktime_get_ns());
	if (arrives || (task__is_recorded(info) && BPF_CORE_READ(task, signal, nr_threads) > 1))
		__sync_fetch_and_add(&control.arrivals, 1);
	return 0;
}
