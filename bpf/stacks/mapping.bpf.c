// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/mman.h>
#include <linux/personality.h>

#include "core/preempt.h"
#include "core/ring.h"
#include "core/snapshot.h"
#include "runtimes/runtimes.h"
#include "stacks/mapped_file.h"
#include "stacks/mapping.h"

/* How often to look while another thread changes the same place, which takes it microseconds. */
#define LOOKS_MAX 1024

/* Twice the mappings that the kernel allows by default, for the gaps between them. */
#define STEPS_MAX (1 << 17)

/* What a range may hold beside mappings. */
enum gaps {
	GAPS_NONE,   /* one that shows may be another thread's change, seen halfway */
	GAPS_INSIDE, /* but not at its start */
	GAPS_ANYWHERE,
};

/* A range of the current task's address space, of which all executable mappings are to be sent. */
struct scan {
	__u64 at, end;
	__u64 now;
	task_id_t task;
	__u32 gaps;	 /* enum gaps, for the part that is left */
	__u32 last_step; /* in which it got ahead */
	__u32 path_user;
};

/*
 * Apart, since the way to a file's number needs most of the stack that a program may have. A
 * runtime's frames can be read only once the recorder has heard where the process has put it.
 */
__noinline int mapping__send(__u64 task, task_id_t id, __u64 now, const struct region *region,
			     __u32 binary)
{
	struct cpu_state *cpu = cpu_state(bpf_get_smp_processor_id());
	struct {
		struct wire_origin origin;
		struct wire_header header;
		struct ev_map payload;
		struct wire_mapper mapper;
	} record;
	long err;

	if (!records_mappings() || !cpu || !region || now >= control.stop_ns)
		return 0;
	record__init(&record, EV_MAP, id, now);
	record.payload.start = region->start;
	record.payload.size = region->end - region->start;
	record.payload.offset = region->offset;
	record.payload.binary = binary;
	if (runtimes__may_own(binary)) {
		const struct mm_struct *mm = (const struct mm_struct *)region->mm;

		record.mapper.space = space_key(BPF_CORE_READ(mm, start_stack),
						BPF_CORE_READ(mm, start_code),
						(__u64)BPF_CORE_READ(mm, exe_file));
		record.mapper.tid = task__tid((const struct task_struct *)task);
		record.mapper.wanted = true;
	}
	err = ring__send_shared(&record.origin, sizeof(record),
				record.mapper.wanted ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
	if (!err && record.mapper.wanted)
		__sync_fetch_and_add(&control.wanted_maps, 1);
	return ring__account(cpu, LOSS_MAPPING, now, err);
}

static __always_inline void send(__u64 task, task_id_t id, __u64 now, struct region *region,
				 enum path_user user)
{
	mapped_file__resolve(region);
	mapping__send(task, id, now, region, mapped_file__number(task, region, user));
}

/* It keeps nothing but the region across its calls, for want of stack on Linux 6.1. */
static long scan_step(__u32 step, struct scan *scan)
{
	struct region region = { 0 };
	const int failed = vma__find((__u64)QUICK_READ(bpf_get_current_task_btf(), mm), scan->at,
				     &region);
	const bool last_look = step - scan->last_step >= LOOKS_MAX;
	__u32 binary;

	if (failed)
		return last_look;
	/* A gap that stays is real: another thread has unmapped the range already. */
	if (!region.mm && scan->gaps != GAPS_ANYWHERE && !last_look)
		return 0;
	if (scan->gaps == GAPS_INSIDE)
		scan->gaps = GAPS_ANYWHERE;
	scan->last_step = step;
	scan->at = region.end ?: scan->end;
	if (region.flags & VM_EXEC) {
		mapped_file__resolve(&region);
		binary = mapped_file__number(bpf_get_current_task(), &region, scan->path_user);
		mapping__send(bpf_get_current_task(), scan->task, scan->now, &region, binary);
	}
	return scan->at >= scan->end;
}

static __always_inline void run_scan(struct scan *scan)
{
	struct cpu_state *cpu;

	bpf_loop(STEPS_MAX, scan_step, scan, 0);
	cpu = cpu_state(bpf_get_smp_processor_id());
	if (cpu && scan->at < scan->end)
		ring__drop(cpu, LOSS_MAPPING);
}

/* To old programs, which ask for it by their personality, whatever can be read is executable. */
static __always_inline bool asks_for_code(__u64 protection)
{
	return protection & PROT_EXEC ||
	       (protection & PROT_READ &&
		bpf_get_current_task_btf()->personality & READ_IMPLIES_EXEC);
}

static __always_inline bool set_range(struct scan *scan, __u64 start, __u64 size, enum gaps gaps)
{
	scan->at = start;
	scan->end = start + size;
	scan->gaps = gaps;
	return scan->end > start;
}

/* ipc() leaves the address of the segment in the caller's memory. */
static __always_inline bool range_of_ipc(struct scan *scan, const struct pt_regs *regs)
{
	__u32 address;

	return ipc_is_shmat(syscall_argument(regs, 0)) &&
	       !bpf_probe_read_user(&address, sizeof(address),
				    (const void *)syscall_argument(regs, 3)) &&
	       set_range(scan, address, 1, GAPS_NONE);
}

/*
 * Global, so that the verifier goes through it once. Returns false if the syscall has made nothing
 * executable. One byte is range enough for a single mapping, since that is sent whole.
 */
__noinline int mapping__range_of_syscall(struct scan *scan, __u64 registers, long result)
{
	const struct pt_regs *regs = (const struct pt_regs *)registers;
	const struct mm_struct *mm = bpf_get_current_task_btf()->mm;
	const enum mapping_call call = mapping_call_in(regs);
	const __u64 first = syscall_argument(regs, 0);

	/* An mprotect that fails keeps what it has done up to there. */
	if (!scan || (result < 0 && call != CALL_MPROTECT))
		return false;
	switch (call) {
	case CALL_MMAP:
		return asks_for_code(syscall_argument(regs, 2)) &&
		       set_range(scan, result, 1, GAPS_NONE);
	case CALL_OLD_MMAP:
	case CALL_SHMAT:
		return set_range(scan, result, 1, GAPS_NONE);
	case CALL_MPROTECT:
		return asks_for_code(syscall_argument(regs, 2)) &&
		       set_range(scan, first, syscall_argument(regs, 1),
				 result ? GAPS_ANYWHERE : GAPS_NONE);
	case CALL_MREMAP:
		return set_range(scan, result, syscall_argument(regs, 2), GAPS_INSIDE);
	case CALL_REMAP_FILE_PAGES:
		return set_range(scan, first, 1, GAPS_NONE);
	case CALL_IPC:
		return range_of_ipc(scan, regs);
	case CALL_BRK:
		return asks_for_code(PROT_READ) && set_range(scan, result - 1, 1, GAPS_ANYWHERE);
	case CALL_ARCH_PRCTL:
		return prctl_maps_vdso(first) &&
		       set_range(scan, (__u64)mm->context.vdso, 1, GAPS_NONE);
	default:
		return false;
	}
}

__hidden void mapping__after_syscall(const struct cpu_state *cpu, const struct pt_regs *regs,
				     long result)
{
	struct scan scan = { .task = cpu->task, .path_user = PATH_FOR_MAPPING };

	if (!mapping__range_of_syscall(&scan, address_of(regs), result))
		return;
	scan.now = bpf_ktime_get_ns();
	run_scan(&scan);
}

__hidden void mapping__after_exec(const struct cpu_state *cpu, __u64 now)
{
	struct scan scan = {
		.end = ~0ULL,
		.now = now,
		.task = cpu->task,
		.gaps = GAPS_ANYWHERE,
		.path_user = PATH_FOR_EXEC,
	};

	run_scan(&scan);
}

/*
 * Global, so that the verifier goes through it once. The region is that of a mapping which the
 * kernel is storing in a tree. Makes it what there is to tell, or returns false.
 *
 * A mapping that is merged or split may not have its new bounds yet, but its place in the tree has.
 *
 * The other two cases are for kernels that do without on_space_unlock(). An mprotect changes the
 * flags only after it has split or merged mappings, so its arguments say what becomes code. One
 * that does neither goes unseen, and its code must not get the names of what was there before. So
 * code is called generated when it goes to another tree, as it does to be unmapped.
 */
__noinline int mapping__region_of_store(struct region *region, __u64 address)
{
	const struct ma_state *state = (const struct ma_state *)address;
	const struct pt_regs *regs = (const struct pt_regs *)address_of(current_user_regs());
	const struct mm_struct *mm;

	if (!region)
		return false;
	mm = (const struct mm_struct *)region->mm;
	if (BPF_CORE_READ(state, tree) != &mm->mm_mt) {
		region->mm = 0;
		return region->file && region->flags & VM_EXEC;
	}
	if (mapping_call_in(regs) == CALL_MPROTECT && !region->file) {
		region->start = syscall_argument(regs, 0);
		region->end = region->start + ((syscall_argument(regs, 1) + config.page_size - 1) &
					       -config.page_size);
		return asks_for_code(syscall_argument(regs, 2));
	}
	region->offset += BPF_CORE_READ(state, index) - region->start;
	region->start = BPF_CORE_READ(state, index);
	region->end = BPF_CORE_READ(state, last) + 1;
	return !!(region->flags & VM_EXEC);
}

static __always_inline bool is_in_mprotect(const struct cpu_state *cpu)
{
	return mapping_call_of(syscall_number(cpu__user_regs(cpu))) == CALL_MPROTECT;
}

/* A light recording sees no syscall end. An exec has its mappings sent when it is done. */
PREEMPTIBLE_PROG(ma_write, on_tree_write, const char *function, struct ma_state *state,
		 unsigned long pivot, void *entry)
{
	const struct cpu_state *cpu = entry ? target_cpu(SYSCALL_NONE) : NULL;
	const struct vm_area_struct *vma = entry;
	struct region region;
	__u32 binary = BINARY_NONE;

	/* Most stores are of other things, or of data. */
	if (!cpu || BPF_CORE_READ_BITFIELD(cpu__current(cpu), in_execve) ||
	    !(QUICK_READ(vma, vm_flags) & VM_EXEC || is_in_mprotect(cpu)))
		return 0;
	region__read(&region, (const struct vm_area_struct *)address_of(entry));
	if (!region.mm || region.mm != (__u64)QUICK_READ(cpu__current(cpu), mm) ||
	    !mapping__region_of_store(&region, address_of(state)))
		return 0;
	if (region.mm) {
		mapped_file__resolve(&region);
		binary = mapped_file__number(bpf_get_current_task(), &region, PATH_FOR_MAPPING);
	} else {
		region.offset = 0;
	}
	mapping__send(bpf_get_current_task(), cpu->task, bpf_ktime_get_ns(), &region, binary);
	return 0;
}

/* An mprotect has done its work when it lets go of the lock. Whether it has failed is not known. */
PREEMPTIBLE_PROG(mmap_lock_released, on_space_unlock, struct mm_struct *mm)
{
	const struct cpu_state *cpu = target_cpu(SYSCALL_NONE);

	if (cpu && is_in_mprotect(cpu) && cpu__syscall_in_progress(cpu) != SYSCALL_NONE)
		mapping__after_syscall(cpu, current_user_regs(), -EAGAIN);
	return 0;
}

__hidden void mapping__offer_dump(struct seq_file *reader, const struct task_struct *task,
				  const struct task_info *info)
{
	struct dump_thread thread;

	thread.mm = (__u64)BPF_CORE_READ(task, mm);
	if (!thread.mm || BPF_CORE_READ(task, flags) & PF_KTHREAD)
		return;
	thread.task = info->id;
	thread.pid = task__tid(BPF_CORE_READ(task, group_leader));
	thread.tid = task__tid(task);
	thread.fresh = info->fresh;
	/* To an iterator, 0 means every task. */
	if (thread.pid && thread.tid)
		bpf_seq_write(reader, &thread, sizeof(thread));
}

/* The recorder runs this for one process at a time. A byte tells it that the space was found. */
SEC("iter/task_vma")
int snapshot_mapping(struct bpf_iter__task_vma *ctx)
{
	const struct dump_thread *thread = &control.dumped;
	const struct vm_area_struct *vma = ctx->vma;
	struct task_struct *task = ctx->task;
	struct region region;

	if (!task || !vma || (__u64)BPF_CORE_READ(vma, vm_mm) != thread->mm)
		return 0;
	if (!ctx->meta->seq_num)
		bpf_seq_write(ctx->meta->seq, &(char){ 0 }, 1);
	region__read(&region, vma);
	if (region.flags & VM_EXEC)
		send(address_of(task), thread->task,
		     thread->fresh ? bpf_ktime_get_ns() : snapshot__time(), &region,
		     PATH_FOR_SNAPSHOT);
	return 0;
}
