// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "stacks/stack.h"
#include "arch.h"
#include "arch_signal.h"
#include "core/ring.h"
#include "core/snapshot.h"
#include "core/task.h"
#include "families/light/glimpse.h"
#include "runtimes/runtimes.h"
#include "stacks/go.h"
#include "stacks/kernel_stack.h"
#include "stacks/scratch.h"

struct stack_copy_head {
	struct user_regs regs;
	struct stack_extent extent;
};

_Static_assert(sizeof(struct user_regs) <= USER_REGS_MAX, "the scratch has no room for these");

struct copy {
	struct task_struct *task; /* only if it is not the current one */
	struct stack_copy_head *head;
	__u64 start;
	__u64 size;
	__u64 readable; /* up to the last page that could be read */
	__u64 base;	/* where among the bytes it goes: 0, but for a second stack */
	struct span second;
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
__noinline __u64 stack__top(__u64 address, __u64 thread_pointer, __u64 sp)
{
	const struct task_struct *task = (const struct task_struct *)address;
	const struct task_info *info = task__lookup(task);
	const struct mm_struct *mm = QUICK_READ(task, mm);
	const __u64 signal_stack = QUICK_READ(task, sas_ss_sp);
	__u64 top = QUICK_READ(mm, start_stack);

	top = nearer_top(top, info ? info->stack_top : 0, sp);
	top = nearer_top(top, thread_pointer, sp);
	if (sp > signal_stack)
		top = nearer_top(top, signal_stack + QUICK_READ(task, sas_ss_size), sp);
	return top;
}

static __always_inline __u64 stack_top(const struct task_struct *task, __u64 sp)
{
	return stack__top(address_of(task), thread_pointer(task), sp);
}

/* Global, so that the verifier goes on from one outcome and not from each. */
__noinline int stack__find_own_go_stacks(const struct user_regs *regs, struct go_stacks *stacks)
{
	if (takes_stacks() && regs && stacks)
		go__find_stacks(NULL, thread_pointer(bpf_get_current_task_btf()), regs, stacks);
	return 0;
}

/* Returns where the nth page's part of the copy lies, and its size; 0 past the end. */
static __always_inline __u64 page_part(const struct copy *copy, __u32 page, __u64 *offset)
{
	const __u64 first = (copy->start & ~(STACK_PAGE - 1ULL)) + (__u64)page * STACK_PAGE;
	const __u64 end = first + STACK_PAGE - copy->start;
	const __u64 done = page ? first - copy->start : 0;
	__u64 size;

	*offset = opaque(copy->base + done);
	if (*offset >= config.stack_bytes || done >= copy->size)
		return 0;
	size = opaque((end < copy->size ? end : copy->size) - done);
	return opaque(size <= STACK_PAGE ? size : 0);
}

static __always_inline void note_page(struct copy *copy, __u32 page, long err, __u64 end)
{
	if (!err)
		copy->readable = end;
	else if (!copy->base)
		copy->head->extent.holes[page / 64 % (STACK_PAGES_MAX / 64)] |= 1ULL << page % 64;
}

static long copy_own_page(__u32 page, struct copy *copy)
{
	__u64 offset;
	const __u64 size = page_part(copy, page, &offset);

	if (!size)
		return 1;
	note_page(copy, page,
		  bpf_probe_read_user((char *)(copy->head + 1) + offset, size,
				      (const void *)(copy->start - copy->base + offset)),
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
					  (const void *)(copy->start - copy->base + offset),
					  copy->task, 0),
		  offset + size);
	return 0;
}

/* Within exec, the registers are still the old program's when the memory is the new one's. */
static __always_inline bool has_user_stack(const struct task_struct *task)
{
	return QUICK_READ(task, mm) && !(task->flags & (PF_KERNEL_ONLY | PF_EXITING)) &&
	       !BPF_CORE_READ_BITFIELD(task, in_execve);
}

/* Fills in all of the record but the copy's bytes. Returns false if there is nothing to copy. */
static __always_inline bool prepare(struct stack_scratch *scratch, struct task_struct *task,
				    bool is_current, long kernel_bytes, struct copy *copy)
{
	__u64 frames = opaque(kernel_bytes > 0 ? (__u64)kernel_bytes / 8 : 0), top;
	struct stack_copy_head *head;
	struct go_stacks go = { 0 };

	if (frames > KERNEL_FRAMES_MAX)
		frames = KERNEL_FRAMES_MAX;
	scratch->payload = (struct ev_raw_stack){ .kernel_frames = frames, .ended = END_ROOT };
	if (!has_user_stack(task))
		return false;

	head = (void *)(scratch->text + frames * 8);
	user_regs__read(&head->regs, task);
	head->extent.start = REG_SP(&head->regs) - RED_ZONE;
	head->extent.holes[0] = head->extent.holes[1] = 0;
	if (is_current)
		stack__find_own_go_stacks(&head->regs, &go);
	else
		go__find_stacks(task, thread_pointer(task), &head->regs, &go);
	user_regs__set_second(&head->regs, go.second_ip, go.second_link);
	top = nearer_top(stack_top(task, REG_SP(&head->regs)), go.top, REG_SP(&head->regs));

	*copy = (struct copy){ .head = head, .start = head->extent.start, .second = go.second };
	copy->size = top > head->extent.start ? top - head->extent.start : 0;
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
	__u64 at, end; /* the part of the stack that is left for the call at hand */
	__u64 original;
};

