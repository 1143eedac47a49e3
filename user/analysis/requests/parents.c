/*
 * Which request each thread is busy with, and so for which one it calls another server.
 *
 * A call that is begun right after one request was read is that one's. A loop may instead read
 * several and then call for all, and a wakeup may not go to the thread that takes the job. Then the
 * parent is a guess, until a request is answered once the reply is in.
 */
#include "analysis/requests/internal.h"

#include <errno.h>
#include <string.h>

#define UNSERVED_MAX 256
#define REPLIES_MAX  256
/* What a loop has read, it acts on before this many more polls. */
#define ROUNDS	     2
#define REPLY_ROUNDS 8

struct process_requests {
	live_list_t uncalled; /* read by a loop, and neither called for nor answered */
	live_list_t replies;  /* calls whose parents no answer has borne out yet */
};

struct thread {
	task_id_t id;
	struct live *serving; /* or NULL */
	task_id_t handed_by;  /* the waker, if only a wakeup says so */
	bool ends_job;	      /* its stint is a pool's job, and that is over */
	uint64_t since_ns;
	uint64_t polled_ns; /* when it left a request for a poll, if it has had none since; or 0 */
	uint64_t work_ns;   /* in all */
	uint64_t ran_ns;    /* when it was last seen not to sleep */
	uint64_t times[REQUEST_CHILDREN]; /* since then */

	struct live *last;    /* the last that it has read */
	bool juggles;	      /* it has read one while another was pending */
	live_list_t unserved; /* read, and nothing has been written for them since */
	bool crowded;	      /* those were several */
	uint64_t round;
	bool answers;		 /* it has answered one */
	struct live *last_reply; /* if it has read nothing else since */
};

static struct thread *thread_of(struct tracker *tracker, const struct task *task)
{
	struct thread *thread = hashmap__obtain(&tracker->threads, task->id, sizeof(*thread));

	if (!thread)
		tracker__check(tracker, -ENOMEM);
	else if (!thread->id)
		*thread = (struct thread){ task->id, .since_ns = task->since_ns };
	return thread;
}

static struct process_requests *process_of(struct tracker *tracker, const struct task *task)
{
	struct process_requests *process = hashmap__obtain(&tracker->processes, task__process(task),
							   sizeof(*process));

	if (!process)
		tracker__check(tracker, -ENOMEM);
	return process;
}

static void give_stint(struct tracker *tracker, const struct stint *stint)
{
	if (stint->to_ns > stint->from_ns)
		tracker__give_stint(tracker, stint);
}

static void end_stint(struct tracker *tracker, struct thread *thread, uint64_t time_ns)
{
	struct live *live = thread->serving;

	time_ns = MAX(time_ns, thread->since_ns);
	for (enum request_part part = 0; live && !live->closed && part < REQUEST_CHILDREN; part++)
		live->request.parts[part] += thread->times[part];
	if (live)
		give_stint(tracker,
			   &(struct stint){ thread->since_ns, time_ns, live->request.id, thread->id,
					    thread->handed_by, thread->ends_job });
	memset(thread->times, 0, sizeof(thread->times));
	thread->since_ns = time_ns;
}

/* A thread that takes one request at a time, and goes on with it after a poll, polled for that. */
static void return_from_poll(struct tracker *tracker, struct thread *thread,
			     const struct live *live, uint64_t time_ns)
{
	if (thread->polled_ns && live == thread->last && !thread->juggles)
		give_stint(tracker, &(struct stint){ thread->polled_ns, time_ns, live->request.id,
						     thread->id });
	thread->polled_ns = 0;
}

static void serve(struct tracker *tracker, struct thread *thread, struct live *live,
		  uint64_t time_ns)
{
	if (live)
		return_from_poll(tracker, thread, live,
				 thread->serving ? thread->since_ns : time_ns);
	if (thread->serving == live && live) {
		thread->handed_by = TASK_NONE;
		return;
	}
	end_stint(tracker, thread, time_ns);
	live__replace(tracker, &thread->serving, live);
	thread->handed_by = TASK_NONE;
}

static uint64_t call_start(const struct tracker *tracker, const struct task *task)
{
	return task__syscall(task) != SYSCALL_NONE ? task->modes[0].start_ns :
						     model__now(tracker->replay->model);
}

