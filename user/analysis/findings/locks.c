#include "analysis/findings/locks.h"

#include "base/util.h"

#define WAITS_MIN 4

void lock_evidence__weigh(struct lock_evidence *evidence, const struct futex_wait *wait)
{
	evidence->locking_ns += wait->purpose == PURPOSE_LOCKING ? wait->ns : 0;
	evidence->idling_ns += wait->purpose == PURPOSE_IDLING ? wait->ns : 0;
	evidence->waits++;
	evidence->by_waiters += wait->by_waiter;
	evidence->by_peers += wait->by_peer;
	evidence->with_others += wait->with_others;
	evidence->retried += wait->retried;
}

void lock_evidence__add(struct lock_evidence *sum, const struct lock_evidence *more)
{
	sum->locking_ns += more->locking_ns;
	sum->idling_ns += more->idling_ns;
	sum->waits += more->waits;
	sum->by_waiters += more->by_waiters;
	sum->by_peers += more->by_peers;
	sum->retried += more->retried;
	sum->with_others += more->with_others;
}

/*
 * Where no stack tells, the wakeups do. A lock is handed on: who waited for it later releases it,
 * to one thread at a time. Idle workers are woken by a producer that never waits beside them, and
 * a barrier lets all of its waiters go at once.
 *
 * Runtimes build their locks on condition variables, so two patterns count whatever the stack says.
 * One is a lock that is handed on and whose waits time out and are tried again. The other gives
 * each thread a futex of its own, on which it is woken by its peers in the middle of its work.
 */
enum lock_verdict lock_evidence__verdict(const struct lock_evidence *evidence)
{
	const uint64_t waits = evidence->waits;
	const bool one_at_a_time = waits >= WAITS_MIN && evidence->with_others * 4 < waits;

	if (evidence->locking_ns > evidence->idling_ns)
		return LOCK_SEEN;
	if (!one_at_a_time)
		return LOCK_NONE;
	if (evidence->own_futexes)
		return evidence->by_peers * 2 >= waits ? LOCK_INFERRED : LOCK_NONE;
	if (evidence->idling_ns && evidence->retried * 3 < waits)
		return LOCK_NONE;
	return evidence->by_waiters * 4 >= waits ? LOCK_INFERRED : LOCK_NONE;
}

/* What it takes to wake one more task. Without syscalls, wakeups this close count as one call's. */
#define SAME_CALL_NS (20 * NSEC_PER_USEC)

bool futex_wake__repeats(struct futex_wake *last, const struct replay *replay,
			 const struct task *waker, uint64_t futex)
{
	const struct futex_wake before = *last;

	if (capture_info__is_light(replay->info)) {
		*last = (struct futex_wake){ futex, model__now(replay->model) };
		return futex == before.futex && last->call_ns - before.call_ns < SAME_CALL_NS;
	}
	*last = (struct futex_wake){ futex, waker && waker->depth ? waker->modes[0].start_ns : 0 };
	return last->call_ns && last->call_ns == before.call_ns && futex == before.futex;
}
