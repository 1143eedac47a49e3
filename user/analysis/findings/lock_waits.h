/*
 * Gathers each thread's sleeps that may be for a lock, with what the wakeups say of them. It also
 * feeds the book of habits, since a place where a lock is handed over is no place to be idle.
 */
#ifndef WEFT_ANALYSIS_FINDINGS_LOCK_WAITS_H
#define WEFT_ANALYSIS_FINDINGS_LOCK_WAITS_H

#include "analysis/findings/delay.h"
#include "analysis/why/handovers.h"

/* All zeros is a thread that has not slept. */
struct lock_waiter {
	task_id_t id;
	struct hashmap locks;	/* a delay, by haunt and futex */
	struct hashmap futexes; /* that it has waited on: which of each pair it last was, from 1 */
	struct piecer piecer;
	struct futex_wake last_wake; /* that it made */
	uint64_t woken_ns, last_futex;
	task_id_t last_woken; /* by it, out of a futex */
	uint32_t last_woken_sp;
	unsigned int timed_haunt; /* of its last piece */
};

/* The caller fills in the first two, and zeroes the rest. */
struct lock_waits {
	const struct replay *replay;
	struct habit_book *book;
	struct hashmap waiters;	      /* by serial */
	struct hashmap futex_waiters; /* the one of each futex, or that it is shared */
	struct expiries expiries;
	struct lock_waiter *recent;
};

int lock_waits__add_span(struct lock_waits *waits, const struct task *task,
			 const struct span *span);
int lock_waits__add_call(struct lock_waits *waits, const struct task *task,
			 const struct mode_span *call);
int lock_waits__add_event(struct lock_waits *waits, const struct task *task,
			  const struct event *event);

/* Delays are of one lock if they agree in both numbers. */
typedef int lock_visitor(void *ctx, const struct delay *delay, uint64_t first, uint64_t second);

/* Gives those that its habits, which may be NULL, do not rule out. */
int lock_waits__conclude(struct lock_waits *waits, const struct task *task,
			 const struct habits *habits, lock_visitor *visit, void *ctx);
void lock_waits__forget(struct lock_waits *waits, task_id_t task);
void lock_waits__clear(struct lock_waits *waits);

#endif