/* What led up to a write was for the same request, unless it is known to have been for another. */
static void serve_since_before(struct tracker *tracker, struct thread *thread,
			       const struct task *task, struct live *live)
{
	if (!thread->serving)
		thread->serving = live__hold(live);
	serve(tracker, thread, live, call_start(tracker, task));
}

static void list_unserved(struct tracker *tracker, struct thread *thread, struct live *served)
{
	serve(tracker, thread, served, model__now(tracker->replay->model));
	served->listed_round = thread->round;
	live_list__add(tracker, &thread->unserved, served, UNSERVED_MAX);
}

static void take_in(struct tracker *tracker, struct thread *thread, struct live *served)
{
	served->by_task = thread->id;
	served->round = thread->round;
	served->read_ns = model__now(tracker->replay->model);
	list_unserved(tracker, thread, served);
}

void parents__read(struct tracker *tracker, const struct task *task, struct live *served)
{
	struct process_requests *process = process_of(tracker, task);
	struct thread *thread = thread_of(tracker, task);

	if (!thread || !process)
		return;
	if (!thread->juggles && live__is_pending(thread->last) && thread->last != served) {
		thread->juggles = true;
		if (!thread->last->calls)
			live_list__add(tracker, &process->uncalled, thread->last, UNSERVED_MAX);
	}
	if (thread->juggles && !served->calls)
		live_list__add(tracker, &process->uncalled, served, UNSERVED_MAX);
	take_in(tracker, thread, served);
	live__replace(tracker, &thread->last, served);
	live__replace(tracker, &thread->last_reply, NULL);
}

static void tidy_unserved(struct tracker *tracker, struct thread *thread)
{
	for (size_t at = thread->unserved.count; at--;) {
		const struct live *live = thread->unserved.items[at];

		if (!live__is_pending(live) || live->listed_round + ROUNDS <= thread->round)
			live_list__remove_at(tracker, &thread->unserved, at);
	}
	thread->crowded &= thread->unserved.count > 0;
}

/* Where nothing has just been read. */
static struct live *in_hand(const struct thread *thread)
{
	if (live__is_pending(thread->serving))
		return thread->serving;
	return !thread->juggles && live__is_pending(thread->last) ? thread->last : NULL;
}

/* Requests from before the capture may still be queued, unseen. */
static bool is_early(const struct tracker *tracker)
{
	return model__now(tracker->replay->model) - tracker->replay->info->start_ns < NSEC_PER_SEC;
}

/* The oldest that may be waiting for a pooled connection, other than this one; or NULL. */
static struct live *oldest_uncalled(struct tracker *tracker, live_list_t *uncalled,
				    const struct live *but)
{
	struct live *best = NULL;

	for (size_t at = uncalled->count; at--;) {
		struct live *live = uncalled->items[at];

		if (!live__is_pending(live))
			live_list__remove_at(tracker, uncalled, at);
		else if (live != but && (!best || live->calls <= best->calls))
			best = live;
	}
	return best;
}

/* One that has had its reply more likely wants an answer. Loops keep their order. */
static struct live *next_to_call(const struct thread *thread)
{
	vec__for_each(&thread->unserved, served) {
		if (!(*served)->calls)
			return *served;
	}
	return thread->unserved.count ? thread->unserved.items[0] : in_hand(thread);
}

void parents__call(struct tracker *tracker, const struct task *task, struct live *call)
{
	struct process_requests *process = process_of(tracker, task);
	struct thread *thread = thread_of(tracker, task);
	struct live *parent, *queued;

	if (!thread || !process)
		return;
	tidy_unserved(tracker, thread);
	thread->crowded |= thread->unserved.count > 1;
	parent = next_to_call(thread);
	queued = thread->juggles ? oldest_uncalled(tracker, &process->uncalled, parent) : NULL;
	call->by_task = task->id;
	call->round = thread->round;
	call->work_before_ns = thread->work_ns;
	call->read_ns = call_start(tracker, task);
	call->undecided = thread->crowded || queued || (thread->juggles && is_early(tracker));
	call->request.parent_inferred = call->undecided || thread->handed_by;
	if (queued && !queued->calls && (!parent || parent->calls))
		parent = queued;
	/* It may as well go on from a reply whose request is not known. */
	if (thread->last_reply && !thread->last_reply->parent && !call->undecided)
		parent = NULL;
	live__replace(tracker, &call->parent, parent);
	if (parent) {
		parent->calls++;
		live_list__remove(tracker, &thread->unserved, parent);
	}
	/* After a mere guess, it may be queued still. */
	if (parent && !call->undecided && !thread->handed_by)
		live_list__remove(tracker, &process->uncalled, parent);
	if (!thread->handed_by)
		parents__call_on(tracker, task, call);
}

