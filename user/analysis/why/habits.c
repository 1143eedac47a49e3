#include "analysis/why/habits.h"

#include <errno.h>
#include <math.h>

#include "query/waits.h"

/* A thread that others have woken this often does not sleep by design. */
#define SERVED_MIN 3

/*
 * A JVM's thread waits for a moment in dozens of places while it warms up, and its idle wait moves
 * as its code is compiled. So the last haunts are kept for polls and long sleeps.
 */
#define HAUNTS_KEPT   8
#define LONG_SLEEP_NS (5 * NSEC_PER_MSEC)

/* What the C library's own frames may add to the depth of a wait on a condition. */
#define LIBRARY_BYTES 384

void habit_book__init(struct habit_book *book, const struct replay *replay)
{
	*book = (struct habit_book){ .roles.names = replay->names,
				     .purposes.replay = replay,
				     .callbacks.replay = replay };
}

static void habits__delete(void *value)
{
	struct habits *habits = value;

	if (!habits)
		return;
	vec__free(&habits->haunts);
	histogram__clear(&habits->turns);
	free(habits);
}

void habit_book__forget(struct habit_book *book, task_id_t task)
{
	habits__delete(hashmap__remove(&book->threads, task));
}

void habit_book__clear(struct habit_book *book)
{
	hashmap__clear(&book->threads, habits__delete);
	hashmap__clear(&book->turnstiles, free);
	purposes__clear(&book->purposes);
	callbacks__clear(&book->callbacks);
}

/* One place in a program may wait on another futex each time. */
struct haunt *habits__find(const struct habits *habits, const struct operation *operation,
			   uint32_t sp)
{
	vec__for_each(&habits->haunts, haunt) {
		if (haunt->sp == sp && haunt->operation.syscall == operation->syscall &&
		    ((sp && operation->subject.kind == RESOURCE_FUTEX) ||
		     resource__is_like(&haunt->operation.subject, &operation->subject)))
			return haunt;
	}
	return NULL;
}

bool habits__may_idle_in(const struct habits *habits, const struct operation *operation)
{
	return habits->roams && habits->home &&
	       operation->syscall == habits->home->operation.syscall;
}

static uint64_t bit_of(task_id_t waker)
{
	return UINT64_C(1) << waker % 61;
}

static void count_waker(struct haunt *haunt, enum wait_ender ender, const struct waker *waker)
{
	const task_id_t id = ender == ENDER_TASK ? waker->task : waker->sender;

	haunt->by_task += ender == ENDER_TASK;
	haunt->wakers |= bit_of(id);
	if (!haunt->usual_lead)
		haunt->usual_waker = id;
	if (haunt->usual_waker == id)
		haunt->usual_lead++;
	else
		haunt->usual_lead--;
}

static void count_sleep(struct habit_book *book, struct haunt *haunt, const struct span *span)
{
	const enum wait_ender ender = wait__ender(span, book->roles.names);
	const enum purpose purpose = purposes__of(&book->purposes, &span->subject, span->stack);
	const uint64_t ns = span->end_ns - span->start_ns;

	if (haunt->sleeps++)
		haunt->longest_absence_ns = MAX(haunt->longest_absence_ns,
						span->start_ns - haunt->left_ns);
	haunt->left_ns = span->end_ns;
	haunt->operation.subject = span->subject;
	haunt->weight += sqrt((double)ns);
	haunt->rests |= purpose == PURPOSE_RESTING;
	haunt->locking_ns += purpose == PURPOSE_LOCKING ? ns : 0;
	haunt->idling_ns += purpose == PURPOSE_IDLING ? ns : 0;
	haunt->paused_ns += purpose == PURPOSE_PAUSED ? ns : 0;
	if (ender == ENDER_TIMER)
		haunt->by_timer++;
	else if (span->waker)
		count_waker(haunt, ender, span->waker);
}

/* Processes that were forked from one have a lock that they share at one address. */
static uint64_t key_of_turnstile(const struct operation *operation)
{
	const struct resource *subject = &operation->subject;

	return (subject->address ?: subject->name) << 16 | 1 << 15 | operation->syscall;
}

/*
 * Some servers let one idle thread poll while the others wait for a lock. Such a wait is outside any
 * request, is ended by a thread that has just left its poll, and leads straight into one.
 */
