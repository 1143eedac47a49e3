// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/magic.h>

#include "core/auxv.h"
#include "core/task.h"
#include "stacks/mapped_file.h"

/* In how many mappings the copy of a library's code may be. */
#define PIECES_MAX 16

/* A file; or, by its address space, id, namespace and birth, a process that generates code. */
struct binary_key {
	__u64 address; /* of the inode, and may be reused */
	__u64 id;
	__u64 size;
	__u64 time_ns;
};

/* What the recorder has been told of. One that drops out is told again, under a new number. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, struct binary_key);
	__type(value, __u32);
} binaries SEC(".maps");

typedef LIFECYCLE_RECORD(wire_binary, PATH_TEXT_MAX) binary_record_t;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, PATH_USERS);
	__type(key, __u32);
	__type(value, binary_record_t);
} binary_records SEC(".maps");

/* Huge pages are files to the kernel. So are shared memory and a memfd, without a name. */
static bool is_memory(const struct region *region)
{
	const struct inode *inode = region__inode(region);
	const unsigned long magic = BPF_CORE_READ(inode, i_sb, s_magic);

	return !inode || magic == HUGETLBFS_MAGIC ||
	       (magic == TMPFS_MAGIC && !BPF_CORE_READ(inode, i_nlink));
}

/* The kernel remembers where it has put the program's code, whatever has taken its place. */
static __always_inline bool copies_program(struct region *region)
{
	const struct mm_struct *mm = (const struct mm_struct *)region->mm;
	const __u64 code = BPF_CORE_READ(mm, start_code) & ~(CODE_PAGE_SIZE - 1ULL);
	const struct file *program = BPF_CORE_READ(mm, exe_file);

	if (region->end <= code || region->start >= BPF_CORE_READ(mm, end_code) || !program ||
	    region__inode(region) == BPF_CORE_READ(program, f_inode))
		return false;
	if (region->start < code)
		region->start = code;
	region->offset = OFFSET_FROM_CODE + region->start - code;
	region->file = (__u64)program;
	return true;
}

/*
 * Global, so that the verifier goes through it once. Replaces a region with the nearest mapping of
 * a file on one side of it. Returns false if a gap comes first.
 */
__noinline int mapped_file__neighbour(struct region *region, int upwards)
{
	if (!region)
		return false;
	for (int i = 0; i < PIECES_MAX; i++) {
		if (vma__find(region->mm, upwards ? region->end : region->start - 1, region) ||
		    !region->mm)
			return false;
		if (!is_memory(region))
			return true;
	}
	return false;
}

/* The kernel leaves the gaps between the segments of these two open, and any memory may go there. */
static __always_inline bool was_loaded_by_kernel(const struct region *region)
{
	const struct mm_struct *mm = (const struct mm_struct *)region->mm;

	return region__inode(region) == BPF_CORE_READ(mm, exe_file, f_inode) ||
	       region->start - region->offset == auxv__value(region->mm, AT_BASE);
}

/*
 * A loader keeps a library's whole range, gaps included, for mappings of the file. So memory
 * between two of those, which are in the order of the file and no closer than they are in it, has
 * been put over a part of the library. That part is code if it follows code, or the headers.
 */
static __always_inline bool copies_library(struct region *region)
{
	struct region side = *region;
	__u64 file, end, end_offset;
	const struct inode *inode;
	bool follows_code;

	if (!mapped_file__neighbour(&side, false))
		return false;
	follows_code = side.flags & VM_EXEC;
	if ((!follows_code && side.offset) || was_loaded_by_kernel(&side))
		return false;
	file = side.file;
	inode = region__inode(&side);
	end = side.end;
	end_offset = side.offset + side.end - side.start;

	side = *region;
	if (!mapped_file__neighbour(&side, true) || region__inode(&side) != inode ||
	    side.offset < end_offset || side.offset - end_offset > side.start - end)
		return false;
	region->offset = (follows_code ? end_offset : OFFSET_FROM_CODE) + region->start - end;
	region->file = file;
	return true;
}

/*
 * Programs put a copy of their code in its place, to have it in huge pages. And a JIT that may not
 * write to executable memory maps one file twice, shared and open for writing, as no loader does.
 */
