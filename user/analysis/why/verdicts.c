/* Judges the places where a thread sleeps, by what habits.c has counted of each. */
#include "analysis/why/habits.h"

/* What the C library's own frames may add to the depth of a wait on a condition. */
#define LIBRARY_BYTES 384

static uint64_t inputs_after(const struct habits *habits, const struct haunt *haunt)
{
	return habits->receives ? haunt->then_received : haunt->then_read;
}

/* What can be said of a haunt without looking at the others. */
static enum haunt_verdict verdict_alone(const struct habits *habits, const struct haunt *haunt)
{
	const bool names_lock = haunt->locking_ns > haunt->idling_ns;

	if (haunt->paused_ns > haunt->locking_ns + haunt->idling_ns)
		return HAUNT_HELD;
	if (haunt->role == ROLE_FILE_LOCK ||
	    (haunt->contended >= SERVED_MIN && haunt->contended * 4 >= haunt->sleeps) ||
	    (names_lock && haunt->operation.subject.kind == RESOURCE_FUTEX))
		return HAUNT_LOCK;
	if (haunt->role != ROLE_POLL || haunt->rests || inputs_after(habits, haunt))
		return HAUNT_AT_WORK;
	if (names_lock)
		return HAUNT_LOCK;
	return haunt->then_answered && habits->receives ? HAUNT_UNANSWERED : HAUNT_AT_WORK;
}

static bool is_in_request(const struct haunt *haunt)
{
	return haunt->in_request * 2 > haunt->sleeps;
}

static bool is_between_requests(const struct haunt *haunt)
{
	return haunt->in_debt * 4 <= haunt->sleeps;
}

/* A loop polls with requests in hand. Any other thread that has one is not idle. */
static int rank_as_home(const struct habits *habits, const struct haunt *haunt)
{
	if (haunt->role == ROLE_POLL)
		return 1 + (inputs_after(habits, haunt) > 0);
	return habits->served_socket && is_in_request(haunt) ? -1 : 0;
}

static bool is_better_home(const struct habits *habits, const struct haunt *haunt)
{
	const struct haunt *best = habits->home;

	if (!best || rank_as_home(habits, haunt) != rank_as_home(habits, best))
		return !best || rank_as_home(habits, haunt) > rank_as_home(habits, best);
	return haunt->weight > best->weight;
}

/* In bytes of stack; 0 if it is not known. */
static int32_t depth_below(const struct haunt *haunt, const struct haunt *home)
{
	return haunt->sp && home->sp ? (int32_t)(home->sp - haunt->sp) : 0;
}

static bool is_woken_by_time(const struct haunt *haunt)
{
	return haunt->by_timer && haunt->by_timer + 1 >= haunt->sleeps;
}

static bool looks_like(const struct haunt *haunt, const struct haunt *home)
{
	if (haunt->role == ROLE_POLL)
		return true;
	return haunt->operation.syscall == home->operation.syscall &&
	       resource__is_like(&haunt->operation.subject, &home->operation.subject);
}

/* A thread that polls may also park: further out than its poll, or often and between requests. */
static bool is_parking(const struct haunt *haunt, const struct haunt *home)
{
	if (home->role != ROLE_POLL || haunt->operation.subject.kind != RESOURCE_FUTEX)
		return false;
	return depth_below(haunt, home) < 0 ||
	       (haunt->sleeps * 4 >= home->sleeps && haunt->sleeps > SERVED_MIN &&
		haunt->then_answered * 2 < haunt->sleeps);
}

/*
 * A pool's thread polls for the one connection that it has, and so needs no epoll. Without one it
 * holds up nobody. Where no sockets tell that, the wait must be no deeper than the poll.
 */
static bool awaits_connection(const struct habits *habits, const struct haunt *haunt)
{
	const struct haunt *home = habits->home;

	if (home->role != ROLE_POLL || haunt->operation.subject.kind != RESOURCE_FUTEX ||
	    !is_between_requests(haunt))
		return false;
	return (habits->served_socket && home->operation.subject.kind == RESOURCE_NONE) ||
	       (haunt->sp && home->sp && depth_below(haunt, home) < LIBRARY_BYTES);
}

/*
 * Code that is compiled as it runs moves its frames, so there depth says nothing. Then a wait must
 * be rare, and the idle one must nearly always have one waker.
 */
