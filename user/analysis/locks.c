#include "analysis/locks.h"

#include <string.h>

#include "base/util.h"
#include "capture/stacks.h"

/* Further out, the names are the program's own, and say nothing of the futex. */
#define LIBRARY_FRAMES 8
#define WAITS_MIN      4

enum purpose {
	PURPOSE_UNTOLD = 1,
	PURPOSE_LOCKING,
	PURPOSE_IDLING,
};

static enum purpose purpose_of_function(const char *function)
{
	/* The first match counts: a condition variable takes its mutex again, and names its type. */
	static const struct {
		const char *word;
		enum purpose purpose;
	} words[] = {
		{ "lll_lock", PURPOSE_LOCKING }, { "mutex_cond_lock", PURPOSE_LOCKING },
		{ "cond_", PURPOSE_IDLING },	 { "condvar", PURPOSE_IDLING },
		{ "condition", PURPOSE_IDLING }, { "barrier", PURPOSE_IDLING },
		{ "sem_", PURPOSE_IDLING },	 { "join", PURPOSE_IDLING },
		{ "notesleep", PURPOSE_IDLING }, { "mutex", PURPOSE_LOCKING },
		{ "rwlock", PURPOSE_LOCKING },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasestr(function, words[i].word))
			return words[i].purpose;
	}
	return PURPOSE_UNTOLD;
}

static enum purpose purpose_of_stack(const struct stack_table *table, uint32_t number)
{
	const struct stack *stack = stack_table__stack(table, number);
	const struct call_path *path = stack ? stack_table__path(table, stack->path) : NULL;
	enum purpose purpose = PURPOSE_UNTOLD;

	for (int left = LIBRARY_FRAMES; path && left && purpose == PURPOSE_UNTOLD;
	     path = stack_table__path(table, path->caller)) {
		const struct frame *frame = stack_table__frame(table, path->frame);

		if (!(frame->flags & FRAME_KERNEL)) {
			purpose = purpose_of_function(frame->function);
			left--;
		}
	}
	return purpose;
}

int lock_judge__weigh(struct lock_judge *judge, const struct futex_wait *wait,
		      struct lock_evidence *evidence)
{
	enum purpose purpose = hashmap__find_number(&judge->purposes, wait->stack);
	int err = 0;

	if (!purpose && wait->stack && judge->replay->stacks) {
		purpose = purpose_of_stack(judge->replay->stacks, wait->stack);
		err = hashmap__set_number(&judge->purposes, wait->stack, purpose);
	}
	evidence->locking_ns += purpose == PURPOSE_LOCKING ? wait->ns : 0;
	evidence->idling_ns += purpose == PURPOSE_IDLING ? wait->ns : 0;
	evidence->waits++;
	evidence->by_waiters += wait->by_waiter;
	evidence->with_others += wait->with_others;
	return err;
}

void lock_judge__clear(struct lock_judge *judge)
{
	hashmap__clear(&judge->purposes, NULL);
}

void lock_evidence__add(struct lock_evidence *sum, const struct lock_evidence *more)
{
	sum->locking_ns += more->locking_ns;
	sum->idling_ns += more->idling_ns;
	sum->waits += more->waits;
	sum->by_waiters += more->by_waiters;
	sum->with_others += more->with_others;
}

/*
 * Where no stack tells, the wakeups do. A lock is handed on: who waited for it later releases it,
 * to one thread at a time. Idle workers are woken by a producer that never waits beside them, and
 * a barrier lets all of its waiters go at once.
 */
enum lock_verdict lock_evidence__verdict(const struct lock_evidence *evidence)
{
	if (evidence->locking_ns || evidence->idling_ns)
		return evidence->locking_ns > evidence->idling_ns ? LOCK_SEEN : LOCK_NONE;
	if (evidence->waits >= WAITS_MIN && evidence->by_waiters * 4 >= evidence->waits &&
	    evidence->with_others * 4 < evidence->waits)
		return LOCK_INFERRED;
	return LOCK_NONE;
}

bool futex_wake__repeats(struct futex_wake *last, const struct task *waker, uint64_t futex)
{
	const struct futex_wake before = *last;

	*last = (struct futex_wake){ futex, waker && waker->depth ? waker->modes[0].start_ns : 0 };
	return last->call_ns && last->call_ns == before.call_ns && futex == before.futex;
}
