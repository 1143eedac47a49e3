// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Block requests, from their issue to their end. The task that issues one is often not the task
 * that asked for it; bio.bpf.c knows that one.
 *
 * A completion can go by unseen and uncounted: it comes in an interrupt, and some kernels run no
 * programs while certain tasks are on the CPU. So a request is also watched for signs that it is
 * over, and a loss record then takes the place of its end.
 */
#include "core/preempt.h"
#include "core/ring.h"
#include "core/task.h"
#include "core/trigger.h"
#include "families/block/bio.h"

#define FLUSH_WAITERS_MAX 4096
#define OWNER_SLOTS	  1024

/* Bios are many, and nothing but room depends on forgetting them soon. */
#define SWEEPS_PER_BIO_SWEEP 32

struct flight {
	__u64 address; /* of the request */
	__u64 issue_ns;
	task_id_t owner;
	/* Its serial. Whoever swaps that for 0 reports the end, so there is one report. */
	__u32 request;
	__u32 requeued;
	__u32 failed; /* in a part that has completed */
};

/* Keyed by the address of the request, which the kernel reuses. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u64);
	__type(value, struct flight);
} flights SEC(".maps");

/* The address of each owner's latest request. Only a hint, so owners may share a slot. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, OWNER_SLOTS);
	__type(key, __u32);
	__type(value, __u64);
} latest_requests SEC(".maps");

static __always_inline struct flight *find_flight(const struct request *request)
{
	return bpf_map_lookup_elem(&flights, &request);
}

static __always_inline void remove_flight(const struct request *request)
{
	bpf_map_delete_elem(&flights, &request);
}

static __always_inline enum block_op block_op_of(const struct request *request)
{
	const unsigned int op = request->cmd_flags & REQ_OP_MASK;

	if (op == REQ_OP_READ)
		return BLOCK_READ;
	if (op == REQ_OP_WRITE)
		return BLOCK_WRITE;
	if (op == REQ_OP_FLUSH)
		return BLOCK_FLUSH;
	return op == REQ_OP_DISCARD ? BLOCK_DISCARD : BLOCK_OTHER;
}

/* Reports that the request with this serial has ended unseen, unless its end has been reported. */
static __noinline void give_up(struct cpu_state *cpu, struct flight *flight, __u32 serial,
			       __u64 time)
{
	RECORD(ev_loss) record;

	if (!serial || time >= control.stop_ns ||
	    __sync_val_compare_and_swap(&flight->request, serial, 0) != serial)
		return;
	record__init(&record, EV_LOSS, TASK_NONE, time);
	record.payload.class = LOSS_BLOCK;
	record.payload.count = 1;
	record.payload.request = serial;
	ring__send(cpu, &record.header, sizeof(record), LOSS_BLOCK);
}

/*
 * The kernel drops its last reference to a request after the completion's tracepoint. The entry
 * stays until the address is next issued, which a removal from here could race.
 */
static __always_inline void give_up_if_over(struct cpu_state *cpu, struct flight *flight,
					    __u64 time)
{
	/* In this order: an entry that passes to another request meanwhile gets another serial. */
	const __u32 serial = *(volatile __u32 *)&flight->request;
	const struct request *request = (const struct request *)*(volatile __u64 *)&flight->address;

	if (serial && !BPF_CORE_READ(request, ref.counter))
		give_up(cpu, flight, serial, time);
}

/* A task that waits for each request in turn must not seem to have two in flight until a sweep. */
static __always_inline void check_previous(struct cpu_state *cpu, task_id_t owner, __u64 next)
{
	const __u32 slot = owner % OWNER_SLOTS;
	__u64 *latest = bpf_map_lookup_elem(&latest_requests, &slot);
	const __u64 now = bpf_ktime_get_ns();
	struct flight *flight;
	__u64 previous;

	if (!latest)
		return;
	previous = *latest;
	*latest = next;
	flight = bpf_map_lookup_elem(&flights, &previous);
	if (flight)
		give_up_if_over(cpu, flight, now);
}

struct waiters {
	const struct list_head *head, *at;
	task_id_t owner;
};

static __always_inline __u64 waiter_link_offset(void)
{
	if (bpf_core_field_exists(struct request___6_4, flush.list))
		return bpf_core_field_offset(struct request___6_4, flush.list);
	return bpf_core_field_offset(struct request, queuelist);
}

static long ask_waiter(__u32 step, struct waiters *waiters)
{
	const struct list_head *link = waiters->at;
	const struct request *waiter;

	link = BPF_CORE_READ(link, next);
	if (!link || link == waiters->head)
		return 1;
	waiter = (const void *)link - waiter_link_offset();
	waiters->at = link;
	waiters->owner = bio__owner((__u64)BPF_CORE_READ(waiter, biotail));
	return waiters->owner != TASK_NONE;
}

/*
 * The block layer flushes a disk's cache with a request of its own, which has no bio. It serves a
 * list of waiting requests, which stays as it is until the flush is done.
 */
static __always_inline task_id_t flush_owner(const struct request *flush)
{
	const struct blk_flush_queue *queue = BPF_CORE_READ(flush, mq_ctx, hctxs[0], fq);
	struct waiters waiters = { .owner = TASK_NONE };

	/* A multipath device of dm sends copies of its flushes down. */
	if ((__u64)BPF_CORE_READ(queue, flush_rq) != address_of(flush))
		return TASK_NONE;
	waiters.head = BPF_CORE_READ_BITFIELD_PROBED(queue, flush_running_idx) ?
			       &queue->flush_queue[1] :
			       &queue->flush_queue[0];
	waiters.at = waiters.head;
	bpf_loop(FLUSH_WAITERS_MAX, ask_waiter, &waiters, 0);
	return waiters.owner;
}