void parents__call_on(struct tracker *tracker, const struct task *task, struct live *call)
{
	struct thread *thread = thread_of(tracker, task);

	if (thread && live__is_pending(call->parent))
		serve_since_before(tracker, thread, task, call->parent);
	else if (thread)
		serve(tracker, thread, NULL, call_start(tracker, task));
}

static void adopt(struct tracker *tracker, struct live *call, struct live *parent)
{
	const uint64_t ns = request__ns(&call->request);

	if (call->parent) {
		uint64_t *children_ns = &call->parent->request.parts[REQUEST_CHILDREN];

		*children_ns -= MIN(*children_ns, ns);
		call->parent->replies--;
		call->parent->calls--;
	}
	live__replace(tracker, &call->parent, parent);
	parent->request.parts[REQUEST_CHILDREN] += ns;
	parent->replies++;
	parent->calls++;
}

/* A request that was answered before the reply came did not wait for it. */
void parents__reply(struct tracker *tracker, const struct task *task, struct live *call)
{
	const uint64_t now_ns = model__now(tracker->replay->model);
	struct thread *thread = thread_of(tracker, task);
	struct process_requests *process = process_of(tracker, task);
	struct live *parent;

	if (!thread || !process)
		return;
	if (!call->has_reply && call->parent && !live__is_pending(call->parent)) {
		call->outlived = call->undecided ? 0 : call->parent->socket;
		live__replace(tracker, &call->parent, NULL);
	}
	parent = call->parent;
	live__replace(tracker, &thread->last_reply, call);
	call->replied_round = thread->round;
	if (call->by_task == task->id)
		call->request.parts[REQUEST_WORK] = thread->work_ns - call->work_before_ns;
	if (parent) {
		parent->replies += !call->has_reply;
		parent->request.parts[REQUEST_CHILDREN] +=
			now_ns - (call->has_reply ? call->request.end_ns : call->request.start_ns);
	}
	if (!parent)
		serve(tracker, thread, NULL, now_ns);
	else if (!call->request.parent_inferred)
		take_in(tracker, thread, parent);
	else if (call->undecided)
		list_unserved(tracker, thread, parent);
	if (!call->has_reply && (!parent || call->request.parent_inferred))
		live_list__add(tracker, &process->replies, call, REPLIES_MAX);
}

/* How well a reply fits an answer: it was the guess, or the request had just been read, or neither. */
static int fit_of(const struct live *call, const struct live *served)
{
	if (!call->undecided || call->read_ns < served->request.start_ns)
		return 0;
	if (call->parent == served)
		return 4;
	if (served->by_task == call->by_task && served->read_ns <= call->read_ns &&
	    served->round + ROUNDS > call->round)
		return 2 + !call->parent;
	return !served->replies;
}

/* A guess that the answer bears out stands. It is sure if no other reply would fit. */
static void claim_undecided(struct tracker *tracker, live_list_t *replies, struct live *served)
{
	struct live *chosen = NULL;
	unsigned int count = 0;
	int best = 0;

	vec__for_each(replies, call) {
		const int fit = fit_of(*call, served);

		count += fit > 0;
		if (fit > best) {
			best = fit;
			chosen = *call;
		}
	}
	/* One that has had all its replies needs no other. */
	if (!chosen ||
	    (chosen->parent != served && served->replies && served->replies >= served->calls))
		return;
	vec__for_each(replies, call)
		(*call)->has_rival |= count > 1 && (*call == chosen || fit_of(*call, served));
	chosen->request.parent_inferred = chosen->has_rival || best == 1 ||
					  (best == 2 && !served->calls);
	if (chosen->parent != served)
		adopt(tracker, chosen, served);
	live_list__remove(tracker, replies, chosen);
}

