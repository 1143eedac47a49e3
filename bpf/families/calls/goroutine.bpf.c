// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The functions of Go's scheduler. A probe's cookie says which it is on; see call_site.h. */
#include "arch_probe.h"
#include "core/preempt.h"
#include "core/task.h"
#include "families/calls/stage.h"
#include "stacks/go.h"
#include "stacks/stack.h"

/* 0 for a system stack's g, and for none. */
static __always_inline __u64 id_of(__u64 g, __u64 id_offset)
{
	__u64 id;

	return g && read_memory(NULL, &id, sizeof(id), g + id_offset) ? id : 0;
}

/* The scheduler runs timers for no goroutine. */
static __always_inline __u64 find_waker(__u64 system)
{
	struct go_g g;

	if (!read_memory(NULL, &g, sizeof(g), system))
		return 0;
	return go__find_goroutine(NULL, g.m, system, &g);
}

/* Not inlined, so that its frame is gone when the stack is taken. Returns the event's time. */
static __noinline __u64 emit(struct cpu_state *cpu, struct pt_regs *regs, __u64 cookie)
{
	const __u64 id_offset = GO_SITE_ID_OFFSET(cookie);
	const __u8 step = GO_SITE_STEP(cookie);
	/* Older verifiers refuse a load from the context at an offset that the compiler selects. */
	const __u64 own = opaque(goroutine(regs)), argument = opaque(go_argument(regs));
	const __u64 waker = step == GOROUTINE_READY ? find_waker(own) : 0;
	RECORD(ev_goroutine) record;

	record__init(&record, EV_GOROUTINE, cpu->task, bpf_ktime_get_ns());
	record.payload.step = step;
	record.payload.waker = id_of(waker, id_offset);
	record.payload.id = id_of(step == GOROUTINE_PARK ? own : argument, id_offset);
	emit_from_uprobe(cpu, &record);
	return record.header.time;
}

SEC("uprobe")
int on_goroutine_site(struct pt_regs *regs)
{
	struct cpu_state *cpu = target_cpu(SYSCALL_NONE);
	const __u64 cookie = bpf_get_attach_cookie(regs);
	__u64 now;

	preempt__keep_own_stack(regs);
	if (!cpu)
		return 0;
	now = emit(cpu, regs, cookie);
	if (!(config.stack_reasons & 1 << STACK_GOROUTINE) ||
	    (GO_SITE_STEP(cookie) != GOROUTINE_PARK && GO_SITE_STEP(cookie) != GOROUTINE_READY))
		return 0;
	/* As for the stage, the scratch's own flag does not keep two of these programs apart. */
	if (__sync_lock_test_and_set(&cpu->probing, 1)) {
		ring__drop(cpu, LOSS_STACK);
		return 0;
	}
	stack__emit(regs, cpu, STACK_GOROUTINE, now);
	barrier();
	cpu->probing = 0;
	return 0;
}
