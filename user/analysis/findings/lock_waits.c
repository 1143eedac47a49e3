#include "analysis/findings/lock_waits.h"

#include <errno.h>
#include <stdio.h>

#include "query/waits.h"

#define SHARED_FUTEX UINT32_MAX
#define PAGE_BYTES   4096
/* In the place of a haunt: sleeps between attempts at a file's lock. */
#define FILE_POLLS (HAUNTS_MAX + 1)

static void lock_waiter__delete(void *value)
{
	struct lock_waiter *waiter = value;

	if (!waiter)
		return;
	hashmap__clear(&waiter->locks, delay__delete);
	hashmap__clear(&waiter->futexes, NULL);
	free(waiter);
}

void lock_waits__forget(struct lock_waits *waits, task_id_t task)
{
	lock_waiter__delete(hashmap__remove(&waits->waiters, task));
	waits->recent = NULL;
}

void lock_waits__clear(struct lock_waits *waits)
{
	hashmap__clear(&waits->waiters, lock_waiter__delete);
	hashmap__clear(&waits->futex_waiters, NULL);
}

static struct lock_waiter *waiter_of(struct lock_waits *waits, const struct task *task)
{
	if (!waits->recent || waits->recent->id != task->id) {
		waits->recent = hashmap__obtain(&waits->waiters, task->id, sizeof(*waits->recent));
		if (waits->recent)
			waits->recent->id = task->id;
	}
	return waits->recent;
}

static uint64_t key_of_futex(const struct task *task, uint64_t futex)
{
	return futex ^ (uint64_t)task__process(task) << 47;
}

static uint32_t half_of(const struct resource *futex)
{
	return futex->address == resource__futex_pair(futex) ? 1 : 2;
}

/* The ender may be NULL. */
static int add_wait(const struct lock_waits *waits, struct lock_waiter *waiter,
		    const struct pieces *whole, unsigned int haunt, const struct task *ender,
		    struct futex_wait *wait)
{
	const uint64_t futex = resource__futex_pair(&whole->operation.subject);
	struct delay *delay = hashmap__obtain(&waiter->locks, futex * (FILE_POLLS + 1) + haunt,
					      sizeof(*delay));
	struct habits *habits = hashmap__find(&waits->book->threads, waiter->id);
	struct incident *worst;

	if (!delay)
		return -ENOMEM;
	if (habits && haunt < habits->haunts.count)
		habits->haunts.items[haunt].contended += wait->retried && wait->by_waiter;
	wait->ns = whole->end_ns - whole->start_ns;
	delay->futex = futex;
	delay->haunt = haunt;
	delay->in_bursts |= futex && wait->retried;
	worst = delay__add(delay, FINDING_LOCK, whole->start_ns, whole->end_ns, whole->began);
	if (worst && ender) {
		snprintf(worst->ender, sizeof(worst->ender), "%s", task__name(ender));
		worst->ender_id = ender->id;
	}
	wait_votes__cast_for(&delay->places, &whole->operation, 0, wait->ns);
	lock_evidence__weigh(&delay->evidence, wait);
	return 0;
}

/* Only a condition variable has a second futex, so its use says as much as a stack would. */
static void look_for_pair(const struct lock_waiter *waiter, const struct resource *subject,
			  struct futex_wait *wait)
{
	const uint32_t before = hashmap__find_number(&waiter->futexes,
						     resource__futex_pair(subject));

	if (wait->purpose == PURPOSE_UNTOLD && before && before != half_of(subject))
		wait->purpose = PURPOSE_IDLING;
}

static int note_futex(struct lock_waits *waits, struct lock_waiter *waiter, const struct task *task,
		      const struct resource *subject, struct futex_wait *wait)
{
	const uint64_t futex = resource__futex_pair(subject), key = key_of_futex(task, futex);
	const uint32_t first = hashmap__find_number(&waits->futex_waiters, key) ?: task->id;

	look_for_pair(waiter, subject, wait);
	if (hashmap__set_number(&waiter->futexes, futex, half_of(subject)))
		return -ENOMEM;
	return hashmap__set_number(&waits->futex_waiters, key,
				   first == task->id ? first : SHARED_FUTEX);
}

/* The threads of a process have their stacks laid out alike, from the top of a page down. */
static bool is_same_place(uint32_t sp, uint32_t other_sp)
{
	return (sp - other_sp) % PAGE_BYTES == 0;
}

