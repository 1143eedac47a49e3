// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "stack.h"
#include "kernel_stack.h"
#include "ring.h"
#include "snapshot.h"
#include "task.h"
#include "x86.h"

/* The recorder sets the sizes of both. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} stack_ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct stack_scratch));
} stack_scratch SEC(".maps");

struct copy {
	struct task_struct *task; /* only if it is not the current one */
	struct stack_copy_head *head;
	__u64 start;
	__u64 size;
	__u64 readable; /* up to the last page that could be read */
};

static __always_inline __u64 nearer_top(__u64 top, __u64 candidate, __u64 sp)
{
	return candidate > sp && candidate < top ? candidate : top;
}

/*
 * The nearest of the places where a stack of this task is known to begin. The main thread's is
 * always among them, so that no copy reaches the arguments and the environment above it. A thread
 * that was running already has its TLS right above its stack.
 */
static __always_inline __u64 stack_top(const struct task_struct *task, __u64 sp)
{
	const struct task_info *info = task__lookup(task);
	const __u64 signal_stack = task->sas_ss_sp;
	__u64 top = task->mm->start_stack;

	top = nearer_top(top, info ? info->stack_top : 0, sp);
	top = nearer_top(top, task->thread.fsbase, sp);
	return sp > signal_stack ? nearer_top(top, signal_stack + task->sas_ss_size, sp) : top;
}

/* Returns where the nth page's part of the copy lies, and its size; 0 past the end. */
static __always_inline __u64 page_part(const struct copy *copy, __u32 page, __u64 *offset)
{
	const __u64 first = (copy->start & ~(STACK_PAGE - 1ULL)) + (__u64)page * STACK_PAGE;
	const __u64 end = first + STACK_PAGE - copy->start;
	__u64 size;

	*offset = opaque(page ? first - copy->start : 0);
	if (*offset >= config.stack_bytes || *offset >= copy->size)
		return 0;
	size = opaque((end < copy->size ? end : copy->size) - *offset);
	return opaque(size <= STACK_PAGE ? size : 0);
}

static __always_inline void note_page(struct copy *copy, __u32 page, long err, __u64 end)
{
	if (err)
		copy->head->holes[page / 64 % (STACK_PAGES_MAX / 64)] |= 1ULL << page % 64;
	else
		copy->readable = end;
}

static long copy_own_page(__u32 page, struct copy *copy)
{
	__u64 offset;
	const __u64 size = page_part(copy, page, &offset);

	if (!size)
		return 1;
	note_page(copy, page,
		  bpf_probe_read_user((char *)(copy->head + 1) + offset, size,
				      (const void *)(copy->start + offset)),
		  offset + size);
	return 0;
}

static long copy_other_page(__u32 page, struct copy *copy)
{
	__u64 offset;
	const __u64 size = page_part(copy, page, &offset);

	if (!size)
		return 1;
	note_page(copy, page,
		  bpf_copy_from_user_task((char *)(copy->head + 1) + offset, size,
					  (const void *)(copy->start + offset), copy->task, 0),
		  offset + size);
	return 0;
}

/* Within exec, the registers are still the old program's when the memory is the new one's. */
static __always_inline bool has_user_stack(const struct task_struct *task)
{
	return task->mm && !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) &&
	       !BPF_CORE_READ_BITFIELD(task, in_execve);
}

