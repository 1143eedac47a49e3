/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Go's runtime, and any C that it calls, work on a stack of the thread's own. This finds the other
 * of the two stacks, in which the chain of calls goes on.
 */
#ifndef WEFT_BPF_STACKS_GO_H
#define WEFT_BPF_STACKS_GO_H

#include "arch.h"

/* Go keeps these places, since its assembler code relies on them. */
struct go_g {
	__u64 low, high;
	__u64 unused[4];
	__u64 m;
	__u64 saved_sp, saved_ip;
};

/* The link register follows, after a word that is 0 and that Go 1.25 has taken out. */
#define GO_G_SAVED_LINK (sizeof(struct go_g) + 2 * sizeof(__u64))

/* An m begins with its system stack's g. Its goroutine lies in these words, by the release. */
#define GO_M_FIRST_WORD 22
#define GO_M_WORDS	4

/* A thread that Go has made without the C library has its TLS within its m. */
#define GO_M_TLS_END (GO_M_FIRST_WORD * sizeof(__u64))

/* What lies above the bound that Go gives a system stack that it has not made itself. */
#define GO_STACK_SLACK 1024

/* The usual size of a whole system stack. */
#define GO_SYSTEM_STACK_MAX (8 << 20)

struct span {
	__u64 start, end;
};

/* What the runtime says of a task's stacks. Each is 0 if it does not. */
struct go_stacks {
	__u64 top; /* of the one that it runs on */
	struct span second;
	__u64 second_ip; /* where the goroutine is to go on, if the second is its stack */
	__u64 second_link;
};

/* The task is NULL for the current one. The copy of another's memory may sleep. */
static __always_inline bool read_memory(struct task_struct *other, void *to, __u32 size, __u64 from)
{
	if (from < STACK_PAGE || from % sizeof(__u64) || (__s64)from < 0)
		return false;
	if (other)
		return !bpf_copy_from_user_task(to, size, (const void *)from, other, 0);
	return !bpf_probe_read_user(to, size, (const void *)from);
}

/* The address of the goroutine from which a thread has come to its system stack, or 0. */
static __always_inline __u64 go__find_goroutine(struct task_struct *other, __u64 m, __u64 system,
						struct go_g *g)
{
	__u64 word;

	for (int i = GO_M_FIRST_WORD; i < GO_M_FIRST_WORD + GO_M_WORDS; i++) {
		if (read_memory(other, &word, sizeof(word), m + i * sizeof(word)) &&
		    word != system && read_memory(other, g, sizeof(*g), word) && g->m == m &&
		    g->saved_sp >= g->low && g->saved_sp < g->high)
			return word;
	}
	return 0;
}

/*
 * Go only guesses the bounds of a thread that C has made. The C library puts the TLS right above
 * the stack.
 */
static __always_inline __u64 go__system_top(const struct go_g *system, __u64 thread_pointer)
{
	if (thread_pointer - system->m > GO_M_TLS_END &&
	    thread_pointer - system->saved_sp < GO_SYSTEM_STACK_MAX)
		return thread_pointer;
	return system->high;
}

/* Within a callback from C, the system stack ends in a word that says where it ended before. */
static __always_inline bool go__is_called_back(struct task_struct *other, const struct go_g *system)
{
	__u64 before;

	return read_memory(other, &before, sizeof(before),
			   system->saved_sp + GO_CALLBACK_SAVED_SP) &&
	       before - system->saved_sp + GO_SYSTEM_STACK_MAX < 2 * GO_SYSTEM_STACK_MAX;
}

/* It is Go's g if it leads to an m, and that one's system g, which is then read, leads back. */
static __always_inline __u64 go__find_system(struct task_struct *other, __u64 current,
					     struct span *own, struct go_g *g)
{
	__u64 system, m;

	if (!read_memory(other, g, sizeof(*g), current) || g->low >= g->high ||
	    !read_memory(other, &system, sizeof(system), g->m))
		return 0;
	m = g->m;
	*own = (struct span){ g->low, g->high };
	return read_memory(other, g, sizeof(*g), system) && g->m == m ? system : 0;
}

static __always_inline __u64 go__saved_link(struct task_struct *other, __u64 g)
{
	__u64 words[2];

	if (CALL_PUSHES || !read_memory(other, words, sizeof(words), g + GO_G_SAVED_LINK))
		return 0;
	return words[0] ?: words[1];
}

static __always_inline void go__find_stacks(struct task_struct *other, __u64 thread_pointer,
					    const struct user_regs *regs, struct go_stacks *stacks)
{
	const __u64 sp = REG_SP(regs);
	__u64 current = go_register(regs), system;
	struct span own;
	struct go_g g;

	system = go__find_system(other, current, &own, &g);
	if (!system && read_memory(other, &current, sizeof(current), thread_pointer + GO_TLS_WORD))
		system = go__find_system(other, current, &own, &g);
	if (!system)
		return;
	if (current != system && sp >= own.start && sp < own.end) {
		stacks->top = own.end;
		if (go__is_called_back(other, &g))
			stacks->second = (struct span){ g.saved_sp,
							go__system_top(&g, thread_pointer) };
		return;
	}
	stacks->top = go__system_top(&g, thread_pointer) + GO_STACK_SLACK;
	/* For the vDSO it changes stacks without telling where it has left its own. */
	if (own.end - own.start > config.stack_bytes / 2)
		own.start = own.end - config.stack_bytes / 2;
	if (current != system) {
		stacks->second = own;
		return;
	}
	current = go__find_goroutine(other, g.m, system, &g);
	if (current) {
		stacks->second = (struct span){ g.saved_sp, g.high };
		stacks->second_ip = g.saved_ip;
		stacks->second_link = go__saved_link(other, current);
	}
}

#endif
