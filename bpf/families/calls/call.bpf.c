// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The entries and exits of traced functions. These programs stay on one CPU, but can be preempted.
 */
#include "arch.h"
#include "arch_probe.h"
#include "core/preempt.h"
#include "core/task.h"
#include "core/trigger.h"
#include "families/calls/stage.h"

#define GO_STACK_BITS 30 /* a goroutine's stack is limited to 1 GB */

/* The recorder sets the sizes of all four. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct call_site);
} call_sites SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct function_start);
	__type(value, __u32);
} function_starts SEC(".maps");

/* A frame, and not a task: a goroutine may go on in another thread. */
struct frame_key {
	__u64 sp;
	__u32 process;
	__u32 function;
};

/* The frames that have just jumped back to their own entry. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, struct frame_key);
	__type(value, __u8);
} looping_frames SEC(".maps");

/* When the calls that triggers look at began. One that never returns drops out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, struct frame_key);
	__type(value, __u64);
} timed_frames SEC(".maps");

static __always_inline struct frame_key frame_key(const struct call_site *site, __u64 sp)
{
	return (struct frame_key){ sp, bpf_get_current_pid_tgid() >> 32, site->function };
}

static __always_inline void time_call(const struct cpu_state *cpu, const struct call_site *site,
				      const struct ev_branch *branch, __u64 now)
{
	const struct frame_key key = frame_key(site, branch->sp);
	const __u64 *since_ns;

	if (branch->kind == BRANCH_CALL) {
		bpf_map_update_elem(&timed_frames, &key, &now, BPF_ANY);
		return;
	}
	since_ns = bpf_map_lookup_elem(&timed_frames, &key);
	if (since_ns)
		trigger__check(site->triggers, cpu->task, *since_ns, now);
	bpf_map_delete_elem(&timed_frames, &key);
}

static __noinline void emit(struct cpu_state *cpu, const struct call_site *site,
			    const struct ev_branch *branch)
{
	RECORD(ev_branch) record;

	record__init(&record, EV_BRANCH, cpu->task, bpf_ktime_get_ns());
	record.payload = *branch;
	record.payload.flags |= BRANCH_PROBED;
	if (config.triggers.call && site->triggers)
		time_call(cpu, site, branch, record.header.time);
	emit_from_uprobe(cpu, &record);
}

/*
 * Go moves a stack when it grows, so there a frame's place is its depth, in a range of addresses
 * that stands for the goroutine. A goroutine begins with the bounds of its stack.
 */
static __always_inline __u64 frame_place(const struct pt_regs *regs, const struct call_site *site)
{
	const __u64 g = goroutine(regs), sp = REG_SP(regs);
	struct {
		__u64 low, high;
	} stack;

	if (!(site->flags & SITE_GO) ||
	    bpf_probe_read_user(&stack, sizeof(stack), (const void *)g) || sp < stack.low ||
	    sp >= stack.high)
		return sp;
	return (((__u64)(__u32)(g >> 3) + 1) << GO_STACK_BITS) - (stack.high - sp);
}

static __always_inline void enter(struct cpu_state *cpu, const struct pt_regs *regs,
				  const struct call_site *site, __u64 sp)
{
	if (site->flags & SITE_LOOP_HEAD) {
		const struct frame_key key = frame_key(site, sp);

		if (bpf_map_lookup_elem(&looping_frames, &key)) {
			bpf_map_delete_elem(&looping_frames, &key);
			return;
		}
	}
	__sync_fetch_and_add(&cpu->probed_calls, 1);
	emit(cpu, site,
	     &(struct ev_branch){
		     .from = return_address(regs),
		     .to = REG_IP(regs) - (site->address - site->body.start),
		     .sp = sp,
		     .to_function = site->function,
		     .kind = BRANCH_CALL,
		     .flags = BRANCH_TO_START | BRANCH_FROM_AFTER,
	     });
}

static __always_inline void jump(struct cpu_state *cpu, const struct pt_regs *regs,
				 const struct call_site *site, __u64 sp)
{
	const __u64 bias = REG_IP(regs) - site->address;
	const __u64 to = jump_target(regs, &site->jump, bias);
	const struct function_start start = { to - bias, site->file };
	const __u32 *function;

	if (start.address >= site->body.start && start.address <= site->entry) {
		const struct frame_key key = frame_key(site, sp);

		bpf_map_update_elem(&looping_frames, &key, &(__u8){ 0 }, BPF_ANY);
		return;
	}
	if (!to || code_range__holds(&site->body, start.address) ||
	    code_range__holds(&site->cold, start.address))
		return;

	function = bpf_map_lookup_elem(&function_starts, &start);
	emit(cpu, site,
	     &(struct ev_branch){
		     .from = REG_IP(regs),
		     .to = to,
		     .sp = sp,
		     .from_function = site->function,
		     .to_function = function ? *function : 0,
		     .kind = BRANCH_JUMP,
		     .flags = function ? BRANCH_TO_START : 0,
	     });
}

/* Where it is not known how far an escape goes, the model hears only that one is under way. */
static __always_inline void escape(struct cpu_state *cpu, const struct pt_regs *regs,
				   const struct call_site *site)
{
	__u64 sp = 0;

	if (site->flags & SITE_CATCH) {
		sp = REG_SP(regs);
	} else if (site->flags & SITE_RESTORE) {
		sp = restored_sp(regs, site->jump.displacement);
		/* It was saved as it is after a return. */
		if (sp)
			sp -= CALL_PUSHES;
	}
	emit(cpu, site,
	     &(struct ev_branch){
		     .from = REG_IP(regs),
		     .sp = sp,
		     .kind = sp ? BRANCH_LAND : BRANCH_THROW,
	     });
}

static __always_inline const struct call_site *site_of(struct pt_regs *regs)
{
	const __u32 index = bpf_get_attach_cookie(regs);

	return bpf_map_lookup_elem(&call_sites, &index);
}

SEC("uprobe.s")
int on_call_site(struct pt_regs *regs)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_NONE);
	const struct call_site *site = site_of(regs);
	__u64 sp;

	preempt__keep_own_stack(regs);
	if (!cpu || !site)
		return 0;
	if (site->flags & (SITE_THROW | SITE_CATCH | SITE_RESTORE)) {
		escape(cpu, regs, site);
		return 0;
	}
	sp = frame_place(regs, site);
	if (site->flags & SITE_ENTRY)
		enter(cpu, regs, site, sp);
	if (site->flags & SITE_RETURN)
		emit(cpu, site,
		     &(struct ev_branch){
			     .from = REG_IP(regs),
			     .to = return_address(regs),
			     .sp = sp,
			     .from_function = site->function,
			     .kind = BRANCH_RETURN,
		     });
	else if (site->flags & SITE_JUMP && jump_is_taken(regs, &site->jump))
		jump(cpu, regs, site, sp);
	return 0;
}

/* The function has returned, so its return address has been popped. */
SEC("uretprobe")
int on_fast_return(struct pt_regs *regs)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_UNSURE);
	const struct call_site *site = site_of(regs);

	preempt__keep_own_stack(regs);
	if (cpu && site)
		emit(cpu, site,
		     &(struct ev_branch){
			     .to = REG_IP(regs),
			     .sp = REG_SP(regs) - CALL_PUSHES,
			     .from_function = site->function,
			     .kind = BRANCH_RETURN,
		     });
	return 0;
}
