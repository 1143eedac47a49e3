/*
 * Tells a thread that has nothing to do from one that is held up. It learns the places where each
 * thread sleeps, and judges each by its stack, by who ends it and by what comes before and after.
 */
#ifndef WEFT_ANALYSIS_WHY_HABITS_H
#define WEFT_ANALYSIS_WHY_HABITS_H

#include "analysis/why/callbacks.h"
#include "analysis/why/purposes.h"
#include "base/histogram.h"
#include "query/labels.h"
#include "query/syscall_roles.h"

#define HAUNTS_MAX 32 /* of one thread */

/* A thread that others have woken this often does not sleep by design. */
#define SERVED_MIN 3

enum haunt_verdict {
	HAUNT_AT_WORK, /* a sleep there is part of whatever the thread is doing */
	HAUNT_IDLE,
	HAUNT_PENDING,	  /* a deeper poll within a request, that no task has ended */
	HAUNT_HELD,	  /* it looks like the idle wait, but is elsewhere, and others end it */
	HAUNT_UNANSWERED, /* between a request and its answer, and brings no input */
	HAUNT_LOCK,	  /* its stack or its syscall says so, or it is handed over */
};

/* A place where a thread sleeps: a call, told from others like it by its stack pointer. */
struct haunt {
	struct operation operation; /* of its last sleep */
	uint32_t sp;
	enum syscall_role role;
	enum haunt_verdict verdict;
	bool rests;	   /* its stack or its syscall leaves no doubt that it is idle */
	bool is_turnstile; /* a lock at which idle threads queue for their turn to poll */
	bool is_queue; /* where a server's thread waits for work, however its peers pass that on */

	uint64_t sleeps, by_timer, by_task;
	double weight; /* the sum of the roots of their lengths, which a few long ones do not sway */
	uint64_t locking_ns, idling_ns, paused_ns;
	uint64_t contended; /* waits in pieces that another waiter for its futex ended */
	uint64_t then_received, then_read; /* sleeps after which input came first */
	uint64_t in_request;		   /* sleeps between an input and the next output */
	uint64_t in_debt;		   /* sleeps while a client was waiting for it */
	uint64_t then_answered;		   /* or an answer to what came before */
	task_id_t usual_waker;		   /* by a majority vote; TASK_NONE is an interrupt */
	uint64_t usual_lead;
	uint64_t wakers; /* a bit for each, by a hash */
	uint64_t left_ns, longest_absence_ns;
};

static inline uint64_t haunt__bit_of(task_id_t waker)
{
	return UINT64_C(1) << waker % 61;
}

/* A sleep there holds the thread's work up, however few turns there are to compare it with. */
static inline bool haunt__is_stuck(const struct haunt *haunt)
{
	return haunt->verdict == HAUNT_PENDING || haunt->verdict >= HAUNT_UNANSWERED;
}

enum duty {
	DUTY_HOUSEKEEPING, /* time alone wakes it */
	DUTY_WORK,
	DUTY_ANSWERS, /* it is woken for requests, and writes about as often */
};

enum socket_side {
	SIDE_UNTOLD,
	SIDE_CLIENT,
	SIDE_SERVER,
};

struct habits {
	VEC(struct haunt) haunts;
	const struct haunt *home; /* its main idle wait, or NULL */
	enum duty duty;
	bool parks;    /* beside its poll: it is one of a runtime's, which share their work */
	bool may_loop; /* it has slept in a poll, or in an event loop's callback */
	bool roams;    /* it has slept in more places than it has haunts */
	struct histogram turns; /* their lengths, once they have been cut */

	/* While it is learned. */
	uint32_t unsettled, owing; /* a bit for each haunt since its last input or output */
	bool receives, sends;	   /* so it takes its reads, or its writes, for no requests */
	bool unanswered;
	bool owes;		/* the same, but its own calls to other servers change nothing */
	bool has_served;	/* on any socket */
	bool is_alerted;	/* its poll has found something, and it has yet to look at that */
	enum socket_side side;	/* of its open syscall */
	uint32_t served_socket; /* the last from which it has read a request; or 0 */
	uint64_t polled_ns;	/* when it last came out of a sleep in a poll */
	uint64_t turnstile;	/* the key of its last sleep, if that may have been at one; or 0 */
	uint64_t outputs;
};

/* Begin with habit_book__init(). */
struct habit_book {
	struct hashmap threads;	   /* by serial */
	struct hashmap turnstiles; /* by what is waited for: the votes for and against */
	struct syscall_roles roles;
	struct purposes purposes;
	struct callbacks callbacks;
};

void habit_book__init(struct habit_book *book, const struct replay *replay);
void habit_book__clear(struct habit_book *book);

/* For a sleep. Returns the number of its haunt, HAUNTS_MAX if it has none, or -ENOMEM. */
int habit_book__add_sleep(struct habit_book *book, const struct task *task,
			  const struct span *span);
void habit_book__add_call(struct habit_book *book, const struct task *task, enum syscall_role role,
			  const struct mode_span *call);
/* Before the call that it is part of. */
int habit_book__add_socket_event(struct habit_book *book, const struct task *task,
				 const struct event *event);
int habit_book__add_sample(struct habit_book *book, const struct task *task, uint32_t stack);

/* Whether the votes so far say that idle threads queue in this wait for their turn to poll. */
bool habit_book__has_turnstile(const struct habit_book *book, const struct operation *operation);

/* Gives the verdicts, once the thread has been seen to the end. NULL if it has no habits. */
struct habits *habit_book__judge(struct habit_book *book, const struct task *task);
void habit_book__forget(struct habit_book *book, task_id_t task);

/* Whether a sleep that found no room among the haunts may have been an idle one. */
bool habits__may_idle_in(const struct habits *habits, const struct operation *operation);

/* That of a sleep, or NULL. */
struct haunt *habits__find(const struct habits *habits, const struct operation *operation,
			   uint32_t sp);

#endif