/* A reply that another thread has read may as well be for a request that is yet to be answered. */
static enum lateness find_lateness(const struct thread *thread, const live_list_t *replies,
				   const struct live *served)
{
	for (size_t at = served->replies ? 0 : replies->count; at--;) {
		const struct live *call = replies->items[at];

		if (call->read_ns < served->request.start_ns &&
		    call->request.end_ns > served->request.start_ns && !call->parent &&
		    call->request.last_task == thread->id)
			return call->outlived == served->socket ? LATE_ON_SAME_SOCKET : LATE;
	}
	return IN_TIME;
}

/* A thread that does one thing at a time has made all its calls since its last answer for this. */
static void claim_own(struct tracker *tracker, live_list_t *replies, const struct thread *thread,
		      struct live *served)
{
	for (size_t at = replies->count; at--;) {
		struct live *call = replies->items[at];

		if (call->request.last_task != thread->id || call->undecided ||
		    (thread->juggles && call != thread->last_reply))
			continue;
		if (call->read_ns >= served->request.start_ns) {
			call->request.parent_inferred = call->parent != served;
			if (call->parent != served)
				adopt(tracker, call, served);
		}
		live_list__remove_at(tracker, replies, at);
	}
}

enum lateness parents__answer(struct tracker *tracker, const struct task *task, struct live *served)
{
	struct process_requests *process = process_of(tracker, task);
	struct thread *thread = thread_of(tracker, task);
	enum lateness late = IN_TIME;
	bool just_read;

	if (!thread || !process)
		return IN_TIME;
	just_read = live_list__remove(tracker, &thread->unserved, served) && !served->calls;
	live_list__remove(tracker, &process->uncalled, served);
	if (!served->has_reply) {
		jobs__answer(tracker, task, served);
		claim_undecided(tracker, &process->replies, served);
		late = find_lateness(thread, &process->replies, served);
		if (!just_read || !thread->juggles)
			claim_own(tracker, &process->replies, thread, served);
		late = served->replies ? IN_TIME : late;
	}
	if (thread->handed_by)
		live__replace(tracker, &thread->serving, NULL);
	thread->handed_by = TASK_NONE;
	thread->answers = true;
	live__replace(tracker, &thread->last_reply, NULL);
	serve_since_before(tracker, thread, task, served);
	serve(tracker, thread, NULL, model__now(tracker->replay->model));
	return late;
}

static void expire_replies(struct tracker *tracker, const struct task *task,
			   const struct thread *thread)
{
	struct process_requests *process = hashmap__find(&tracker->processes, task__process(task));
	live_list_t *replies = process ? &process->replies : NULL;

	for (size_t at = replies && thread->juggles ? replies->count : 0; at--;) {
		const struct live *call = replies->items[at];

		if (call->request.last_task == task->id &&
		    call->replied_round + REPLY_ROUNDS <= thread->round)
			live_list__remove_at(tracker, replies, at);
	}
}

/* A thread that was handed a request may poll for it. Any other is now ready for the next. */
void parents__poll(struct tracker *tracker, const struct task *task, bool entering)
{
	struct thread *thread = hashmap__find(&tracker->threads, task->id);

	if (!thread)
		return;
	if (entering && thread->last) {
		if (thread->serving == thread->last && live__is_pending(thread->last))
			thread->polled_ns = model__now(tracker->replay->model);
		serve(tracker, thread, NULL, model__now(tracker->replay->model));
	}
	if (entering)
		return;
	if (!thread->serving)
		end_stint(tracker, thread, model__now(tracker->replay->model));
	thread->round++;
	tidy_unserved(tracker, thread);
	expire_replies(tracker, task, thread);
}

/* A worker that was woken for it before, and has been idle since, found no job then. */
static bool has_already(const struct tracker *tracker, const struct thread *thread,
			const struct live *live)
{
	return thread->serving == live &&
	       (!thread->handed_by ||
		model__now(tracker->replay->model) - thread->ran_ns < WORKER_IDLE_MIN_NS);
}

/*
 * A thread that waits for a lock in the middle of its own request is handed nothing with it. A pool's
 * thread that answers by itself shows better that way which request it had.
 */
