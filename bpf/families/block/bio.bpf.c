// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Follows each bio of a target from its submission to its end, so that a request has its owner
 * whoever issues it. On the way a bio may be held back by a limit, split, merged, or replaced by a
 * stacked device (dm, md) with one for the device below, and a kernel thread may do any of that.
 *
 * Nothing here makes an event. The maps never evict: a bio that finds no room is counted as loss.
 */
#include "families/block/bio.h"
#include "core/preempt.h"
#include "core/task.h"
#include "families/restraint/restraint.h"

#define SECTOR_SHIFT 9

/* More than a request can hold, or a bio can be split into. */
#define CHAIN_MAX 65536

/*
 * Where a bio, or a piece that was split from it, starts on a stacked device. That is all that the
 * kernel tells of the original when the device sends a bio of its own below.
 */
struct place {
	__u64 sector;
	__u32 device; /* 0 for no place */
	__u32 op;
};

struct tenant {
	__u64 bio;
	struct place previous; /* of the same bio */
};

struct note {
	/*
	 * The sector after its last. Splits leave that alone, and a reuse of the address does not.
	 */
	__u64 end;
	__u64 run_end;	    /* the same for the bios that were merged behind it and have no note */
	struct place place; /* its latest */
	task_id_t owner;
	__u8 issued;
	__u8 looks_ended; /* to the last sweep */
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u64);
	__type(value, struct note);
} bio_notes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, struct place);
	__type(value, struct tenant);
} bio_places SEC(".maps");

/* A bio that was lately merged here. Only a hint: any task may overwrite it at any time. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} last_merged SEC(".maps");

static __always_inline const struct bio *bio_at(__u64 address)
{
	return (const struct bio *)address;
}

static __always_inline __u64 start_of(__u64 bio)
{
	return BPF_CORE_READ(bio_at(bio), bi_iter.bi_sector);
}

static __always_inline __u32 bytes_of(__u64 bio)
{
	return BPF_CORE_READ(bio_at(bio), bi_iter.bi_size);
}

static __always_inline __u64 end_of(__u64 bio)
{
	return start_of(bio) + (bytes_of(bio) >> SECTOR_SHIFT);
}

static __always_inline __u32 op_of(__u64 bio)
{
	return BPF_CORE_READ(bio_at(bio), bi_opf) & REQ_OP_MASK;
}

static __always_inline const struct gendisk *disk_of(__u64 bio)
{
	return BPF_CORE_READ(bio_at(bio), bi_bdev, bd_disk);
}

/* Such a device makes no requests. Most hand their bios on. */
static __always_inline bool is_on_stacked_device(__u64 bio)
{
	const struct gendisk *disk = disk_of(bio);

	return !BPF_CORE_READ(disk, queue, mq_ops);
}

static __always_inline struct note *find_note(__u64 bio)
{
	return bpf_map_lookup_elem(&bio_notes, &bio);
}

/* A note outlives a bio whose end the kernel hid, and must not pass to the next at its address. */
static __always_inline struct note *find_fitting_note(__u64 bio)
{
	struct note *note = find_note(bio);

	return note && note->end == end_of(bio) ? note : NULL;
}

__hidden void bio__count_loss(void)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());

	if (cpu && bpf_ktime_get_ns() < control.stop_ns)
		ring__drop(cpu, LOSS_BLOCK);
}

/* A later bio takes a place over from an earlier one. */
__noinline int bio__take_place(__u64 bio, __u32 device, __u64 sector)
{
	const struct place place = { sector, device, op_of(bio) };
	const struct tenant *present = bpf_map_lookup_elem(&bio_places, &place);
	struct note *note = find_note(bio);
	struct tenant tenant = { .bio = bio };

	if (!note || (present && present->bio == bio))
		return 0;
	tenant.previous = note->place;
	if (bpf_map_update_elem(&bio_places, &place, &tenant, BPF_ANY))
		bio__count_loss();
	else
		note->place = place;
	return 0;
}

/* All bare flushes start at one sector, which would tell nothing. */
static __always_inline void take_first_place(__u64 bio)
{
	if (is_on_stacked_device(bio) && bytes_of(bio))
		bio__take_place(bio, disk_id(disk_of(bio)), start_of(bio));
}

static long leave_place(__u32 step, struct tenant *leaving)
{
	const struct place place = leaving->previous;
	const struct tenant *tenant = bpf_map_lookup_elem(&bio_places, &place);

	if (!tenant || tenant->bio != leaving->bio)
		return 1;
	leaving->previous = tenant->previous;
	bpf_map_delete_elem(&bio_places, &place);
	return !leaving->previous.device;
}

__noinline int bio__forget(__u64 bio)
{
	const struct note *note = find_note(bio);
	struct tenant leaving = { .bio = bio };

	if (!note)
		return 0;
	leaving.previous = note->place;
	if (leaving.previous.device)
		bpf_loop(CHAIN_MAX, leave_place, &leaving, 0);
	bpf_map_delete_elem(&bio_notes, &bio);
	return 0;
}

