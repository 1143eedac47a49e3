// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/mman.h>

#include "mapping.h"
#include "path.h"
#include "ring.h"
#include "snapshot.h"
#include "x86.h"

struct region {
	__u64 start, end, offset;
	__u64 file; /* its address, or 0 */
	bool executable;
};

struct binary_key {
	__u64 inode;
	__u64 size;
	__u64 mtime_ns;
};

/* The files that the recorder has been told of. One that drops out is only told again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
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

struct dump_request {
	task_id_t task;
	__u32 group; /* since the address may be reused */
	__u32 fresh;
};

/* By the address of the mm_struct: the iterator shows one thread of each, target or not. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u64);
	__type(value, struct dump_request);
} wanted_spaces SEC(".maps");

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

/* The recorder is woken at once, to get hold of the file before anyone deletes it. */
static __always_inline __u32 announce(const struct task_struct *task, const struct region *region,
				      const struct binary_key *key, __u32 user)
{
	binary_record_t *record = bpf_map_lookup_elem(&binary_records, &user);
	__u32 number;
	__u64 size;

	if (!record)
		return BINARY_NONE;
	size = opaque(bpf_probe_read_kernel_str(record->text, PATH_TEXT_MAX,
						path__of((const struct file *)region->file, user)));
	if (size > PATH_TEXT_MAX)
		return BINARY_NONE;

	number = BINARY_VDSO + 1 + __sync_fetch_and_add(&control.binaries, 1);
	record->header.type = WIRE_BINARY;
	record->payload.size = key->size;
	record->payload.mtime_ns = key->mtime_ns;
	record->payload.start = region->start;
	record->payload.end = region->end;
	record->payload.pid = task__tid(task);
	record->payload.mount_ns = BPF_CORE_READ(task, nsproxy, mnt_ns, ns.inum);
	record->payload.number = number;
	if (ring__send_shared(&record->origin, offsetof(binary_record_t, text) + size,
			      BPF_RB_FORCE_WAKEUP))
		return BINARY_NONE;
	bpf_map_update_elem(&binaries, key, &number, BPF_ANY);
	return number;
}

/* Global, so that the verifier goes through it once. */
__noinline __u32 binary_of(__u64 address, struct region *region, __u32 user)
{
	const struct task_struct *task = (const struct task_struct *)address;
	const struct inode *inode;
	const struct file *file;
	struct binary_key key;
	const __u32 *number;

	if (!region)
		return BINARY_NONE;
	/* The recorder has only its own vDSO to offer, which is the 64-bit one. */
	if (!region->file)
		return region->start == (__u64)BPF_CORE_READ(task, mm, context.vdso) &&
				       region->start >> 32 ?
			       BINARY_VDSO :
			       BINARY_NONE;

	file = (const struct file *)region->file;
	inode = BPF_CORE_READ(file, f_inode);
	key = (struct binary_key){ (__u64)inode, BPF_CORE_READ(inode, i_size), mtime_of(inode) };
	number = bpf_map_lookup_elem(&binaries, &key);
	return number ? *number : announce(task, region, &key, user);
}

static __noinline void send(__u64 task, task_id_t id, __u64 now, struct region *region,
			    enum path_user user)
{
	LIFECYCLE_RECORD(ev_map, 0) record;

	record__init(&record, EV_MAP, id, now);
	record.payload.start = region->start;
	record.payload.size = region->end - region->start;
	record.payload.offset = region->offset;
	record.payload.binary = binary_of(task, region, user);
	ring__send_shared_event(&record.origin, sizeof(record), LOSS_MAPPING);
}

static long read_region(struct task_struct *task, const struct vm_area_struct *vma,
			struct region *region)
{
	region->start = vma->vm_start;
	region->end = vma->vm_end;
	region->offset = vma->vm_pgoff * X86_PAGE_SIZE;
	region->file = (__u64)BPF_CORE_READ(vma, vm_file);
	region->executable = vma->vm_flags & VM_EXEC;
	return 0;
}

__hidden void mapping__after_syscall(const struct cpu_state *cpu, const struct pt_regs *regs,
				     long result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct mmap_args args = mmap_args_of(regs);
	struct region region = { 0 };

	if (result < 0 || !(args.protection & PROT_EXEC) || !args.size ||
	    task->thread_info.status & TS_COMPAT)
		return;
	region.start = args.is_mmap ? (__u64)result : args.address;
	region.end = region.start + ((args.size + X86_PAGE_SIZE - 1) & -X86_PAGE_SIZE);
	if (args.is_mmap && !(args.flags & MAP_ANONYMOUS)) {
		region.file = (__u64)file_of(bpf_get_current_task_btf(), args.fd);
		region.offset = args.offset;
	}
	/* If another thread has the address space locked, the range counts as anonymous. */
	if (!args.is_mmap)
		bpf_find_vma(task, args.address, read_region, &region, 0);
	send(bpf_get_current_task(), cpu->task, bpf_ktime_get_ns(), &region, PATH_FOR_MAPPING);
}

/* The kernel maps the program, its interpreter and the vDSO; and starts in the second. */
__hidden void mapping__after_exec(const struct cpu_state *cpu, __u64 now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const __u64 places[] = {
		task->mm->start_code,
		task->mm->end_code - 1,
		current_user_regs()->ip,
		(__u64)task->mm->context.vdso,
	};
	struct region region = { 0 };

#pragma unroll
	for (unsigned int i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
		if (places[i] >= region.start && places[i] < region.end)
			continue;
		if (!bpf_find_vma(task, places[i], read_region, &region, 0) && region.executable)
			send(bpf_get_current_task(), cpu->task, now, &region, PATH_FOR_MAPPING);
	}
}

__hidden void mapping__want_dump(const struct task_struct *task, const struct task_info *info)
{
	const struct dump_request request = { info->id, task->tgid, info->fresh };
	const __u64 mm = (__u64)BPF_CORE_READ(task, mm);

	if (mm)
		bpf_map_update_elem(&wanted_spaces, &mm, &request, BPF_ANY);
}

SEC("iter/task_vma")
int snapshot_mapping(struct bpf_iter__task_vma *ctx)
{
	const struct vm_area_struct *vma = ctx->vma;
	struct task_struct *task = ctx->task;
	const struct dump_request *request;
	struct region region = { 0 };
	__u64 mm;

	if (!task || !vma || !(vma->vm_flags & VM_EXEC))
		return 0;
	mm = (__u64)BPF_CORE_READ(task, mm);
	request = bpf_map_lookup_elem(&wanted_spaces, &mm);
	if (!request || request->group != (__u32)task->tgid)
		return 0;
	read_region(task, vma, &region);
	send(address_of(task), request->task,
	     request->fresh ? bpf_ktime_get_ns() : snapshot__time(), &region, PATH_FOR_SNAPSHOT);
	return 0;
}
