#include "analysis/why/habits.h"

#include <errno.h>
#include <math.h>

#include "model/families/net.h"
#include "query/waits.h"

/*
 * A JVM's thread waits for a moment in dozens of places while it warms up, and its idle wait moves
 * as its code is compiled. So the last haunts are kept for polls and long sleeps.
 */
#define HAUNTS_KEPT   8
#define LONG_SLEEP_NS (5 * NSEC_PER_MSEC)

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

static void count_waker(struct haunt *haunt, enum wait_ender ender, const struct waker *waker)
{
	const task_id_t id = ender == ENDER_TASK ? waker->task : waker->sender;

	haunt->by_task += ender == ENDER_TASK;
	haunt->wakers |= haunt__bit_of(id);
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

bool habit_book__has_turnstile(const struct habit_book *book, const struct operation *operation)
{
	const int64_t *votes = hashmap__find(&book->turnstiles, key_of_turnstile(operation));

	return votes && *votes > 0;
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
		haunt->rests = syscall_roles__accepts(&book->roles, operation.syscall);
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

/* A thread that reads its own requests may call other servers in the middle of one. */
static bool calls_within_request(const struct habits *habits)
{
	return habits->side == SIDE_CLIENT && habits->served_socket;
}

/* A reply is none. But to a thread that answers requests which another has read, it shows one. */
static bool may_ask(const struct habits *habits)
{
	return habits->side != SIDE_CLIENT || (habits->has_served && !habits->served_socket);
}

/* Whether a read is a request is known only at the end, so it settles nothing. */
static void note_input(struct habits *habits, enum syscall_role role, bool is_end)
{
	for_each_haunt_in(habits, habits->unsettled, haunt) {
		haunt->then_received += role == ROLE_RECEIVE;
		haunt->then_read += role == ROLE_READ;
	}
	/* The end of a stream asks for nothing. */
	habits->unanswered |= !is_end && may_ask(habits);
	habits->owes |= !is_end && habits->side != SIDE_CLIENT;
	habits->unsettled = role == ROLE_RECEIVE ? 0 : habits->unsettled & habits->owing;
	habits->owing &= habits->unsettled;
}

static void note_output(struct habits *habits)
{
	for_each_haunt_in(habits, habits->owing, haunt)
		haunt->then_answered++;
	habits->unsettled = habits->owing = 0;
	habits->unanswered &= calls_within_request(habits);
	habits->owes &= habits->side == SIDE_CLIENT;
	habits->outputs++;
}

int habit_book__add_socket_event(struct habit_book *book, const struct task *task,
				 const struct event *event)
{
	const struct socket *socket;
	struct habits *habits;

	if (event->type == EV_CLOSE) {
		habits = hashmap__find(&book->threads, task->id);
		if (habits && habits->served_socket == event->close.socket)
			habits->unanswered = habits->owes = false;
	}
	socket = event->type == EV_SEND || event->type == EV_RECEIVE ?
			 model__socket(book->purposes.replay->model, event->transfer.socket) :
			 NULL;
	if (!socket)
		return 0;
	habits = hashmap__obtain(&book->threads, task->id, sizeof(*habits));
	if (!habits)
		return -ENOMEM;
	habits->side = socket->facts.role == SOCKET_CLIENT ? SIDE_CLIENT : SIDE_SERVER;
	habits->has_served |= habits->side == SIDE_SERVER;
	if (habits->side == SIDE_SERVER && event->type == EV_RECEIVE)
		habits->served_socket = event->transfer.socket;
	return 0;
}

/* A thread that has calls for sockets alone may still serve with read and write. */
static enum syscall_role role_of_transfer(const struct habits *habits, enum syscall_role role)
{
	if (habits->side != SIDE_SERVER)
		return role;
	if (role == ROLE_READ && habits->receives)
		return ROLE_RECEIVE;
	return role == ROLE_WRITE && habits->sends ? ROLE_SEND : role;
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
	role = role_of_transfer(habits, role);
	habits->turnstile = 0;
	habits->receives |= role == ROLE_RECEIVE;
	habits->sends |= role == ROLE_SEND;
	if (role == ROLE_RECEIVE || (role == ROLE_READ && !habits->receives))
		note_input(habits, role, !call->exit->syscall_exit.result);
	else if (role == ROLE_SEND || (role == ROLE_WRITE && !habits->sends))
		note_output(habits);
	else if (role == ROLE_WRITE && !habits->receives)
		habits->outputs++;
	habits->is_alerted = false;
	habits->side = SIDE_UNTOLD;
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