/* Says whose the bio is, which may be nobody's. Returns whether it now has a note. */
__noinline int bio__note(__u64 bio, task_id_t owner)
{
	struct note *note = owner == TASK_NONE ? NULL : find_fitting_note(bio);
	struct note fresh;

	if (note) {
		note->owner = owner;
		note->issued = false;
		note->looks_ended = false;
		return true;
	}
	bio__forget(bio);
	if (owner == TASK_NONE)
		return false;

	__builtin_memset(&fresh, 0, sizeof(fresh));
	fresh.end = end_of(bio);
	fresh.owner = owner;
	if (!bpf_map_update_elem(&bio_notes, &bio, &fresh, BPF_ANY))
		return true;
	bio__count_loss();
	return false;
}

__noinline task_id_t bio__owner(__u64 bio)
{
	const struct note *note = find_fitting_note(bio);

	return note ? note->owner : TASK_NONE;
}

/* Whether what runs here may be handling the bio of another. A program submits only its own. */
static __always_inline bool works_for_others(const struct cpu_state *cpu)
{
	return !in_task(cpu) || bpf_get_current_task_btf()->flags & PF_KTHREAD;
}

static __always_inline task_id_t running_target(const struct cpu_state *cpu)
{
	return cpu->scope == SCOPE_TARGET && in_task(cpu) ? cpu->task : TASK_NONE;
}

/*
 * Who is submitting the bio. When every kernel thread is a target, their own bios are noted only
 * once they reach a disk: nothing bounds the writeback that can pile up above one.
 */
static __always_inline task_id_t submitter(const struct cpu_state *cpu, __u64 bio, bool at_disk)
{
	task_id_t owner;

	if (!works_for_others(cpu))
		return running_target(cpu);
	owner = bio__owner(bio);
	if (owner == TASK_NONE && (at_disk || config.others_scope != SCOPE_TARGET))
		return running_target(cpu);
	return owner;
}

/*
 * No tracepoint comes before a cgroup's limit holds a bio back, and a kernel thread then lets it
 * go. The recorder does without this program where the kernel refuses it.
 */
static __always_inline void throttle(const struct bio *limited)
{
	const struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const __u64 bio = address_of(limited);

	if (cpu)
		bio__note(bio, submitter(cpu, bio, false));
}

/* An fentry program is preempted on PREEMPT_RT too. All copies run: a second note does no harm. */
SPARES_MAP(on_bio_throttle_spares);

SEC("fentry/__blk_throtl_bio")
int BPF_PROG(on_bio_throttle, struct bio *limited)
{
	preempt__keep_own_stack(ctx);
	throttle(limited);
	return 0;
}

static __always_inline void enqueue(const struct bio *queued)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const struct gendisk *disk = UNTRUSTED(struct bio, queued)->bi_bdev->bd_disk;
	const __u64 bio = address_of(queued);

	if (!cpu)
		return;
	restraint__at_bio(cpu, queued);
	if (bio__note(bio, submitter(cpu, bio, disk->queue->mq_ops)))
		take_first_place(bio);
}

PREEMPTIBLE_PROG(block_bio_queue, on_bio_queue, struct bio *queued)
{
	enqueue(queued);
	return 0;
}

/* The owner of the bio that a stacked device has made this one for. */
static __always_inline task_id_t inherit(__u64 bio, __u32 device, __u64 from)
{
	const struct place place = { from, device, op_of(bio) };
	const struct tenant *tenant = bpf_map_lookup_elem(&bio_places, &place);
	const __u64 original = tenant ? tenant->bio : 0;
	const __u64 until = from + (bytes_of(bio) >> SECTOR_SHIFT);
	const struct note *note = find_note(original);

	if (!note || until == from)
		return TASK_NONE;
	/* Not every driver reports its splits. */
	if (until < note->end)
		bio__take_place(original, device, until);
	return note->owner;
}

/* The bio stands for what was at that sector of a stacked device or a partition. */
static __always_inline void remap(const struct bio *remapped, __u32 device, __u64 from)
{
	const struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);
	const __u64 bio = address_of(remapped);
	struct note *note = find_note(bio);
	const bool is_original = note && note->end == from + (bytes_of(bio) >> SECTOR_SHIFT);
	task_id_t owner;

	if (!cpu)
		return;
	if (note && is_original)
		note->end = end_of(bio);
	owner = submitter(cpu, bio, false);
	if (owner == TASK_NONE && works_for_others(cpu))
		owner = inherit(bio, device, from);
	/* The kernel tells of the queueing of a bio only once. */
	if (bio__note(bio, owner) && is_original)
		take_first_place(bio);
}

PREEMPTIBLE_PROG(block_bio_remap, on_bio_remap, struct bio *remapped, __u32 device, __u64 from)
{
	remap(remapped, device, from);
	return 0;
}

/*
 * A bio goes on as the rest of itself, from the sector of which this gives the low bits. The block
 * layer passes the new bio that it has made of the front. dm makes none, and passes the rest.
 */
