/* What the parts of the tracker share. */
#ifndef WEFT_ANALYSIS_REQUESTS_INTERNAL_H
#define WEFT_ANALYSIS_REQUESTS_INTERNAL_H

#include "analysis/requests/tracker.h"
#include "query/syscall_roles.h"

/* A worker that has slept for less may only have waited for a lock. */
#define WORKER_IDLE_MIN_NS NSEC_PER_MSEC

/* A request that may still change. It is given to the observer when the last lets go of it. */
struct live {
	struct request request;
	unsigned int refs;
	bool has_reply; /* the first write of a server's, or read of a client's */
	bool closed;	/* its connection has gone on */
	bool hidden;	/* too brief to tell of, and without an answer */
	uint32_t socket;
	uint32_t first_offset, last_offset; /* of its bytes from the client */

	/* The thread that last read for a server's or began a client's, and its count of polls. */
	task_id_t by_task;
	uint64_t round;
	uint64_t read_ns;

	/* Of a server's. */
	uint64_t listed_round;
	unsigned int calls, replies;

	/* Of a client's. */
	struct live *parent; /* held */
	bool undecided;	     /* several had just been read when it began, so that is a guess */
	bool has_rival;	     /* another reply would have fitted an answer as well */
	uint32_t outlived;   /* the socket of a parent that was answered before the reply; or 0 */
	uint64_t work_before_ns; /* of its thread */
	uint64_t replied_round;
	uint64_t answered_ns; /* of a client's: when the server last wrote, if that is seen */
};

typedef VEC(struct live *) live_list_t;

struct tracker {
	const struct replay *replay;
	const struct request_observer *observer;
	void *ctx;
	int err; /* the first, which sticks */
	struct syscall_roles roles;
	uint64_t now_ns, last_id;
	uint64_t lost_until_ns;
	bool saw_io_uring;

	struct hashmap connections; /* by socket */
	struct hashmap pairs;	    /* by what both ends have in common */
	size_t swept;
	struct hashmap survivors; /* the processes that outlast the range: a set */
	struct hashmap threads;
	struct hashmap processes;
	struct hashmap pool_threads;
	struct hashmap ended_jobs; /* by process: the last, until its loop has heard of it */
};

static inline void tracker__check(struct tracker *tracker, int err)
{
	tracker->err = tracker->err ?: err;
}

static inline void tracker__give_stint(struct tracker *tracker, const struct stint *stint)
{
	if (tracker->observer->stint && !tracker->err)
		tracker__check(tracker, tracker->observer->stint(tracker->ctx, stint));
}

/* Both take NULL. */
static inline struct live *live__hold(struct live *live)
{
	if (live)
		live->refs++;
	return live;
}

void live__drop(struct tracker *tracker, struct live *live);

static inline bool live__is_pending(const struct live *live)
{
	return live && !live->has_reply && !live->closed;
}

/* live_list.c */

/* Holds the new one, which may be NULL, and drops the old. */
void live__replace(struct tracker *tracker, struct live **slot, struct live *live);
/* It becomes the last, also if it was there. Past the most, the first is dropped. */
void live_list__add(struct tracker *tracker, live_list_t *list, struct live *live, size_t most);
void live_list__remove_at(struct tracker *tracker, live_list_t *list, size_t at);
/* Returns whether it was there. */
bool live_list__remove(struct tracker *tracker, live_list_t *list, const struct live *live);
void live_list__empty(struct tracker *tracker, live_list_t *list);

/* connections.c */

void connections__transfer(struct tracker *tracker, const struct task *task,
			   const struct event *event);
void connections__connect(struct tracker *tracker, const struct task *task,
			  const struct event *event);
void connections__accept(struct tracker *tracker, const struct event *event);
void connections__close(struct tracker *tracker, const struct event *event);
void connections__retransmit(const struct tracker *tracker, const struct event *event);
void connections__finish(struct tracker *tracker);

/* Whether an answer seems to come of a call that began before its request. */
enum lateness {
	IN_TIME,
	LATE,
	LATE_ON_SAME_SOCKET, /* and that was made for an earlier request there */
};

/* parents.c. Each is for the task's open syscall. */

void parents__read(struct tracker *tracker, const struct task *task, struct live *served);
enum lateness parents__answer(struct tracker *tracker, const struct task *task,
			      struct live *served);
/* For the connect or the first write of a client's. */
void parents__call(struct tracker *tracker, const struct task *task, struct live *call);
void parents__call_on(struct tracker *tracker, const struct task *task, struct live *call);
void parents__reply(struct tracker *tracker, const struct task *task, struct live *call);
void parents__poll(struct tracker *tracker, const struct task *task, bool entering);

void parents__wake(struct tracker *tracker, const struct task *waker, task_id_t target);
void parents__add_span(struct tracker *tracker, const struct task *task, const struct span *span);
void parents__forget(struct tracker *tracker, const struct task *task);
void parents__clear(struct tracker *tracker);

/* Whether the thread has ever read or answered a request. */
bool parents__serves(const struct tracker *tracker, const struct task *task);
/* The request that a wakeup has given it, or NULL. */
struct live *parents__handed(const struct tracker *tracker, const struct task *task);
/* A worker is done with that, and a loop goes on with it. */
void parents__end_job(struct tracker *tracker, const struct task *task);
void parents__resume(struct tracker *tracker, const struct task *task, struct live *served,
		     task_id_t worker);

/* jobs.c */

void jobs__exit_syscall(struct tracker *tracker, const struct task *task, enum syscall_role role,
			int64_t result);
void jobs__fork(struct tracker *tracker, const struct task *maker, task_id_t child);
void jobs__wake(struct tracker *tracker, const struct task *waker, task_id_t target);
/* For a request's first answer, and then for that as for any transfer on a socket. */
void jobs__answer(struct tracker *tracker, const struct task *task, const struct live *served);
void jobs__transfer(struct tracker *tracker, const struct task *task);
void jobs__add_span(struct tracker *tracker, const struct task *task, const struct span *span);
void jobs__forget(struct tracker *tracker, const struct task *task);
void jobs__clear(struct tracker *tracker);

#endif