static int vote_on_turnstile(struct habit_book *book, struct habits *habits,
			     const struct haunt *haunt, const struct span *span)
{
	const uint64_t key = key_of_turnstile(&haunt->operation);
	const struct habits *waker = span->waker ?
					     hashmap__find(&book->threads, span->waker->task) :
					     NULL;
	int64_t *votes = hashmap__find(&book->turnstiles, habits->turnstile);

	/* One that finds the lock taken again has yet to show where it leads. */
	if (votes && habits->turnstile == key)
		++*votes;
	habits->turnstile = 0;
	if (haunt->role == ROLE_POLL) {
		habits->polled_ns = span->end_ns;
		if (votes)
			*votes += 3;
		return 0;
	}
	if (waker && !habits->unanswered && waker->polled_ns > span->start_ns &&
	    span->end_ns - waker->polled_ns < (span->end_ns - span->start_ns) / 10) {
		habits->turnstile = key;
		if (!hashmap__obtain(&book->turnstiles, key, sizeof(*votes)))
			return -ENOMEM;
	}
	votes = waker ? hashmap__find(&book->turnstiles, key) : NULL;
	if (votes)
		--*votes;
	return 0;
}

static bool has_room_for(const struct habits *habits, enum syscall_role role,
			 const struct span *span)
{
	const bool matters = role == ROLE_POLL || span->end_ns - span->start_ns >= LONG_SLEEP_NS;

	return habits->haunts.count < HAUNTS_MAX - (matters ? 0 : HAUNTS_KEPT);
}

int habit_book__add_sleep(struct habit_book *book, const struct task *task, const struct span *span)
{
	struct habits *habits = hashmap__obtain(&book->threads, task->id, sizeof(*habits));
	const struct operation operation = { task__syscall(task), span->subject };
	struct haunt *haunt;
	int number;

	if (!habits)
		return -ENOMEM;
	if (span__free_from(span, task) > span->start_ns)
		return HAUNTS_MAX;
	haunt = habits__find(habits, &operation, span->sp);
	if (!haunt) {
		const enum syscall_role role = syscall_roles__of(&book->roles, operation.syscall);

		if (!has_room_for(habits, role, span)) {
			habits->roams = true;
			return HAUNTS_MAX;
		}
		if (vec__push(&habits->haunts, (struct haunt){ operation, span->sp, role }))
			return -ENOMEM;
		haunt = &habits->haunts.items[habits->haunts.count - 1];
	}
	number = (int)(haunt - habits->haunts.items);
	count_sleep(book, haunt, span);
	if (vote_on_turnstile(book, habits, haunt, span))
		return -ENOMEM;
	haunt->in_request += habits->unanswered;
	haunt->in_debt += habits->owes || habits->is_alerted;
	if (haunt->role == ROLE_POLL)
		habits->is_alerted = wait__ender(span, book->roles.names) != ENDER_TIMER;
	habits->may_loop |= haunt->role == ROLE_POLL ||
			    callbacks__find(&book->callbacks, span->stack);
	habits->unsettled |= 1U << number;
	/* Of a wait that was under way at the start, the request was not seen. */
	if ((habits->unanswered || !span->began) && span->waker && span->waker->task)
		habits->owing |= 1U << number;
	return number;
}

#define for_each_haunt_in(habits, bits, haunt)                                                  \
	for (uint32_t left = (bits); left; left &= left - 1)                                    \
		for (struct haunt *haunt = &(habits)->haunts.items[__builtin_ctz(left)]; haunt; \
		     haunt = NULL)

/* Whether a read is a request is known only at the end, so it settles nothing. */
static void note_input(struct habits *habits, enum syscall_role role, bool is_end)
{
	for_each_haunt_in(habits, habits->unsettled, haunt)
	{
		haunt->then_received += role == ROLE_RECEIVE;
		haunt->then_read += role == ROLE_READ;
	}
	habits->unanswered |= !is_end; /* of a stream, which asks for nothing */
	habits->owes |= !is_end && !habits->is_calling;
	habits->unsettled = role == ROLE_RECEIVE ? 0 : habits->unsettled & habits->owing;
	habits->owing &= habits->unsettled;
}

static void note_output(struct habits *habits)
{
	for_each_haunt_in(habits, habits->owing, haunt) haunt->then_answered++;
	habits->unsettled = habits->owing = 0;
	habits->unanswered = false;
	habits->owes &= habits->is_calling;
	habits->outputs++;
}

void habit_book__add_transfer(struct habit_book *book, const struct task *task,
			      const struct socket *socket)
{
	struct habits *habits = hashmap__find(&book->threads, task->id);

	if (habits)
		habits->is_calling = socket && socket->facts.role == SOCKET_CLIENT;
}

