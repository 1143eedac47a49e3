/*
 * The jobs of a pool that tells an event loop of each one's end, as libuv's does. A worker writes
 * to an eventfd; the loop reads that and runs the job's callback. Only sockets are told apart in a
 * capture, so the sign of either is a transfer of eight bytes on something else.
 *
 * A job that has woken its worker is known by that. One that was queued while all were busy is
 * known only afterwards: by the request that the loop answers next, with nothing else between.
 * A worker that is on its way to the queue may take a job from under the one that was woken for it,
 * so both are given the request.
 */
#include "analysis/requests/internal.h"

#include <errno.h>

#define EVENTFD_BYTES 8

/* One that has run for longer since its start or its last job has found another. */
#define SEEKING_MAX_NS (200 * NSEC_PER_USEC)
#define SEEKERS	       4

struct job {
	struct stint stint;   /* without a task if there is no job */
	struct live *request; /* held; NULL if it is not known */
};

struct pool_thread {
	uint64_t transfer_ns; /* its last on a socket */

	/* Of a worker. */
	uint64_t begun_ns;  /* its job */
	uint64_t sought_ns; /* how long it has been busy since, or asleep */
	bool was_woken;	    /* for that */
	bool has_signalled; /* within its open write */

	/* Of a loop. */
	struct job collected;	    /* the job whose callback it runs */
	task_id_t seekers[SEEKERS]; /* the last workers that it has started or heard from */
	unsigned int next_seeker;
};

static void *obtain(struct tracker *tracker, struct hashmap *map, uint64_t key, size_t size)
{
	void *value = hashmap__obtain(map, key, size);

	if (!value)
		tracker__check(tracker, -ENOMEM);
	return value;
}

static struct pool_thread *thread_of(struct tracker *tracker, const struct task *task)
{
	return obtain(tracker, &tracker->pool_threads, task->id, sizeof(struct pool_thread));
}

static void clear_job(struct tracker *tracker, struct job *job)
{
	struct live *request = job->request;

	*job = (struct job){ 0 };
	live__drop(tracker, request);
}

static void end_job(struct tracker *tracker, const struct task *task, struct pool_thread *worker)
{
	struct job *job = obtain(tracker, &tracker->ended_jobs, task__process(task), sizeof(*job));
	struct live *handed = parents__handed(tracker, task);

	if (!job || worker->has_signalled)
		return;
	worker->has_signalled = true;
	clear_job(tracker, job);
	job->stint = (struct stint){
		.from_ns = worker->begun_ns,
		.to_ns = model__now(tracker->replay->model),
		.task = task->id,
		.inferred = true,
		.is_job = true,
		.was_queued = !worker->was_woken,
	};
	/* Jobs that end close together share one signal, and so the end of the last went unseen. */
	if (live__is_pending(handed)) {
		job->request = live__hold(handed);
	} else if (handed) {
		job->stint.from_ns = MAX(worker->begun_ns, handed->request.end_ns);
		job->stint.was_queued = true;
	}
}

static void add_seeker(struct pool_thread *loop, task_id_t worker)
{
	if (loop)
		loop->seekers[loop->next_seeker++ % SEEKERS] = worker;
}

static void offer_to_seekers(struct tracker *tracker, const struct task *waker)
{
	struct pool_thread *loop = hashmap__find(&tracker->pool_threads, waker->id);

	for (size_t i = 0; loop && i < SEEKERS; i++) {
		const task_id_t id = loop->seekers[i];
		const struct task *task = id ? model__task(tracker->replay->model, id) : NULL;
		const struct pool_thread *worker = hashmap__find(&tracker->pool_threads, id);
		uint64_t open_ns;

		if (!task || !worker || state__is_wait(task->state) ||
		    parents__handed(tracker, task))
			continue;
		open_ns = task->state == STATE_RUNNABLE ?
				  0 :
				  model__now(tracker->replay->model) - task->since_ns;
		if (worker->sought_ns + open_ns < SEEKING_MAX_NS)
			parents__wake(tracker, waker, id);
	}
}

void jobs__add_span(struct tracker *tracker, const struct task *task, const struct span *span)
{
	struct pool_thread *worker = span->state == STATE_RUNNABLE ?
					     NULL :
					     hashmap__find(&tracker->pool_threads, task->id);

	if (worker && span->end_ns > worker->begun_ns)
		worker->sought_ns += span->end_ns - MAX(span->start_ns, worker->begun_ns);
}