/*
 * A call has pushed its return address, or else the function has saved it somewhere beneath the
 * stack pointer of its entry. After a longjmp, the kernel still lists calls that are gone.
 */
static long restore_return_address(__u32 step, struct repair *repair)
{
	const struct return_instance *instance = repair->next;
	const __u64 offset = opaque(repair->at - repair->head->extent.start);
	__u64 *slot;

	if (repair->at >= repair->end) {
		repair->next = BPF_CORE_READ(instance, next);
		repair->original = BPF_CORE_READ(instance, orig_ret_vaddr);
		repair->end = BPF_CORE_READ(instance, stack) + CALL_PUSHES;
		if (CALL_PUSHES)
			repair->at = repair->end - CALL_PUSHES;
		return !instance;
	}
	repair->at += sizeof(*slot);
	if (offset >= config.stack_bytes || offset + sizeof(*slot) > repair->size)
		return !CALL_PUSHES;
	slot = (__u64 *)((char *)(repair->head + 1) + offset);
	if (plain_address(&repair->head->regs, *slot) == repair->trampoline)
		*slot = repair->original;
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
	const __u64 caller_sp = BPF_CORE_READ(innermost, stack) + CALL_PUSHES;
	struct user_regs *regs = &copy->head->regs;
	/* No bound may begin as a constant: Linux 6.1 would take it for one in every step. */
	struct repair repair = {
		.next = BPF_CORE_READ(innermost, next),
		.head = copy->head,
		.size = copy->readable,
		.trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr),
		.at = CALL_PUSHES ? caller_sp - CALL_PUSHES : copy->start,
		.end = caller_sp,
		.original = BPF_CORE_READ(innermost, orig_ret_vaddr),
	};

	if (BPF_CORE_READ(utask, active_uprobe) && REG_IP(regs) - slot < UPROBE_SLOT)
		REG_IP(regs) += BPF_CORE_READ(utask, vaddr) - slot;
	if (!innermost)
		return;
	if (REG_IP(regs) - repair.trampoline < UPROBE_SLOT &&
	    caller_sp - REG_SP(regs) <= TRAMPOLINE_PUSHES) {
		REG_IP(regs) = repair.original;
		REG_SP(regs) = caller_sp;
	}
	if (link_register(regs) == repair.trampoline)
		set_link_register(regs, repair.original);
	bpf_loop(2 * MAX_URETPROBE_DEPTH + config.stack_bytes / sizeof(__u64),
		 restore_return_address, &repair, 0);
}

static __always_inline void finish_copy(struct stack_scratch *scratch,
					const struct task_struct *task, const struct copy *copy)
{
	if (config.traces_calls)
		hide_probes(task, copy);
	scratch->payload.copy_size = sizeof(*copy->head) + copy->readable;
	scratch->payload.cut |= copy->readable < copy->size;
}

/*
 * Sets the copy up for the second stack, which gets the room that is left. False if there is none.
 */
static __noinline bool prepare_second(const struct task_struct *task, struct copy *copy)
{
	const __u64 used = opaque(copy->readable), sp = REG_SP(&copy->head->regs);
	char *const bytes = (char *)(copy->head + 1);
	struct span span = copy->second;

	if (sp - task->sas_ss_sp < task->sas_ss_size) {
		const __u64 before = signal__interrupted_sp(bytes, copy->start, used);

		span.start = before - RED_ZONE;
		span.end = before ? stack_top(task, before) : 0;
	}
	if (span.end <= span.start || used >= config.stack_bytes - sizeof(span.start))
		return false;
	__builtin_memcpy(bytes + used, &span.start, sizeof(span.start));
	copy->start = span.start;
	copy->base = copy->readable = used + sizeof(span.start);
	copy->size = span.end - span.start;
	if (copy->size > config.stack_bytes - copy->base)
		copy->size = config.stack_bytes - copy->base;
	return true;
}

static __always_inline void finish_second(struct stack_scratch *scratch, const struct copy *copy)
{
	scratch->payload.second_size = copy->readable - copy->base + sizeof(copy->start);
}

static __noinline void send(struct cpu_state *cpu, struct stack_scratch *scratch)
{
	const __u64 size = opaque(offsetof(struct stack_scratch, text) -
				  offsetof(struct stack_scratch, origin) +
				  stack_scratch__text_size(scratch));

	if (size > sizeof(*scratch) + config.stack_bytes + MANAGED_BYTES_MAX)
		return;
	scratch->header.type = EV_RAW_STACK;
	ring__account(cpu, LOSS_STACK, scratch->header.time,
		      stack_ring__send(&scratch->origin, size, false));
}