void habit_book__add_call(struct habit_book *book, const struct task *task, enum syscall_role role,
			  const struct mode_span *call)
{
	struct habits *habits;

	/* It leaves its poll only once it has a CPU, which on a busy machine is much later. */
	habits = role == ROLE_POLL ? hashmap__find(&book->threads, task->id) : NULL;
	if (habits && habits->polled_ns >= call->start_ns)
		habits->polled_ns = call->end_ns;
	if (role < ROLE_RECEIVE || role > ROLE_WRITE || !call->exit || mode_span__has_failed(call))
		return;
	/* Without room, this call is as good as not seen. */
	habits = hashmap__obtain(&book->threads, task->id, sizeof(*habits));
	if (!habits)
		return;
	habits->turnstile = 0;
	habits->receives |= role == ROLE_RECEIVE;
	habits->sends |= role == ROLE_SEND;
	if (role == ROLE_RECEIVE || (role == ROLE_READ && !habits->receives))
		note_input(habits, role, !call->exit->syscall_exit.result);
	else if (role == ROLE_SEND || (role == ROLE_WRITE && !habits->sends))
		note_output(habits);
	else if (role == ROLE_WRITE && !habits->receives)
		habits->outputs++;
	habits->is_alerted = habits->is_calling = false;
}

/* A loop that one callback blocks for all of the range is never seen to poll. */
int habit_book__add_sample(struct habit_book *book, const struct task *task, uint32_t stack)
{
	struct habits *habits;

	if (!callbacks__find(&book->callbacks, stack))
		return 0;
	habits = hashmap__obtain(&book->threads, task->id, sizeof(*habits));
	if (!habits)
		return -ENOMEM;
	habits->may_loop = true;
	return 0;
}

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
	if (haunt->role != ROLE_POLL || inputs_after(habits, haunt))
		return HAUNT_AT_WORK;
	if (names_lock)
		return HAUNT_LOCK;
	return haunt->then_answered && habits->receives ? HAUNT_UNANSWERED : HAUNT_AT_WORK;
}

static int rank_as_home(const struct habits *habits, const struct haunt *haunt)
{
	return haunt->role == ROLE_POLL ? 1 + (inputs_after(habits, haunt) > 0) : 0;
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

/* A pool's thread polls for the connection that it has, and without one waits no deeper than that. */
static bool awaits_connection(const struct haunt *haunt, const struct haunt *home)
{
	return home->role == ROLE_POLL && haunt->operation.subject.kind == RESOURCE_FUTEX &&
	       haunt->sp && home->sp && depth_below(haunt, home) < LIBRARY_BYTES &&
	       haunt->in_debt * 4 <= haunt->sleeps;
}

/*
 * Code that is compiled as it runs moves its frames, so there depth says nothing. Then a wait must
 * be rare, and the idle one must nearly always have one waker.
 */
static bool is_detour(const struct haunt *haunt, const struct haunt *home)
{
	if (!haunt->by_task || !home->wakers || haunt->wakers & bit_of(home->usual_waker))
		return false;
	return depth_below(haunt, home) > 0 ||
	       (haunt->role != ROLE_POLL && home->usual_lead * 2 > home->sleeps &&
		haunt->sleeps * 4 <= home->sleeps);
}

static bool is_in_request(const struct haunt *haunt)
{
	return haunt->in_request * 2 > haunt->sleeps;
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
	    awaits_connection(haunt, home))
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
		const int64_t *votes = hashmap__find(&book->turnstiles,
						     key_of_turnstile(&haunt->operation));

		haunt->is_turnstile = votes && *votes > 0 && !is_in_request(haunt);
		haunt->verdict = haunt->is_turnstile ? HAUNT_IDLE : verdict_alone(habits, haunt);
		if (haunt->verdict == HAUNT_AT_WORK && is_better_home(habits, haunt))
			habits->home = haunt;
	}
	vec__for_each(&habits->haunts, haunt) {
		if (!habits->home)
			break;
		if (haunt->verdict == HAUNT_AT_WORK)
			haunt->verdict = verdict_beside(habits, haunt);
		habits->parks |= haunt->verdict == HAUNT_IDLE && !haunt->is_turnstile &&
				 is_parking(haunt, habits->home) && haunt->sleeps > SERVED_MIN;
	}
	habits->duty = duty_of(habits);
	return habits;
}
