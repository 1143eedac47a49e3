/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * On Linux 7.2 a tracepoint's program can be preempted wherever the code around it can. That
 * does two kinds of harm.
 *
 * Other tasks find the CPU's state half changed. So the program holds preemption off.
 *
 * Until the preempted task is back, the kernel skips that program for all others on the CPU, even
 * if it was preempted after its last instruction. So the recorder attaches spares after it: programs
 * that do nothing but jump into it, which the kernel does not guard against. An event goes to the
 * first copy, the program or a spare, that is not skipped.
 */
#ifndef WEFT_BPF_CORE_PREEMPT_H
#define WEFT_BPF_CORE_PREEMPT_H

#include "core/context.h"

/* Whether the copy that has this cookie is to handle the event. Interrupts are off. */
int preempt__claim(__u32 cookie);

/*
 * Takes how often this CPU has skipped the last copy of a program, and returns how many of those
 * events no copy has handled. Interrupts are off.
 */
__u64 preempt__settle(__u32 slot, __u64 skips);

#define preempt__call_with(stand_in, flags) ((void (*)(__u64 *))(stand_in))(flags)

static __always_inline bool preempt__is_my_turn(void *ctx)
{
	__u64 flags;
	bool claimed;

	preempt__call_with(CALL_IRQ_SAVE, &flags);
	claimed = preempt__claim(bpf_get_attach_cookie(ctx));
	preempt__call_with(CALL_IRQ_RESTORE, &flags);
	return claimed;
}

#define preempt__call(stand_in)                         \
	do {                                            \
		if (config.kernel.programs_preemptible) \
			((void (*)(void))(stand_in))(); \
	} while (0)

/*
 * Since Linux 6.13 a program may be given one stack for each CPU. That is too few for one that can be
 * preempted and run again there, as a uprobe's can, or through a spare. One with a tail call, even
 * in dead code, keeps the task's stack.
 */
static __always_inline void preempt__keep_own_stack(void *ctx)
{
	if (config.never)
		bpf_tail_call(ctx, NULL, 0);
}

/* What spares jump through. The recorder knows by this map's name that a program wants them. */
#define SPARES_MAP(name)                               \
	struct {                                       \
		__uint(type, BPF_MAP_TYPE_PROG_ARRAY); \
		__uint(max_entries, 1);                \
		__uint(key_size, sizeof(__u32));       \
		__uint(value_size, sizeof(__u32));     \
	} name SEC(".maps")

#define PROG_WITH_SPARES(tracepoint, name, spares, has_spares, args...)          \
	SPARES_MAP(spares);                                                      \
	static __always_inline int name##_body(unsigned long long *ctx, ##args); \
	SEC("tp_btf/" #tracepoint)                                               \
	int name(unsigned long long *ctx)                                        \
	{                                                                        \
		preempt__keep_own_stack(ctx);                                    \
		if ((has_spares) && !preempt__is_my_turn(ctx))                   \
			return 0;                                                \
		preempt__call(CALL_PREEMPT_DISABLE);                             \
		_Pragma("GCC diagnostic push");                                  \
		_Pragma("GCC diagnostic ignored \"-Wint-conversion\"");          \
		name##_body(___bpf_ctx_cast(args));                              \
		_Pragma("GCC diagnostic pop");                                   \
		preempt__call(CALL_PREEMPT_ENABLE);                              \
		return 0;                                                        \
	}                                                                        \
	static __always_inline int name##_body(unsigned long long *ctx, ##args)

/* Like BPF_PROG(), for a tracepoint that is hit with preemption on. */
#define PREEMPTIBLE_PROG(tracepoint, name, args...) \
	PROG_WITH_SPARES(tracepoint, name, name##_spares, config.has_spares, args)

/* The same for one where that is so only on PREEMPT_RT. */
#define RT_PREEMPTIBLE_PROG(tracepoint, name, args...)                                          \
	PROG_WITH_SPARES(tracepoint, name, name##_rt_spares, config.has_spares &&is_realtime(), \
			 args)

#endif