/*
 * Global, so that the verifier goes through it once. Fills in the payload of the current task's
 * stack. Returns false if that has no user part.
 */
__noinline int stack__copy_own(__u32 slot, long kernel_bytes)
{
	struct stack_scratch *scratch = bpf_map_lookup_elem(&stack_scratch, &slot);
	struct copy copy;
	__u64 size;

	if (!takes_stacks() || !scratch ||
	    !prepare(scratch, bpf_get_current_task_btf(), true, kernel_bytes, &copy))
		return false;
	/* One page that was never touched fails the whole read. */
	size = opaque(copy.size);
	if (size <= config.stack_bytes &&
	    !bpf_probe_read_user(copy.head + 1, size, (const void *)copy.start))
		copy.readable = size;
	else
		bpf_loop(STACK_PAGES_MAX, copy_own_page, &copy, 0);
	finish_copy(scratch, bpf_get_current_task_btf(), &copy);
	if (prepare_second(bpf_get_current_task_btf(), &copy)) {
		bpf_loop(STACK_PAGES_MAX, copy_own_page, &copy, 0);
		finish_second(scratch, &copy);
	}
	return true;
}

__hidden void stack__take(void *ctx, struct cpu_state *cpu, enum stack_reason reason, __u64 now)
{
	/* Only these are taken with interrupts on. */
	const bool interruptible = reason == STACK_SYSCALL || reason == STACK_FAULT ||
				   reason == STACK_GOROUTINE;
	const __u32 slot = 1 + bpf_get_smp_processor_id() * STACK_SCRATCH_PER_CPU + interruptible;
	struct stack_scratch *scratch = bpf_map_lookup_elem(&stack_scratch, &slot);
	long kernel_bytes;

	if (!scratch || now >= control.stop_ns)
		return;
	if (scratch->busy) {
		ring__drop(cpu, LOSS_STACK);
		return;
	}
	/*
	 * The flag and its two barriers guard the scratch as those in ring__stage() do the stage.
	 */
	scratch->busy = 1;
	barrier();

	if (reason == STACK_BLOCK || reason == STACK_WAKE || reason == STACK_PREEMPT)
		kernel_bytes = kernel_stack__get(ctx, cpu, scratch->text);
	else
		kernel_bytes = bpf_get_stack(ctx, scratch->text, KERNEL_FRAMES_MAX * 8, 0);
	/* A frame is named by the byte before it, as a return address must be. */
	if (reason == STACK_SAMPLE)
		++*(__u64 *)scratch->text;
	if (stack__copy_own(slot, kernel_bytes) && control.runtime_binaries)
		runtimes__add_own(slot);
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
	const __u64 now = bpf_ktime_get_ns();

	if (!cpu)
		return 0;
	if (is_light())
		glimpse__count_io(cpu, now);
	stack__emit(ctx, cpu, STACK_SAMPLE, now);
	return 0;
}

static __always_inline bool is_asleep(const struct task_struct *task)
{
	return task->__state != TASK_RUNNING && !(task->__state & TASK_DEAD) &&
	       !BPF_CORE_READ_BITFIELD(task, on_cpu);
}

static __noinline bool copy_other(struct stack_scratch *scratch, struct task_struct *task)
{
	struct copy copy;

	if (!prepare(scratch, task, false,
		     bpf_get_task_stack(task, scratch->text, KERNEL_FRAMES_MAX * 8, 0), &copy))
		return false;
	copy.task = task;
	bpf_loop(STACK_PAGES_MAX, copy_other_page, &copy, 0);
	finish_copy(scratch, task, &copy);
	if (prepare_second(task, &copy)) {
		bpf_loop(STACK_PAGES_MAX, copy_other_page, &copy, 0);
		finish_second(scratch, &copy);
	}
	return true;
}

SEC("iter.s/task")
int snapshot_stack(struct bpf_iter__task *ctx)
{
	struct stack_scratch *scratch = bpf_map_lookup_elem(&stack_scratch, &(__u32){ 0 });
	struct task_struct *task = ctx->task;
	const struct task_info *info;
	struct cpu_state *cpu;
	__u16 switches;

	if (!scratch || !task)
		return 0;
	info = task__lookup(task);
	if (!info || info->scope != SCOPE_TARGET || !snapshot__covers(info))
		return 0;
	switches = info->switches;
	if (!is_asleep(task))
		return 0;
	memory_barrier(); /* it has saved its registers before it let go of its CPU */

	scratch->header.time = snapshot__time();
	scratch->header.task = info->id;
	if (copy_other(scratch, task) && control.runtime_binaries)
		runtimes__add_other(task, 0);
	if (control.only_managed && !scratch->payload.managed_frames)
		return 0;
	scratch->payload.reason = STACK_ASLEEP;

	/* If it ran meanwhile, the copy is of no one moment. */
	memory_barrier();
	cpu = cpu_state(bpf_get_smp_processor_id());
	if (cpu && !BPF_CORE_READ_BITFIELD(task, on_cpu) && info->switches == switches &&
	    scratch->header.time < control.stop_ns)
		send(cpu, scratch);
	return 0;
}