static __always_inline void split(const struct bio *passed, unsigned int sector)
{
	const __u64 bio = address_of(passed);
	const bool is_front = (__u32)start_of(bio) != sector;
	const __u64 rest = is_front ? (__u64)BPF_CORE_READ(bio_at(bio), bi_private) : bio;
	const task_id_t owner = bio__owner(rest);

	if (!is_on_stacked_device(bio))
		bio__note(bio, owner);
	else if (owner != TASK_NONE)
		bio__take_place(rest, disk_id(disk_of(bio)), start_of(rest));
}

PREEMPTIBLE_PROG(block_split, on_bio_split, struct bio *passed, unsigned int sector)
{
	split(passed, sector);
	return 0;
}

/*
 * Buffered I/O comes as a bio for each page, hundreds to a request. One note is enough to give the
 * request its owner, so the bios that are merged right behind one give theirs up.
 */
static __always_inline void merge(const struct bio *merged)
{
	const __u64 bio = address_of(merged);
	struct note *ahead, *note = find_note(bio);
	const __u32 zero = 0;
	__u64 *hint = bpf_map_lookup_elem(&last_merged, &zero);
	__u64 last;

	if (!note || !hint)
		return;
	last = *hint;
	ahead = find_note(last);
	if (ahead && !ahead->issued && ahead->run_end && ahead->run_end == start_of(bio) &&
	    disk_of(last) == disk_of(bio) && op_of(last) == op_of(bio)) {
		ahead->run_end = note->end;
		bio__forget(bio);
	} else {
		note->run_end = note->end;
		*hint = bio;
	}
}

PREEMPTIBLE_PROG(block_bio_backmerge, on_bio_merge, struct bio *merged)
{
	merge(merged);
	return 0;
}

/* For a bio that ends in no request: it was on a stacked device, or has failed early. */
static __always_inline void end(const struct bio *bio)
{
	if (bpf_map_lookup_elem(&bio_notes, &bio))
		bio__forget(address_of(bio));
}

PREEMPTIBLE_PROG(block_bio_complete, on_bio_complete, struct request_queue *queue, struct bio *bio)
{
	end(bio);
	return 0;
}

struct walk {
	__u64 bio;
	__u32 bytes;
	task_id_t owner;
};

static __always_inline long step_on(struct walk *walk)
{
	const struct bio *bio = bio_at(walk->bio);

	walk->bio = (__u64)BPF_CORE_READ(bio, bi_next);
	return !walk->bio;
}

static long issue_one(__u32 step, struct walk *walk)
{
	struct note *note = find_fitting_note(walk->bio);

	if (!note)
		return step_on(walk);
	note->issued = true;
	walk->owner = note->owner;
	return 1;
}

__noinline task_id_t bio__issue(__u64 first)
{
	struct walk walk = { .bio = first };

	if (first)
		bpf_loop(CHAIN_MAX, issue_one, &walk, 0);
	return walk.owner;
}

__noinline int bio__awaits_issue(__u64 bio)
{
	const struct note *note = find_fitting_note(bio);

	return note && !note->issued;
}

static long complete_one(__u32 step, struct walk *walk)
{
	const __u32 bytes = bytes_of(walk->bio);

	if (bytes > walk->bytes)
		return 1;
	walk->bytes -= bytes;
	bio__forget(walk->bio);
	return step_on(walk);
}

__noinline int bio__complete(__u64 first, __u32 bytes)
{
	struct walk walk = { .bio = first, .bytes = bytes };

	if (first)
		bpf_loop(CHAIN_MAX, complete_one, &walk, 0);
	return 0;
}

__hidden bool bio__is_in_target_cgroup(__u64 bio)
{
	const struct cgroup *cgroup;

	if (!config.cgroup || !bpf_core_field_exists(struct bio, bi_blkg))
		return false;
	cgroup = BPF_CORE_READ(bio_at(bio), bi_blkg, blkcg, css.cgroup);
	/* The ids of a v1 hierarchy are not those of the target's. */
	return cgroup && !BPF_CORE_READ(cgroup, root, hierarchy_id) && target__has_cgroup(cgroup);
}

/* A bio lets go of its cgroup as it ends. What is left of it after that may be anything. */
static __always_inline bool looks_ended(__u64 bio, const struct note *note)
{
	if (note->end != end_of(bio))
		return true;
	return bpf_core_field_exists(struct bio, bi_blkg) && !BPF_CORE_READ(bio_at(bio), bi_blkg);
}

/* A live bio can look ended for a moment, as while it is remapped, but not for two sweeps. */
static long sweep_note(void *map, const __u64 *bio, struct note *note, void *ctx)
{
	const bool ended = looks_ended(*bio, note);

	if (ended && note->looks_ended)
		bpf_map_delete_elem(map, bio);
	else
		note->looks_ended = ended;
	return 0;
}

static long sweep_place(void *map, const struct place *place, struct tenant *tenant, void *ctx)
{
	if (!find_note(tenant->bio))
		bpf_map_delete_elem(map, place);
	return 0;
}

__hidden void bio__sweep(void)
{
	bpf_for_each_map_elem(&bio_notes, sweep_note, NULL, 0);
	bpf_for_each_map_elem(&bio_places, sweep_place, NULL, 0);
}