static void collect_job(struct tracker *tracker, const struct task *task, struct pool_thread *loop)
{
	struct job *job = hashmap__find(&tracker->ended_jobs, task__process(task));

	clear_job(tracker, &loop->collected);
	if (!job)
		return;
	loop->collected = *job;
	*job = (struct job){ 0 };
	add_seeker(loop, loop->collected.stint.task);
	if (live__is_pending(loop->collected.request))
		parents__resume(tracker, task, loop->collected.request, loop->collected.stint.task);
}

void jobs__exit_syscall(struct tracker *tracker, const struct task *task, enum syscall_role role,
			int64_t result)
{
	const uint64_t now_ns = model__now(tracker->replay->model);
	struct pool_thread *thread;
	bool is_signal;

	if (role != ROLE_READ && role != ROLE_WRITE && role != ROLE_POLL)
		return;
	thread = result == EVENTFD_BYTES ? thread_of(tracker, task) :
					   hashmap__find(&tracker->pool_threads, task->id);
	if (!thread)
		return;
	is_signal = result == EVENTFD_BYTES && thread->transfer_ns != now_ns;
	if (role == ROLE_POLL) {
		clear_job(tracker, &thread->collected);
	} else if (is_signal && role == ROLE_READ && parents__serves(tracker, task)) {
		collect_job(tracker, task, thread);
	} else if (is_signal && role == ROLE_WRITE && !parents__serves(tracker, task)) {
		end_job(tracker, task, thread);
		parents__end_job(tracker, task);
		thread->begun_ns = now_ns;
		thread->sought_ns = 0;
		thread->was_woken = false;
	}
	thread->has_signalled = false;
}

static void begin_job(struct tracker *tracker, const struct task *task)
{
	struct pool_thread *worker = thread_of(tracker, task);

	if (!worker)
		return;
	worker->begun_ns = model__now(tracker->replay->model);
	worker->was_woken = true;
}

/* A pool is started for its first job, which a worker may find before it has ever slept. */
void jobs__fork(struct tracker *tracker, const struct task *maker, task_id_t child)
{
	const struct task *task = model__task(tracker->replay->model, child);

	if (!task || !task->thread || !parents__serves(tracker, maker))
		return;
	begin_job(tracker, task);
	add_seeker(thread_of(tracker, maker), child);
}

void jobs__wake(struct tracker *tracker, const struct task *waker, task_id_t target)
{
	const struct task *task = model__task(tracker->replay->model, target);
	const uint64_t now_ns = model__now(tracker->replay->model);
	struct pool_thread *thread;

	if (!task || task == waker || task->process != waker->process)
		return;
	if (parents__serves(tracker, task)) {
		/* The loop may well read before the write has returned. */
		if (syscall_roles__of(&tracker->roles, task__syscall(waker)) != ROLE_WRITE ||
		    parents__serves(tracker, waker))
			return;
		thread = thread_of(tracker, waker);
		if (thread)
			end_job(tracker, waker, thread);
	} else if (parents__serves(tracker, waker) ||
		   now_ns - task->since_ns >= WORKER_IDLE_MIN_NS) {
		begin_job(tracker, task);
		offer_to_seekers(tracker, waker);
	}
}

void jobs__transfer(struct tracker *tracker, const struct task *task)
{
	struct pool_thread *thread = thread_of(tracker, task);

	if (!thread)
		return;
	thread->transfer_ns = model__now(tracker->replay->model);
	clear_job(tracker, &thread->collected);
}

void jobs__answer(struct tracker *tracker, const struct task *task, const struct live *served)
{
	struct pool_thread *loop = hashmap__find(&tracker->pool_threads, task->id);
	struct job *job = loop ? &loop->collected : NULL;

	if (!job || !job->stint.task || job->request ||
	    job->stint.from_ns < served->request.start_ns)
		return;
	job->stint.request = served->request.id;
	tracker__give_stint(tracker, &job->stint);
}

void jobs__forget(struct tracker *tracker, const struct task *task)
{
	struct pool_thread *thread = hashmap__remove(&tracker->pool_threads, task->id);
	struct job *job = task->thread ? NULL :
					 hashmap__remove(&tracker->ended_jobs, task__process(task));

	if (thread)
		clear_job(tracker, &thread->collected);
	if (job)
		clear_job(tracker, job);
	free(thread);
	free(job);
}

void jobs__clear(struct tracker *tracker)
{
	hashmap__for_each(&tracker->pool_threads, entry)
		clear_job(tracker, &((struct pool_thread *)entry->value)->collected);
	hashmap__clear(&tracker->pool_threads, free);
	hashmap__for_each(&tracker->ended_jobs, entry)
		clear_job(tracker, entry->value);
	hashmap__clear(&tracker->ended_jobs, free);
}
