/* Tells a lock that threads fight over from a futex on which they wait for something to do. */
#ifndef WEFT_ANALYSIS_LOCKS_H
#define WEFT_ANALYSIS_LOCKS_H

#include "analysis/replay.h"

struct futex_wait {
	uint64_t ns;
	uint32_t stack;	  /* or 0 */
	bool by_waiter;	  /* its waker had waited on the same futex before */
	bool with_others; /* the syscall that ended it had already ended another */
};

/* About one futex. All zeros is none. */
struct lock_evidence {
	uint64_t locking_ns, idling_ns; /* in stacks that say so */
	uint64_t waits, by_waiters, with_others;
};

enum lock_verdict {
	LOCK_NONE,
	LOCK_INFERRED,
	LOCK_SEEN,
};

/* The caller fills in the replay, and zeroes the rest. */
struct lock_judge {
	const struct replay *replay;
	struct hashmap purposes; /* by stack */
};

int lock_judge__weigh(struct lock_judge *judge, const struct futex_wait *wait,
		      struct lock_evidence *evidence);
void lock_judge__clear(struct lock_judge *judge);

void lock_evidence__add(struct lock_evidence *sum, const struct lock_evidence *more);
enum lock_verdict lock_evidence__verdict(const struct lock_evidence *evidence);

/* The last time that a task woke another from a futex. */
struct futex_wake {
	uint64_t futex;
	uint64_t call_ns;
};

/* Notes a wakeup, and tells whether the last was in the same syscall. The waker may be NULL. */
bool futex_wake__repeats(struct futex_wake *last, const struct task *waker, uint64_t futex);

#endif