/* Fills in all of the record but the copy's bytes. Returns false if there is nothing to copy. */
static __always_inline bool prepare(struct stack_scratch *scratch, struct task_struct *task,
				    long kernel_bytes, struct copy *copy)
{
	__u64 frames = opaque(kernel_bytes > 0 ? (__u64)kernel_bytes / 8 : 0), top;
	struct stack_copy_head *head;

	if (frames > KERNEL_FRAMES_MAX)
		frames = KERNEL_FRAMES_MAX;
	scratch->payload = (struct ev_raw_stack){ .kernel_frames = frames, .ended = END_ROOT };
	if (!has_user_stack(task))
		return false;

	head = (void *)(scratch->text + frames * 8);
	bpf_probe_read_kernel(&head->regs, sizeof(head->regs),
			      (const void *)bpf_task_pt_regs(task));
	head->start = head->regs.sp - X86_RED_ZONE;
	head->holes[0] = head->holes[1] = 0;
	top = stack_top(task, head->regs.sp);

	*copy = (struct copy){ .head = head, .start = head->start };
	copy->size = top > head->start ? top - head->start : 0;
	scratch->payload.ended = END_UNSEALED;
	scratch->payload.cut = copy->size > config.stack_bytes;
	if (scratch->payload.cut)
		copy->size = config.stack_bytes;
	return true;
}

struct repair {
	const struct return_instance *next; /* innermost first */
	struct stack_copy_head *head;
	__u64 size;
	__u64 trampoline;
};

static long restore_return_address(__u32 step, struct repair *repair)
{
	const struct return_instance *instance = repair->next;
	const __u64 offset = opaque(BPF_CORE_READ(instance, stack) - repair->head->start);
	__u64 *slot;

	if (!instance)
		return 1;
	repair->next = BPF_CORE_READ(instance, next);
	if (offset >= config.stack_bytes || offset + sizeof(*slot) > repair->size)
		return 0;
	/* After a longjmp, the kernel still lists frames that are gone. */
	slot = (__u64 *)((char *)(repair->head + 1) + offset);
	if (*slot == repair->trampoline)
		*slot = BPF_CORE_READ(instance, orig_ret_vaddr);
	return 0;
}

/*
 * Makes the copy read as it would without probes. The kernel runs a probed instruction from a slot
 * in a page of its own, and sends fast returns to a trampoline in that page's first slot.
 */
static __noinline void hide_probes(const struct task_struct *task, const struct copy *copy)
{
	const struct uprobe_task *utask = BPF_CORE_READ(task, utask);
	const __u64 slot = BPF_CORE_READ(utask, xol_vaddr);
	const struct return_instance *innermost = BPF_CORE_READ(utask, return_instances);
	const __u64 caller_sp = BPF_CORE_READ(innermost, stack) + sizeof(__u64);
	struct user_regs *regs = &copy->head->regs;
	struct repair repair = { innermost, copy->head, copy->readable,
				 BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr) };

	if (BPF_CORE_READ(utask, active_uprobe) && regs->ip - slot < X86_UPROBE_SLOT)
		regs->ip += BPF_CORE_READ(utask, vaddr) - slot;
	if (!innermost)
		return;
	if (regs->ip - repair.trampoline < X86_UPROBE_SLOT &&
	    caller_sp - regs->sp <= X86_TRAMPOLINE_PUSHES) {
		regs->ip = BPF_CORE_READ(innermost, orig_ret_vaddr);
		regs->sp = caller_sp;
	}
	bpf_loop(MAX_URETPROBE_DEPTH, restore_return_address, &repair, 0);
}

static __always_inline void finish_copy(struct stack_scratch *scratch,
					const struct task_struct *task, const struct copy *copy)
{
	if (config.traces_calls)
		hide_probes(task, copy);
	scratch->payload.copy_size = sizeof(*copy->head) + copy->readable;
	scratch->payload.cut |= copy->readable < copy->size;
}

static __noinline void send(struct cpu_state *cpu, struct stack_scratch *scratch)
{
	const __u64 size = opaque(offsetof(struct stack_scratch, text) -
				  offsetof(struct stack_scratch, origin) +
				  scratch->payload.kernel_frames * 8 + scratch->payload.copy_size);
	__u64 flags = BPF_RB_NO_WAKEUP;

	if (size > sizeof(*scratch) + config.stack_bytes)
		return;
	scratch->origin.cpu = bpf_get_smp_processor_id();
	scratch->header.type = EV_RAW_STACK;
	cpu->unsignalled_stack_bytes += size;
	if (cpu->unsignalled_stack_bytes >= config.stack_wake_bytes) {
		cpu->unsignalled_stack_bytes = 0;
		flags = BPF_RB_FORCE_WAKEUP;
	}
	ring__account(cpu, LOSS_STACK, scratch->header.time,
		      bpf_ringbuf_output(&stack_ring, &scratch->origin, size, flags));
}