static bool is_detour(const struct haunt *haunt, const struct haunt *home)
{
	if (!haunt->by_task || !home->wakers || haunt->wakers & haunt__bit_of(home->usual_waker))
		return false;
	return depth_below(haunt, home) > 0 ||
	       (haunt->role != ROLE_POLL && home->usual_lead * 2 > home->sleeps &&
		haunt->sleeps * 4 <= home->sleeps);
}

static bool holds_up_request(const struct habits *habits, const struct haunt *haunt)
{
	const struct haunt *home = habits->home;

	return habits->receives && (home->role == ROLE_POLL || home->role == ROLE_RECEIVE) &&
	       is_in_request(haunt) && depth_below(haunt, home) > 0;
}

/* A handler that waits for a child or a backend in a loop of its own. */
static bool is_nested_loop(const struct haunt *haunt, const struct haunt *home)
{
	return depth_below(haunt, home) > 0 && haunt->wakers && home->wakers &&
	       !(haunt->wakers & home->wakers) && haunt->sleeps * 4 <= home->sleeps;
}

static enum haunt_verdict verdict_beside(const struct habits *habits, const struct haunt *haunt)
{
	const struct haunt *home = habits->home;

	if (haunt == home || haunt->rests || is_parking(haunt, home) ||
	    awaits_connection(habits, haunt))
		return HAUNT_IDLE;
	if (holds_up_request(habits, haunt) && haunt->operation.subject.kind == RESOURCE_FUTEX)
		return HAUNT_UNANSWERED;
	if (holds_up_request(habits, haunt) && haunt->role == ROLE_POLL &&
	    !inputs_after(habits, haunt))
		return HAUNT_PENDING;
	if (!looks_like(haunt, home))
		return is_woken_by_time(haunt) && !haunt->by_task && is_woken_by_time(home) &&
				       home->role != ROLE_POLL ?
			       HAUNT_IDLE :
			       HAUNT_AT_WORK;
	if (haunt->role == ROLE_POLL && inputs_after(habits, haunt))
		return is_nested_loop(haunt, home) ? HAUNT_AT_WORK : HAUNT_IDLE;
	if (!is_detour(haunt, home))
		return HAUNT_IDLE;
	return haunt->role != ROLE_POLL && is_in_request(haunt) && haunt->then_answered ?
		       HAUNT_UNANSWERED :
		       HAUNT_HELD;
}

static enum duty duty_of(const struct habits *habits)
{
	uint64_t by_timer = 0, by_others = 0, requests = 0;

	vec__for_each(&habits->haunts, haunt) {
		if (haunt->verdict != HAUNT_IDLE)
			continue;
		by_timer += haunt->by_timer;
		by_others += haunt->sleeps - haunt->by_timer;
		requests += haunt->role == ROLE_POLL ? inputs_after(habits, haunt) : 0;
	}
	if (by_timer && by_others < SERVED_MIN && !habits->receives)
		return DUTY_HOUSEKEEPING;
	if (habits->home && (habits->home->role == ROLE_WRITE || habits->home->role == ROLE_REAP))
		return DUTY_WORK;
	if (habits->parks && requests >= SERVED_MIN)
		by_others = requests;
	return (by_others >= SERVED_MIN || habits->receives) && habits->outputs * 2 >= by_others &&
			       habits->outputs ?
		       DUTY_ANSWERS :
		       DUTY_WORK;
}

struct habits *habit_book__judge(struct habit_book *book, const struct task *task)
{
	struct habits *habits = hashmap__find(&book->threads, task->id);

	if (!habits || (!habits->haunts.count && !habits->may_loop))
		return NULL;
	habits->home = NULL;
	vec__for_each(&habits->haunts, haunt) {
		haunt->is_turnstile = habit_book__has_turnstile(book, &haunt->operation) &&
				      !is_in_request(haunt);
		haunt->verdict = haunt->is_turnstile ? HAUNT_IDLE : verdict_alone(habits, haunt);
		if (haunt->verdict == HAUNT_AT_WORK && is_better_home(habits, haunt))
			habits->home = haunt;
	}
	vec__for_each(&habits->haunts, haunt) {
		if (!habits->home)
			break;
		if (haunt->verdict == HAUNT_AT_WORK)
			haunt->verdict = verdict_beside(habits, haunt);
		haunt->is_queue = haunt->verdict == HAUNT_IDLE && habits->served_socket &&
				  is_between_requests(haunt);
		habits->parks |= haunt->verdict == HAUNT_IDLE && !haunt->is_turnstile &&
				 is_parking(haunt, habits->home) && haunt->sleeps > SERVED_MIN;
	}
	habits->duty = duty_of(habits);
	return habits;
}
