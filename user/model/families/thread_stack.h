/* The calls that a task has open, rebuilt from its branches. Only the model writes to them. */
#ifndef WEFT_MODEL_FAMILIES_THREAD_STACK_H
#define WEFT_MODEL_FAMILIES_THREAD_STACK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

/* A call beyond this depth cuts the stack, as a gap does. */
#define CALL_DEPTH_MAX 65536

/* More than the recorder gives a span. The rest of what a capture claims is dropped. */
#define SPAN_ARGUMENTS_MAX 64
#define SPAN_TEXT_MAX	   4096

enum call_state {
	CALL_ON_CPU, /* with its syscalls and faults */
	CALL_RUNNABLE,
	CALL_ASLEEP, /* or blocked, or stopped */
	CALL_INTERRUPTED,
	CALL_UNKNOWN,
	CALL_STATES,
};

struct call_times {
	uint64_t ns[CALL_STATES];
};

enum open_call_flag {
	CALL_ENTERED = 1 << 0,	  /* its entry was seen */
	CALL_REVEALED = 1 << 1,	  /* it made all the earlier calls of its stack's run */
	CALL_TAIL = 1 << 2,	  /* its caller jumped to it, and returns with it */
	CALL_KERNEL = 1 << 3,	  /* is the kernel's */
	CALL_INTERRUPT = 1 << 4,  /* was entered by a syscall, a trap or an interrupt */
	CALL_FROM_AFTER = 1 << 5, /* from is its return address */
	CALL_UNTRACED = 1 << 6,	  /* the trace stopped as it began */
	CALL_JUMPED = 1 << 7,	  /* the entry that comes next is its tail call */
	CALL_THROWN = 1 << 8,	  /* an exception has set out within it, and was not seen to land */
	CALL_SPAN = 1 << 9,	  /* is no function, but lies between two static probes */
};

/* An address that is not known is 0. */
struct open_call {
	uint64_t start_ns;
	uint64_t from, to, sp; /* of the branch that began it */
	uint64_t detour;       /* where it has called into its own body, as a retpoline does */
	uint32_t function;     /* among the capture's names, or 0 */
	uint32_t flags;

	/* Of a span. Its sp is 0, since it has no frame that a call could take the place of. */
	uint64_t span_sp; /* at its first probe */
	char *arguments;  /* of that probe, with commas between; or NULL */

	/* These count only what lies in the model's range. */
	uint64_t callees_ns;
	uint64_t callee_end_ns;	 /* of the latest; or 0 */
	struct call_times clock; /* the stack's, at start_ns */
};

struct thread_stack {
	VEC(struct open_call) calls; /* outermost first */
	uint64_t now_ns;	     /* how far the clock has counted */
	struct call_times clock;

	/* A run is a stretch of branches with no flush in it. */
	uint64_t runs; /* that have ended */
	bool running;
	bool gapped;	       /* the last run was cut, and no unwound stack has repaired that */
	uint64_t highest_sp;   /* in this run */
	struct open_call root; /* stands for whatever called the outermost calls of this run */

	/* If the calls have come to this thread with a goroutine, in this run: which, and when. */
	uint64_t goroutine;
	uint64_t resumed_ns;
};

/* Whether an exception may have ended any of the calls that seem open. */
static inline bool thread_stack__is_in_doubt(const struct thread_stack *stack)
{
	return stack->calls.count && stack->calls.items[stack->calls.count - 1].flags & CALL_THROWN;
}

/* A call, from its entry to its return, with all that is nested in it. Clipped to the range. */
struct call_span {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t self_ns;
	struct call_times times; /* add up to its length */
	const char *arguments;	 /* that were recorded with a span of static probes; or NULL */
	uint64_t goroutine; /* that it was on, if that has been off its thread meanwhile; or 0 */
	uint32_t function;
	uint32_t
		depth; /* its callers are that many calls of the task's stack, and it is the next */
	bool began;    /* its entry was seen, and within the range: it counts */
	bool no_call;  /* its entry was not seen, so it began at start_ns or before */
	bool no_return;	 /* it was skipped or flushed, or was open as the capture ended */
	bool cut;	 /* by a gap: its true end is not known */
	bool end_unseen; /* it ended unseen, at end_ns or before, so all its times are unknown */
	/*
	 * It is a span of static probes whose end is not in the range. It may have been left at any
	 * time, so it has none of its own: end_ns is its last callee's, and end_unseen is set.
	 */
	bool unfinished;
};

#endif