/* Who has just called a peer away from another place, and now waits for it, has given it a job. */
static bool is_employer(const struct lock_waiter *waiter, const struct task *by,
			const struct span *span)
{
	return waiter->last_woken == by->id && !is_same_place(waiter->last_woken_sp, span->sp);
}

/* One that has slept elsewhere until just now brings work. It has held nothing meanwhile. */
static void weigh_waker(struct lock_waits *waits, struct lock_waiter *waiter,
			const struct task *task, const struct task *by, const struct span *span,
			struct futex_wait *wait)
{
	struct lock_waiter *waker = hashmap__find(&waits->waiters, by->id);
	const uint64_t futex = resource__futex_pair(&span->subject);

	if (!waker)
		return;
	wait->by_waiter = hashmap__find_number(&waker->futexes, futex);
	look_for_pair(waker, &span->subject, wait);
	wait->by_peer = by->process == task->process && names_are_alike(by->comm, task->comm) &&
			!is_employer(waiter, by, span);
	waker->last_woken = task->id;
	waker->last_woken_sp = span->sp;
	wait->with_others = futex_wake__repeats(&waker->last_wake, waits->replay, by, futex);
	if (waker->last_futex != futex &&
	    waker->woken_ns > span->start_ns + (span->end_ns - span->start_ns) / 2)
		wait->retried = false;
}

/* Retries are those that this sleep is the last of, or NULL. */
static int add_sleep(struct lock_waits *waits, struct lock_waiter *waiter, const struct task *task,
		     const struct span *span, const struct pieces *retries, unsigned int haunt)
{
	const struct pieces alone = { span->start_ns, span->end_ns,
				      .operation = { task__syscall(task), span->subject },
				      .began = span->began };
	const struct task *by = span->waker ? model__task(waits->replay->model, span->waker->task) :
					      NULL;
	struct futex_wait wait = { .retried = retries };

	/* A wait that timed out was a way to sleep, or is a piece of one that will count. */
	if (span->waker && span->waker->context != CONTEXT_TASK) {
		if (span->subject.kind == RESOURCE_FUTEX)
			waiter->timed_haunt = haunt;
		return 0;
	}
	if (span->subject.kind == RESOURCE_FUTEX) {
		wait.purpose = purposes__of(&waits->book->purposes, &span->subject, span->stack);
		if (wait.purpose == PURPOSE_PAUSED)
			return 0;
		if (by)
			weigh_waker(waits, waiter, task, by, span, &wait);
		if (note_futex(waits, waiter, task, &span->subject, &wait))
			return -ENOMEM;
	}
	return add_wait(waits, waiter, retries ?: &alone, haunt, by, &wait);
}

/* For the waits that no wakeup ends. The pieces may be NULL. */
static int add_pieces(const struct lock_waits *waits, struct lock_waiter *waiter,
		      const struct pieces *pieces)
{
	if (pieces && pieces->kind == INFERRED_FROM_FILE_LOCK)
		return add_wait(waits, waiter, pieces, FILE_POLLS, NULL,
				&(struct futex_wait){ .purpose = PURPOSE_LOCKING });
	if (pieces && pieces->kind == INFERRED_FROM_HANDOVER)
		return add_wait(waits, waiter, pieces, waiter->timed_haunt,
				model__task(waits->replay->model, pieces->holder),
				&(struct futex_wait){ .retried = true, .by_waiter = true });
	return 0;
}

int lock_waits__add_span(struct lock_waits *waits, const struct task *task, const struct span *span)
{
	struct lock_waiter *waiter = waiter_of(waits, task);
	const struct pieces *pieces;
	enum syscall_role role;
	int haunt;

	if (!waiter)
		return -ENOMEM;
	pieces = piecer__add_span(&waiter->piecer, &waits->book->roles, task, span);
	if (add_pieces(waits, waiter, pieces))
		return -ENOMEM;
	if (span->state != STATE_SLEEP || wait__purpose(span) == WAIT_FOR_IO ||
	    span__is_imposed(span, task))
		return 0;
	haunt = habit_book__add_sleep(waits->book, task, span);
	if (haunt < 0)
		return haunt;
	waiter->woken_ns = span->end_ns;
	waiter->last_futex = resource__futex_pair(&span->subject);
	role = syscall_roles__of(&waits->book->roles, task__syscall(task));
	if (wait__purpose(span) != WAIT_FOR_FUTEX && role != ROLE_POLL && role != ROLE_FILE_LOCK)
		return 0;
	return add_sleep(waits, waiter, task, span,
			 pieces && pieces->kind == INFERRED_FROM_RETRIES ? pieces : NULL,
			 (unsigned int)haunt);
}