__noinline int mapped_file__resolve(struct region *region)
{
	if (!region)
		return 0;
	if (is_memory(region) && (copies_program(region) || copies_library(region)))
		return 0;
	if (!region->file || region->flags & VM_SHARED) {
		region->file = 0;
		region->offset = 0;
	}
	return 0;
}

static __always_inline __u64 mtime_of(const void *inode)
{
	const struct inode___6_11 *split = inode;
	const struct inode___6_7 *hidden = inode;
	const struct inode *plain = inode;

	if (bpf_core_field_exists(split->i_mtime_sec))
		return BPF_CORE_READ(split, i_mtime_sec) * 1000000000 +
		       BPF_CORE_READ(split, i_mtime_nsec);
	if (bpf_core_field_exists(hidden->__i_mtime))
		return BPF_CORE_READ(hidden, __i_mtime.tv_sec) * 1000000000 +
		       BPF_CORE_READ(hidden, __i_mtime.tv_nsec);
	return BPF_CORE_READ(plain, i_mtime.tv_sec) * 1000000000 +
	       BPF_CORE_READ(plain, i_mtime.tv_nsec);
}

static __always_inline void describe_process(const struct task_struct *task,
					     struct wire_binary *payload)
{
	const struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	payload->born_ns = BPF_CORE_READ(leader, start_boottime);
	payload->tid = task__tid(task);
	payload->pid = task__tid(leader);
	payload->mount_ns = BPF_CORE_READ(task, nsproxy, mnt_ns, ns.inum);
}

/* The recorder is woken at once, to get hold of the file before anyone deletes it. */
static __always_inline __u32 announce(const struct task_struct *task, const struct region *region,
				      const struct binary_key *key, __u32 user)
{
	binary_record_t *record = bpf_map_lookup_elem(&binary_records, &user);
	const struct file *file = (const struct file *)region->file;
	__u32 number = BINARY_NONE;
	__u64 size = 1;

	if (!record)
		return BINARY_NONE;
	record->text[0] = '\0';
	if (file) {
		size = bpf_probe_read_kernel_str(record->text, PATH_TEXT_MAX, path__of(file, user));
		number = BINARY_VDSO + 1 + __sync_fetch_and_add(&control.binaries, 1);
	}
	size = opaque(size);
	if (size > PATH_TEXT_MAX)
		return BINARY_NONE;

	record->header.type = WIRE_BINARY;
	record->payload.size = key->size;
	record->payload.mtime_ns = key->time_ns;
	record->payload.start = region->start;
	record->payload.end = region->end;
	record->payload.number = number;
	describe_process(task, &record->payload);
	/* If the recorder does not hear of it, the number stands for a file that is not known. */
	if (!ring__send_shared(&record->origin, offsetof(binary_record_t, text) + size,
			       BPF_RB_FORCE_WAKEUP))
		bpf_map_update_elem(&binaries, key, &number, BPF_ANY);
	return number;
}

__noinline __u32 mapped_file__number(__u64 address, struct region *region, __u32 user)
{
	const struct task_struct *task = (const struct task_struct *)address;
	const struct mm_struct *mm;
	const struct inode *inode;
	struct binary_key key;
	const __u32 *number;

	if (!region)
		return BINARY_NONE;
	mm = (const struct mm_struct *)region->mm;
	inode = region__inode(region);
	if (inode) {
		key.address = (__u64)inode;
		key.id = BPF_CORE_READ(inode, i_ino);
		key.size = BPF_CORE_READ(inode, i_size);
		key.time_ns = mtime_of(inode);
	} else if (region->start == (__u64)BPF_CORE_READ(mm, context.vdso)) {
		/* The recorder has only its own vDSO to offer, which is the 64-bit one. */
		return region->start >> 32 ? BINARY_VDSO : BINARY_NONE;
	} else {
		key.address = region->mm;
		key.id = BPF_CORE_READ(task, tgid);
		key.size = BPF_CORE_READ(task, nsproxy, mnt_ns, ns.inum);
		key.time_ns = BPF_CORE_READ(task, group_leader, start_boottime);
	}
	number = bpf_map_lookup_elem(&binaries, &key);
	return number ? *number : announce(task, region, &key, user);
}
