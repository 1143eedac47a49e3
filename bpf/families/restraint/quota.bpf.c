// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * CPU time that a task is denied: by a cgroup's quota, or by the hypervisor. Throttling has no
 * tracepoint. It begins at a switch or a wakeup, and ends in one of the quota's two timers.
 */
#include "core/names.h"
#include "core/preempt.h"
#include "families/restraint/restraint.h"

/* Beyond these, a task counts as throttled until it runs. */
#define THROTTLED_MAX 8192
#define TIMERS_MAX    2048
#define QUEUED_MAX    4096 /* tasks on one CPU */

/* From a task's address to that of the run queue which is out of time. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, THROTTLED_MAX);
	__type(key, __u64);
	__type(value, __u64);
} throttled_tasks SEC(".maps");

/* The timers that may release any of them. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, TIMERS_MAX);
	__type(key, __u64);
	__type(value, __u8);
} quota_timers SEC(".maps");

static __always_inline bool has_quotas(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count);
}

/* A queue on another CPU is given its time first, and is let go by that CPU a moment later. */
__noinline int is_exhausted(__u64 address)
{
	const struct cfs_rq *queue = (const struct cfs_rq *)address;

	return has_quotas() && BPF_CORE_READ_BITFIELD_PROBED(queue, throttled) &&
	       BPF_CORE_READ(queue, runtime_remaining) <= 0;
}

__noinline __u64 exhausted_queue(__u64 task)
{
	const struct sched_entity *entity = &((const struct task_struct *)task)->se;

	for (int level = 0; has_quotas() && entity && level < CGROUP_LEVELS; level++) {
		const __u64 queue = (__u64)BPF_CORE_READ(entity, cfs_rq);

		if (is_exhausted(queue))
			return queue;
		entity = BPF_CORE_READ(entity, parent);
	}
	return 0;
}

static __always_inline void watch_timers(__u64 queue)
{
	const struct task_group *group = BPF_CORE_READ((const struct cfs_rq *)queue, tg);
	const __u64 period = (__u64)&group->cfs_bandwidth.period_timer;
	const __u64 slack = (__u64)&group->cfs_bandwidth.slack_timer;

	if (bpf_map_lookup_elem(&quota_timers, &period) &&
	    bpf_map_lookup_elem(&quota_timers, &slack))
		return;
	bpf_map_update_elem(&quota_timers, &period, &(__u8){ 0 }, BPF_ANY);
	bpf_map_update_elem(&quota_timers, &slack, &(__u8){ 0 }, BPF_ANY);
}

__noinline int quota__look_at(__u64 task, __u64 now)
{
	const __u64 queue = exhausted_queue(task);
	const struct task_group *group;

	if (!has_quotas() || !queue ||
	    !task__is_recorded(task__lookup((const struct task_struct *)task)))
		return 0;
	bpf_map_update_elem(&throttled_tasks, &task, &queue, BPF_ANY);
	watch_timers(queue);
	group = BPF_CORE_READ((const struct cfs_rq *)queue, tg);
	return restraint__begin(task, RESTRAINT_QUOTA,
				names__of_cgroup((__u64)BPF_CORE_READ(group, css.cgroup)), now);
}

struct queue_walk {
	const struct list_head *head, *at;
	__u64 now;
};

static long look_at_next(__u32 step, struct queue_walk *walk)
{
	const struct list_head *at = walk->at;
	const struct task_struct *task;

	at = walk->at = BPF_CORE_READ(at, next);
	if (!at || at == walk->head)
		return 1;
	task = container_of(at, struct task_struct, se.group_node);
	/* Such a task sleeps, though it is still in the queue. */
	if (!bpf_core_field_exists(task->se.sched_delayed) ||
	    !BPF_CORE_READ(task, se.sched_delayed))
		quota__look_at((__u64)task, walk->now);
	return 0;
}

/* For all that wait for the task's CPU, whose run queue is locked. */
__noinline int quota__look_at_queue(__u64 task, __u64 now)
{
	const struct rq *rq = BPF_CORE_READ((const struct task_struct *)task, se.cfs_rq, rq);
	struct queue_walk walk = { &rq->cfs_tasks, &rq->cfs_tasks, now };

	bpf_loop(QUEUED_MAX, look_at_next, &walk, 0);
	return 0;
}

/* A refill may not cover a queue's debt, and an ancestor may be out of time as well. */
static long look_again(void *map, const __u64 *task, const __u64 *before, const __u64 *now)
{
	const __u64 queue = exhausted_queue(*task);

	if (queue == *before) {
		watch_timers(queue);
	} else if (queue) {
		quota__look_at(*task, *now);
	} else {
		restraint__end(*task, RESTRAINT_QUOTA, *now);
		bpf_map_delete_elem(map, task);
	}
	return 0;
}

#define STEAL_MIN_NS 500000
#define TICK_MAX_NS  10000000

/*
 * The kernel adds up steal time at each tick. That is one task's loss only if the task has had the
 * CPU since the tick before.
 */
static __always_inline void look_for_steal(void)
{
	const struct task_struct *task = untrusted_task(bpf_get_current_task_btf());
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	RECORD(ev_steal) record;
	__u64 before, stolen;

	if (!cpu || !bpf_core_field_exists(task->se.cfs_rq) ||
	    !bpf_core_field_exists(task->se.cfs_rq->rq->prev_steal_time))
		return;
	before = cpu->stolen_ns;
	cpu->stolen_ns = task->se.cfs_rq->rq->prev_steal_time;
	stolen = cpu->stolen_ns - before;
	if (stolen < STEAL_MIN_NS || !before || cpu->scope == SCOPE_NON_TARGET || !task->pid)
		return;
	record__init(&record, EV_STEAL, cpu->task, bpf_ktime_get_ns());
	record.payload.span_ns = stolen;
	if (record.header.time - cpu->switched_ns >= stolen + TICK_MAX_NS)
		ring__emit(cpu, &record, LOSS_SCHED);
}

RT_PREEMPTIBLE_PROG(hrtimer_expire_exit, on_timer_done, struct hrtimer *timer)
{
	__u64 now;

	look_for_steal();
	if (!has_quotas() || !bpf_map_lookup_elem(&quota_timers, &timer))
		return 0;
	bpf_map_delete_elem(&quota_timers, &timer);
	now = bpf_ktime_get_ns();
	bpf_for_each_map_elem(&throttled_tasks, look_again, &now, 0);
	return 0;
}