void parents__wake(struct tracker *tracker, const struct task *waker, task_id_t target)
{
	const struct thread *giver = hashmap__find(&tracker->threads, waker->id);
	const struct task *task;
	struct thread *thread;

	if (!giver || !live__is_pending(giver->serving))
		return;
	task = model__task(tracker->replay->model, target);
	thread = task && task != waker && task->process == waker->process ?
			 thread_of(tracker, task) :
			 NULL;
	if (!thread || has_already(tracker, thread, giver->serving) ||
	    (thread->answers && !thread->last) ||
	    (in_hand(thread) && thread->handed_by != waker->id))
		return;
	serve(tracker, thread, NULL, thread->ran_ns);
	serve(tracker, thread, giver->serving, model__now(tracker->replay->model));
	thread->handed_by = waker->id;
	live__replace(tracker, &thread->last_reply, NULL);
}

bool parents__serves(const struct tracker *tracker, const struct task *task)
{
	const struct thread *thread = hashmap__find(&tracker->threads, task->id);

	return thread && (thread->last || thread->answers);
}

struct live *parents__handed(const struct tracker *tracker, const struct task *task)
{
	const struct thread *thread = hashmap__find(&tracker->threads, task->id);

	return thread && thread->handed_by ? thread->serving : NULL;
}

/* If the request has been answered, its job has ended unseen, and this one was another's. */
void parents__end_job(struct tracker *tracker, const struct task *task)
{
	struct thread *thread = hashmap__find(&tracker->threads, task->id);
	const struct live *handed = parents__handed(tracker, task);

	if (!handed)
		return;
	thread->ends_job = true;
	serve(tracker, thread, NULL,
	      live__is_pending(handed) ? model__now(tracker->replay->model) :
					 handed->request.end_ns);
	thread->ends_job = false;
}

void parents__resume(struct tracker *tracker, const struct task *task, struct live *served,
		     task_id_t worker)
{
	struct thread *thread = hashmap__find(&tracker->threads, task->id);

	if (!thread || thread->serving == served)
		return;
	serve(tracker, thread, served, model__now(tracker->replay->model));
	thread->handed_by = worker;
}

void parents__add_span(struct tracker *tracker, const struct task *task, const struct span *span)
{
	struct thread *thread = hashmap__find(&tracker->threads, task->id);
	const uint64_t from_ns = thread ? MAX(span->start_ns, thread->since_ns) : 0;

	if (!thread || span->state > STATE_RUNNABLE || span->end_ns <= from_ns)
		return;
	thread->times[span->state == STATE_RUNNABLE ? REQUEST_CPU_WAIT : REQUEST_WORK] +=
		span->end_ns - from_ns;
	thread->work_ns += span->state == STATE_RUNNABLE ? 0 : span->end_ns - from_ns;
	thread->ran_ns = span->end_ns;
}

static void drop_thread(struct tracker *tracker, struct thread *thread)
{
	serve(tracker, thread, NULL, thread->handed_by ? thread->ran_ns : tracker->now_ns);
	live__replace(tracker, &thread->last, NULL);
	live__replace(tracker, &thread->last_reply, NULL);
	live_list__empty(tracker, &thread->unserved);
	vec__free(&thread->unserved);
	free(thread);
}

static void drop_process(struct tracker *tracker, struct process_requests *process)
{
	live_list__empty(tracker, &process->replies);
	live_list__empty(tracker, &process->uncalled);
	vec__free(&process->replies);
	vec__free(&process->uncalled);
	free(process);
}

void parents__forget(struct tracker *tracker, const struct task *task)
{
	struct thread *thread = hashmap__remove(&tracker->threads, task->id);
	struct process_requests *process =
		task->thread ? NULL : hashmap__remove(&tracker->processes, task__process(task));

	if (thread)
		drop_thread(tracker, thread);
	if (process)
		drop_process(tracker, process);
}

void parents__clear(struct tracker *tracker)
{
	hashmap__for_each(&tracker->threads, entry)
		drop_thread(tracker, entry->value);
	hashmap__clear(&tracker->threads, NULL);
	hashmap__for_each(&tracker->processes, entry)
		drop_process(tracker, entry->value);
	hashmap__clear(&tracker->processes, NULL);
}
