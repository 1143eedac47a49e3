// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reclaim and compaction that a task must do itself, and the OOM killer. */
#include "arch.h"
#include "core/names.h"
#include "core/preempt.h"
#include "families/restraint/restraint.h"

static __always_inline bool has_memory_cgroups(void)
{
	return bpf_core_field_exists(((struct mem_cgroup *)0)->memory);
}

/* Reclaim keeps a cgroup a little below its limit. */
__noinline int is_near_limit(__u64 css)
{
	const struct mem_cgroup *group;
	__u64 high, max, usage;

	if (!has_memory_cgroups())
		return false;
	group = container_of(css, struct mem_cgroup, css);
	high = BPF_CORE_READ(group, memory.high);
	max = BPF_CORE_READ(group, memory.max);
	usage = BPF_CORE_READ(group, memory.usage.counter);
	return usage + usage / 4 >= (high && high < max ? high : max);
}

__noinline __u64 memory__tightest_cgroup(__u64 task)
{
	const struct cgroup_subsys_state *css = task__css((const struct task_struct *)task,
							  memory_cgrp_id);

	for (int level = 0; has_memory_cgroups() && css && level < CGROUP_LEVELS; level++) {
		if (is_near_limit((__u64)css))
			return (__u64)BPF_CORE_READ(css, cgroup);
		css = BPF_CORE_READ(css, parent);
	}
	return 0;
}

/* The killer marks its victim after it has sent the signal, so the exit itself can be too early. */
__noinline int memory__look_at_corpse(__u64 address, __u64 now)
{
	const struct task_struct *task = (const struct task_struct *)address;
	const struct task_info *info = task__lookup(task);
	const struct cgroup_subsys_state *css;
	LIFECYCLE_RECORD(ev_oom_kill, 0) record;

	if (!info || !BPF_CORE_READ(task, signal, oom_mm) ||
	    (BPF_CORE_READ(task, exit_code) & 0x7f) != SIGKILL ||
	    BPF_CORE_READ(task, pid) != BPF_CORE_READ(task, tgid))
		return 0;
	css = task__css(task, memory_cgrp_id);
	record__init(&record, EV_OOM_KILL, info->id, now);
	record.payload.cgroup = names__of_cgroup((__u64)BPF_CORE_READ(css, cgroup));
	ring__send_lifecycle(&record.origin, sizeof(record));
	return 0;
}

/* To reclaim is what some kernel threads are for. */
static __always_inline bool is_held_up(void)
{
	const struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);

	return cpu && cpu->scope != SCOPE_NON_TARGET &&
	       !(bpf_get_current_task_btf()->flags & PF_KTHREAD);
}

static __always_inline int begin(enum restraint_kind kind)
{
	const __u64 task = bpf_get_current_task();
	__u32 by = 0;

	if (!is_held_up())
		return 0;
	if (kind == RESTRAINT_CGROUP_RECLAIM)
		by = names__of_cgroup(memory__tightest_cgroup(task));
	return restraint__begin(task, kind, by, bpf_ktime_get_ns());
}

static __always_inline int end(enum restraint_kind kind)
{
	return is_held_up() ? restraint__end(bpf_get_current_task(), kind, bpf_ktime_get_ns()) : 0;
}

/* The arguments of these differ from kernel to kernel, and none is needed. */
#define BRACKET(tracepoint, name, kind)                                          \
	PREEMPTIBLE_PROG(tracepoint##_begin, name##_begin, unsigned long unused) \
	{                                                                        \
		return begin(kind);                                              \
	}                                                                        \
	PREEMPTIBLE_PROG(tracepoint##_end, name##_end, unsigned long unused)     \
	{                                                                        \
		return end(kind);                                                \
	}

BRACKET(mm_vmscan_direct_reclaim, on_reclaim, RESTRAINT_DIRECT_RECLAIM)
BRACKET(mm_vmscan_memcg_reclaim, on_cgroup_reclaim, RESTRAINT_CGROUP_RECLAIM)
BRACKET(mm_compaction, on_compaction, RESTRAINT_COMPACTION)
