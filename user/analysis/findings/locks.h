/* Tells a lock that threads fight over from a futex on which they wait for something to do. */
#ifndef WEFT_ANALYSIS_FINDINGS_LOCKS_H
#define WEFT_ANALYSIS_FINDINGS_LOCKS_H

#include "analysis/why/purposes.h"

struct futex_wait {
	uint64_t ns;
	enum purpose purpose;
	bool retried;	  /* it came in pieces */
	bool by_peer;	  /* its waker is a thread of its process with the same name */
	bool by_waiter;	  /* its waker had waited on the same futex before */
	bool with_others; /* the syscall that ended it had already ended another */
};

/* About one futex. All zeros is none. */
struct lock_evidence {
	uint64_t locking_ns, idling_ns; /* in stacks that say so */
	uint64_t waits, by_waiters, by_peers, with_others, retried;
	bool own_futexes; /* it is about all those of a process that have only one waiter */
};

enum lock_verdict {
	LOCK_NONE,
	LOCK_INFERRED,
	LOCK_SEEN,
};

void lock_evidence__weigh(struct lock_evidence *evidence, const struct futex_wait *wait);
void lock_evidence__add(struct lock_evidence *sum, const struct lock_evidence *more);
enum lock_verdict lock_evidence__verdict(const struct lock_evidence *evidence);

/* The last time that a task woke another from a futex. */
struct futex_wake {
	uint64_t futex;
	uint64_t call_ns; /* in a light recording, the time of the wakeup */
};

/* Notes a wakeup, and tells whether the last was in the same syscall. The waker may be NULL. */
bool futex_wake__repeats(struct futex_wake *last, const struct replay *replay,
			 const struct task *waker, uint64_t futex);

#endif