static __always_inline const struct gendisk *disk_of(const struct request *request)
{
	return UNTRUSTED(struct request, request)->q->disk;
}

static __always_inline __u64 first_bio(const struct request *request)
{
	return (__u64)BPF_CORE_READ(request, bio);
}

static __always_inline void take_off(struct cpu_state *cpu, const struct request *request,
				     task_id_t owner)
{
	const task_id_t issuer = cpu__serial(cpu);
	const __u64 address = address_of(request);
	RECORD(ev_block_issue) record;
	struct flight flight;

	check_previous(cpu, owner, address);
	record__init(&record, EV_BLOCK_ISSUE, issuer, bpf_ktime_get_ns());
	record.payload.request = __sync_fetch_and_add(&control.last_request, 1) + 1;
	record.payload.device = disk_id(disk_of(request));
	record.payload.bytes = request->__data_len;
	record.payload.owner = owner;
	record.payload.op = block_op_of(request);

	__builtin_memset(&flight, 0, sizeof(flight));
	flight.address = address;
	flight.issue_ns = record.header.time;
	flight.owner = owner;
	flight.request = record.payload.request;
	if (bpf_map_update_elem(&flights, &address, &flight, BPF_ANY))
		ring__drop(cpu, LOSS_BLOCK);
	else
		ring__send(cpu, &record.header, sizeof(record), LOSS_BLOCK);
}

static __always_inline void issue(const struct request *request)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	struct flight *flight = find_flight(request);
	const __u64 bio = first_bio(request);
	task_id_t owner;

	if (!cpu || !disk_of(request))
		return;
	if (flight && flight->requeued) {
		flight->requeued = false;
		return;
	}
	if (flight) {
		give_up(cpu, flight, flight->request, bpf_ktime_get_ns());
		remove_flight(request);
	}

	owner = block_op_of(request) == BLOCK_FLUSH ? flush_owner(request) : bio__issue(bio);
	if (owner != TASK_NONE || config.others_scope == SCOPE_TARGET ||
	    bio__is_in_target_cgroup(bio))
		take_off(cpu, request, owner);
}

PREEMPTIBLE_PROG(block_rq_issue, on_block_issue, struct request *request)
{
	issue(request);
	return 0;
}

/*
 * The driver had no room, or will try again. The request keeps its serial, and its time counts from
 * the first try. One that the driver never started has no flight of its own.
 */
static __always_inline void requeue(const struct request *request)
{
	struct flight *flight = find_flight(request);

	if (flight && request->state != MQ_RQ_IDLE)
		flight->requeued = true;
}

PREEMPTIBLE_PROG(block_rq_requeue, on_block_requeue, struct request *request)
{
	requeue(request);
	return 0;
}

static __always_inline void land(struct cpu_state *cpu, const struct request *request,
				 struct flight *flight)
{
	const task_id_t task = cpu__serial(cpu);
	RECORD(ev_block_done) record;

	record__init(&record, EV_BLOCK_DONE, task, bpf_ktime_get_ns());
	record.payload.request = __sync_lock_test_and_set(&flight->request, 0);
	record.payload.device = disk_id(disk_of(request));
	record.payload.failed = flight->failed;
	if (!record.payload.request)
		return;
	trigger__check(config.triggers.io, flight->owner, flight->issue_ns, record.header.time);
	ring__send(cpu, &record.header, sizeof(record), LOSS_BLOCK);
}

/*
 * Comes for each part that a driver completes. It also comes for requests that are not in flight:
 * one that has failed before its issue, and one that needed flushes, when those are done. Until
 * then that one has an end_io, and its bio lives on.
 */
static __always_inline void complete(const struct request *request, __u8 status, unsigned int bytes)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	struct flight *flight = find_flight(request);
	const __u64 bio = first_bio(request);

	if (!disk_of(request))
		return;
	if (cpu)
		cpu->completing = disk_id(disk_of(request));
	if (!flight && bio__owner(bio) == TASK_NONE)
		return;
	/* It was the issue that went unseen. */
	if (!flight && bytes && !status && bio__awaits_issue(bio))
		bio__count_loss();
	if (!BPF_CORE_READ(request, end_io))
		bio__complete(bio, bytes);
	if (!flight)
		return;

	if (status)
		flight->failed = true;
	if (bytes < request->__data_len)
		return;
	if (cpu)
		land(cpu, request, flight);
	remove_flight(request);
}

PREEMPTIBLE_PROG(block_rq_complete, on_block_complete, struct request *request, __u8 status,
		 unsigned int bytes)
{
	complete(request, status, bytes);
	return 0;
}

struct sweep {
	struct cpu_state *cpu;
	__u64 time;
};

static long sweep_flight(void *map, const __u64 *address, struct flight *flight,
			 struct sweep *sweep)
{
	give_up_if_over(sweep->cpu, flight, sweep->time);
	return 0;
}

/* The recorder runs this several times a second, and once more when the recording has stopped. */
SEC("raw_tp")
int BPF_PROG(sweep_requests, __u64 round)
{
	const __u64 now = bpf_ktime_get_ns(), last_ns = control.stop_ns - 1;
	struct sweep sweep = { cpu_state(bpf_get_smp_processor_id()),
			       now < last_ns ? now : last_ns };

	if (!sweep.cpu)
		return 0;
	bpf_for_each_map_elem(&flights, sweep_flight, &sweep, 0);
	if (round % SWEEPS_PER_BIO_SWEEP == 0)
		bio__sweep();
	return 0;
}