int lock_waits__add_call(struct lock_waits *waits, const struct task *task,
			 const struct mode_span *call)
{
	const enum syscall_role role = syscall_roles__of_call(&waits->book->roles, call);
	struct lock_waiter *waiter;

	if (role < ROLE_RECEIVE && !mode_span__has_failed(call) && !call->glimpse)
		return 0;
	habit_book__add_call(waits->book, task, role, call);
	waiter = waiter_of(waits, task);
	if (!waiter || add_pieces(waits, waiter, piecer__add_call(&waiter->piecer, role, call)))
		return -ENOMEM;
	expiries__add_call(&waits->expiries, waits->replay->model, &waiter->piecer, task, call);
	return 0;
}

int lock_waits__add_event(struct lock_waits *waits, const struct task *task,
			  const struct event *event)
{
	const struct lock_waiter *taker = event->type == EV_SUBJECT && task ?
						  waiter_of(waits, task) :
						  NULL;
	const struct expiry *expiry =
		taker ? expiries__take(&waits->expiries, &taker->piecer, task, event) : NULL;
	struct lock_waiter *waiter = expiry ? hashmap__find(&waits->waiters, expiry->task) : NULL;

	if (task && event__is_of_socket(event))
		return habit_book__add_socket_event(waits->book, task, event);
	if (!waiter)
		return 0;
	if (hashmap__set_number(&waits->futex_waiters,
				key_of_futex(task, resource__futex_pair(
							   &expiry->pieces.operation.subject)),
				SHARED_FUTEX))
		return -ENOMEM;
	return add_pieces(waits, waiter,
			  piecer__hand_over(&waiter->piecer, &expiry->pieces, task->id));
}

/* The haunt may be NULL. */
static int conclude(const struct lock_waits *waits, const struct task *task, struct delay *delay,
		    const struct haunt *haunt, lock_visitor *visit, void *ctx)
{
	if (delay->haunt == FILE_POLLS)
		return visit(ctx, delay, UINT64_MAX, 0);
	if (haunt && (haunt->is_turnstile || haunt->is_queue))
		return 0;
	if (!delay->futex) {
		if (!haunt || haunt->verdict < HAUNT_UNANSWERED)
			return 0;
		delay->evidence.locking_ns = delay->finding.lost_ns;
		delay->finding.inferred = haunt->verdict == HAUNT_UNANSWERED;
		return visit(ctx, delay, (uint64_t)haunt->operation.syscall << 32,
			     haunt->operation.subject.name);
	}
	if (!haunt || haunt->verdict == HAUNT_IDLE ||
	    hashmap__find_number(&waits->futex_waiters, key_of_futex(task, delay->futex)) !=
		    task->id)
		return visit(ctx, delay, task__process(task), delay->futex);
	/* A lock that gives each waiter a futex of its own shows in none of them alone. */
	delay->evidence.own_futexes = haunt->verdict != HAUNT_LOCK;
	if (haunt->verdict == HAUNT_LOCK && haunt->operation.subject.name)
		return visit(ctx, delay, task__process(task), delay->futex);
	return visit(ctx, delay, task__process(task), haunt->verdict == HAUNT_LOCK);
}

int lock_waits__conclude(struct lock_waits *waits, const struct task *task,
			 const struct habits *habits, lock_visitor *visit, void *ctx)
{
	struct lock_waiter *waiter = hashmap__find(&waits->waiters, task->id);
	int err;

	if (!waiter)
		return 0;
	err = add_pieces(waits, waiter, piecer__finish(&waiter->piecer));
	hashmap__for_each(&waiter->locks, entry) {
		struct delay *delay = entry->value;
		const bool known = habits && delay->haunt < habits->haunts.count;

		if (!err)
			err = conclude(waits, task, delay,
				       known ? &habits->haunts.items[delay->haunt] : NULL, visit,
				       ctx);
	}
	return err;
}
