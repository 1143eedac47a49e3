// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Block requests. The task that issues one is often not the task that asked for it, so the asker
 * is noted when its bio gets a request.
 */
#include "ring.h"
#include "task.h"
#include "trigger.h"

#define REQUESTS_MAX 16384

struct flight {
	__u64 issue_ns;
	__u64 owner;
	__u32 request;
	__u32 requeued;
};

/* Merged requests are never issued, and a completion can be missed: what is stale drops out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, REQUESTS_MAX);
	__type(key, __u64);
	__type(value, task_id_t);
} bio_owners SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, REQUESTS_MAX);
	__type(key, __u64);
	__type(value, struct flight);
} flights SEC(".maps");

/*
 * The block layer flushes a disk's cache with a request of its own, which serves everyone who waits
 * for that. It goes to the last recorded task that asked, until that one's bio is through.
 */
struct flusher {
	__u64 bio;
	__u64 owner;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, struct flusher);
} flushers SEC(".maps");

static __always_inline __u32 device_of(const struct gendisk *disk)
{
	return DEVICE_ID((__u32)disk->major, (__u32)disk->first_minor);
}

static __always_inline enum block_op op_of(unsigned int flags)
{
	const unsigned int op = flags & REQ_OP_MASK;

	if (op == REQ_OP_READ)
		return BLOCK_READ;
	if (op == REQ_OP_WRITE)
		return BLOCK_WRITE;
	if (op == REQ_OP_FLUSH)
		return BLOCK_FLUSH;
	return op == REQ_OP_DISCARD ? BLOCK_DISCARD : BLOCK_OTHER;
}

static __always_inline bool needs_flush(const struct bio *bio)
{
	return bio->bi_opf >> bpf_core_enum_value(enum req_flag_bits, __REQ_PREFLUSH) & 1;
}

SEC("tp_btf/block_getrq")
int BPF_PROG(on_block_getrq, struct bio *bio)
{
	const struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const __u32 device = device_of(bio->bi_bdev->bd_disk);
	const __u64 key = (__u64)bio;

	if (!cpu)
		return 0;
	if (cpu->scope != SCOPE_TARGET || cpu->softirq || cpu->irq_context != CONTEXT_TASK) {
		if (bpf_map_lookup_elem(&bio_owners, &key))
			bpf_map_delete_elem(&bio_owners, &key);
		return 0;
	}
	bpf_map_update_elem(&bio_owners, &key, &cpu->task, BPF_ANY);
	if (needs_flush(bio))
		bpf_map_update_elem(&flushers, &device, &(struct flusher){ key, cpu->task },
				    BPF_ANY);
	return 0;
}

static __always_inline task_id_t take_bio_owner(const struct bio *bio)
{
	const task_id_t *found = bpf_map_lookup_elem(&bio_owners, &bio);
	const task_id_t owner = found ? *found : TASK_NONE;

	if (found)
		bpf_map_delete_elem(&bio_owners, &bio);
	return owner;
}

static __always_inline task_id_t take_owner(const struct request *request, __u32 device)
{
	const struct flusher *flusher;

	if (op_of(request->cmd_flags) == BLOCK_FLUSH) {
		flusher = bpf_map_lookup_elem(&flushers, &device);
		return flusher ? flusher->owner : TASK_NONE;
	}
	/* A bio that was merged at the front has pushed the first one back. */
	return take_bio_owner(request->bio) ?: take_bio_owner(request->biotail);
}

SEC("tp_btf/block_rq_issue")
int BPF_PROG(on_block_issue, struct request *request)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const struct gendisk *disk = request->q->disk;
	struct flight *flight, fresh = { 0 };
	RECORD(ev_block_issue) record;
	const __u64 key = (__u64)request;
	task_id_t owner, issuer;

	if (!cpu || !disk)
		return 0;
	flight = bpf_map_lookup_elem(&flights, &key);
	if (flight && flight->requeued) {
		flight->requeued = 0;
		return 0;
	}
	owner = take_owner(request, device_of(disk));
	if (owner == TASK_NONE && config.others_scope != SCOPE_TARGET) {
		if (flight)
			bpf_map_delete_elem(&flights, &key);
		return 0;
	}

	fresh.request = __sync_fetch_and_add(&control.last_request, 1) + 1;
	issuer = cpu__serial(cpu);
	record__init(&record, EV_BLOCK_ISSUE, issuer, bpf_ktime_get_ns());
	fresh.issue_ns = record.header.time;
	fresh.owner = owner;
	record.payload.request = fresh.request;
	record.payload.device = device_of(disk);
	record.payload.bytes = request->__data_len;
	record.payload.owner = owner;
	record.payload.op = op_of(request->cmd_flags);
	if (bpf_map_update_elem(&flights, &key, &fresh, BPF_ANY))
		ring__drop(cpu, LOSS_BLOCK);
	else
		ring__send(cpu, &record.header, sizeof(record), LOSS_BLOCK);
	return 0;
}

/* The driver had no room. The request keeps its serial, and its time counts from the first try. */
SEC("tp_btf/block_rq_requeue")
int BPF_PROG(on_block_requeue, struct request *request)
{
	struct flight *flight = bpf_map_lookup_elem(&flights, &request);

	if (flight)
		flight->requeued = 1;
	return 0;
}

/* A request that needs flushes completes once more when they are done, without being in flight. */
static __always_inline void retire_flusher(const struct request *request, __u32 device)
{
	const struct flusher *flusher = bpf_map_lookup_elem(&flushers, &device);

	if (flusher && flusher->bio == (__u64)request->bio)
		bpf_map_delete_elem(&flushers, &device);
}

SEC("tp_btf/block_rq_complete")
int BPF_PROG(on_block_complete, struct request *request, __u8 status, unsigned int bytes)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const struct gendisk *disk = request->q->disk;
	const __u64 key = (__u64)request;
	RECORD(ev_block_done) record;
	const struct flight *flight;
	task_id_t task;
	struct flight landed;

	if (!cpu || !disk)
		return 0;
	cpu->completing = device_of(disk);
	flight = bpf_map_lookup_elem(&flights, &key);
	if (!flight) {
		retire_flusher(request, cpu->completing);
		return 0;
	}
	if (bytes < request->__data_len)
		return 0;
	landed = *flight;
	bpf_map_delete_elem(&flights, &key);

	task = cpu__serial(cpu);
	record__init(&record, EV_BLOCK_DONE, task, bpf_ktime_get_ns());
	record.payload.request = landed.request;
	record.payload.device = device_of(disk);
	record.payload.failed = status != 0;
	trigger__check(config.triggers.io, landed.owner, landed.issue_ns, record.header.time);
	ring__send(cpu, &record.header, sizeof(record), LOSS_BLOCK);
	return 0;
}