__hidden void stack__take(void *ctx, struct cpu_state *cpu, enum stack_reason reason, __u64 now)
{
	/* Only these two are taken with interrupts on. */
	const bool interruptible = reason == STACK_SYSCALL || reason == STACK_FAULT;
	const __u32 slot = 1 + bpf_get_smp_processor_id() * STACK_SCRATCH_PER_CPU + interruptible;
	struct stack_scratch *scratch = bpf_map_lookup_elem(&stack_scratch, &slot);
	struct copy copy;
	long kernel_bytes;
	__u64 size;

	if (!scratch || now >= control.stop_ns)
		return;
	if (scratch->busy) {
		ring__drop(cpu, LOSS_STACK);
		return;
	}
	scratch->busy = 1;
	barrier();

	if (reason == STACK_BLOCK || reason == STACK_WAKE)
		kernel_bytes = kernel_stack__get(ctx, cpu, scratch->text);
	else
		kernel_bytes = bpf_get_stack(ctx, scratch->text, KERNEL_FRAMES_MAX * 8, 0);
	if (prepare(scratch, bpf_get_current_task_btf(), kernel_bytes, &copy)) {
		/* One page that was never touched fails the whole read. */
		size = opaque(copy.size);
		if (size <= config.stack_bytes &&
		    !bpf_probe_read_user(copy.head + 1, size, (const void *)copy.start))
			copy.readable = size;
		else
			bpf_loop(STACK_PAGES_MAX, copy_own_page, &copy, 0);
		finish_copy(scratch, bpf_get_current_task_btf(), &copy);
	}
	scratch->header.time = now;
	scratch->header.task = cpu->task;
	scratch->payload.reason = reason;
	send(cpu, scratch);
	barrier();
	scratch->busy = 0;
}

SEC("perf_event")
int on_sample(void *ctx)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);

	if (cpu)
		stack__emit(ctx, cpu, STACK_SAMPLE, bpf_ktime_get_ns());
	return 0;
}

static __always_inline bool is_asleep(const struct task_struct *task)
{
	return task->__state != TASK_RUNNING && !(task->__state & TASK_DEAD) &&
	       !BPF_CORE_READ_BITFIELD(task, on_cpu);
}

SEC("iter.s/task")
int snapshot_stack(struct bpf_iter__task *ctx)
{
	struct stack_scratch *scratch = bpf_map_lookup_elem(&stack_scratch, &(__u32){ 0 });
	struct task_struct *task = ctx->task;
	const struct task_info *info;
	struct cpu_state *cpu;
	struct copy copy;
	__u16 switches;

	if (!scratch || !task)
		return 0;
	info = task__lookup(task);
	if (!info || info->scope != SCOPE_TARGET || !snapshot__covers(info))
		return 0;
	switches = info->switches;
	if (!is_asleep(task))
		return 0;

	scratch->header.time = snapshot__time();
	scratch->header.task = info->id;
	if (prepare(scratch, task,
		    bpf_get_task_stack(task, scratch->text, KERNEL_FRAMES_MAX * 8, 0), &copy)) {
		copy.task = task;
		bpf_loop(STACK_PAGES_MAX, copy_other_page, &copy, 0);
		finish_copy(scratch, task, &copy);
	}
	scratch->payload.reason = STACK_ASLEEP;

	/* If it ran meanwhile, the copy is of no one moment. */
	cpu = cpu_state(bpf_get_smp_processor_id());
	if (cpu && !BPF_CORE_READ_BITFIELD(task, on_cpu) && info->switches == switches &&
	    scratch->header.time < control.stop_ns)
		send(cpu, scratch);
	return 0;
}
