#include "analysis/why/joins.h"

#include <errno.h>

#include "analysis/why/gil.h"
#include "analysis/why/purposes.h"
#include "query/waits.h"

typedef VEC(struct join) join_list_t;

/* A task has done what another may be polling for. */
struct release {
	uint64_t time_ns;
	task_id_t task, process;
};

struct thread {
	struct piecer piecer;
	struct join retries;	/* until its syscall tells whether a signal has ended it */
	struct release release; /* of a file's lock, during its last piece */
	uint32_t busy_pieces;	/* in which there was any */
};

struct finder {
	struct joins *joins;
	const struct replay *replay;
	struct syscall_roles roles;
	struct hashmap threads;
	struct hashmap exits; /* by the parent's process: the release by its last child */
	/* The last call on a file's lock, and the last of another process. */
	struct release locks[2];
	struct expiries expiries;
	struct gil_waits gil;
	struct purposes purposes;

	task_id_t subject;
	uint64_t range_end_ns, end_ns;
	uint64_t look_until_ns; /* for a hand-over of its last wait */
	bool passed;		/* the subject has reached the end of the range */
};

static int add_join(struct finder *finder, task_id_t task, struct join join)
{
	join_list_t *list;

	if (join.end_ns <= join.start_ns)
		return 0;
	list = hashmap__obtain(&finder->joins->by_task, task, sizeof(*list));
	if (!list)
		return -ENOMEM;
	if (list->count && list->items[list->count - 1].end_ns > join.start_ns)
		return 0;
	if (task == finder->subject && join.start_ns < finder->range_end_ns)
		finder->end_ns = MAX(finder->end_ns, join.end_ns);
	return vec__push(list, join);
}

/*
 * No wakeup tells of a released lock, and no event of which file a call is about. So the holder is
 * named only if one process made such a call just then, and hardly any was made before.
 */
static void find_unlocker(const struct finder *finder, struct thread *thread,
			  const struct task *task)
{
	const struct release *found = NULL;
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(finder->locks); i++) {
		if (finder->locks[i].time_ns > thread->piecer.open.last_ns &&
		    finder->locks[i].process != task__process(task) && !count++)
			found = &finder->locks[i];
	}
	if (thread->piecer.open.count == 1)
		thread->busy_pieces = 0;
	thread->release = (struct release){ 0 };
	if (count == 1 && thread->busy_pieces <= thread->piecer.open.count / 2)
		thread->release = *found;
	thread->busy_pieces += count > 0;
}

static int settle(struct finder *finder, struct thread *thread, const struct task *task,
		  const struct pieces *pieces)
{
	const struct release *release = &thread->release;
	struct join join;

	if (!pieces)
		return 0;
	join = (struct join){ pieces->start_ns, pieces->end_ns, pieces->kind, pieces->holder,
			      (uint16_t)pieces->operation.syscall };
	if (pieces->kind == INFERRED_FROM_RETRIES) {
		thread->retries = join;
		return 0;
	}
	if (pieces->kind == INFERRED_FROM_HANDOVER)
		return add_join(finder, task->id, join);
	if (pieces->kind == INFERRED_FROM_CHILD)
		release = hashmap__find(&finder->exits, task__process(task));
	/* Attempts at a lock are a wait for its holder, even if that is not known. */
	if (!release || release->time_ns <= pieces->last_ns || release->time_ns > pieces->end_ns)
		return pieces->kind == INFERRED_FROM_FILE_LOCK ? add_join(finder, task->id, join) :
								 0;
	join.end_ns = release->time_ns;
	join.ender = release->task;
	return add_join(finder, task->id, join);
}

static bool is_in_pieces(const struct finder *finder, const struct thread *thread)
{
	const struct pieces *open = &thread->piecer.open;

	return thread->retries.kind || (open->kind && open->start_ns < finder->range_end_ns);
}

/* A thread that has got what it polled for may not have done enough since to end its pieces. */
static int stop_looking(struct finder *finder)
{
	int err = 0;

	hashmap__for_each(&finder->threads, entry) {
		const struct task *task = model__task(finder->replay->model, (task_id_t)entry->key);
		struct thread *thread = entry->value;

		if (!err && task && !thread->piecer.tried)
			err = settle(finder, thread, task, piecer__finish(&thread->piecer));
	}
	return err ?: -ECANCELED;
}

/* Retries that go on to the end of the capture, unless something shows that they are a wait. */
static bool may_be_sleep(struct finder *finder, const struct thread *thread,
			 const struct pieces *pieces, const struct span *span)
{
	if (pieces->kind != INFERRED_FROM_RETRIES || span->waker || pieces->interrupted)
		return false;
	if (thread->piecer.asked && span->subject.kind == RESOURCE_FUTEX)
		return false;
	return purposes__of(&finder->purposes, &span->subject, span->stack) != PURPOSE_LOCKING;
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	struct finder *finder = ctx;
	struct thread *thread = hashmap__obtain(&finder->threads, task->id, sizeof(*thread));
	const struct pieces *pieces;
	int err;

	if (!thread)
		return -ENOMEM;
	pieces = piecer__add_span(&thread->piecer, &finder->roles, task, span);
	err = pieces && may_be_sleep(finder, thread, pieces, span) ?
		      0 :
		      settle(finder, thread, task, pieces);
	if (thread->piecer.open.kind == INFERRED_FROM_FILE_LOCK &&
	    thread->piecer.open.end_ns == span->end_ns && span->state == STATE_SLEEP)
		find_unlocker(finder, thread, task);
	if (!err && span->state == STATE_SLEEP &&
	    subject__is_gil(&span->subject, finder->replay->names))
		err = gil_waits__add(&finder->gil, &thread->piecer, task, span);
	if (err || task->id != finder->subject || span->end_ns < finder->range_end_ns)
		return err;
	if (!finder->passed && span->waker)
		finder->end_ns = MAX(finder->end_ns, span->end_ns);
	finder->passed = true;
	if (is_in_pieces(finder, thread) || span->end_ns < finder->look_until_ns)
		return 0;
	return stop_looking(finder);
}

static void note_lock_call(struct finder *finder, const struct task *task, uint64_t time_ns)
{
	if (finder->locks[0].process != task__process(task))
		finder->locks[1] = finder->locks[0];
	finder->locks[0] = (struct release){ time_ns, task->id, task__process(task) };
}

static int on_mode(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct finder *finder = ctx;
	struct thread *thread;
	enum syscall_role role;
	int err = 0;

	thread = span->kind == MODE_SYSCALL ? hashmap__find(&finder->threads, task->id) : NULL;
	if (!thread)
		return 0;
	if (thread->retries.kind && !mode_span__has_failed(span))
		err = add_join(finder, task->id, thread->retries);
	thread->retries.kind = INFERRED_NOT;
	if (err)
		return err;

	role = syscall_roles__of_call(&finder->roles, span);
	if (role == ROLE_FILE_LOCK && span->exit && !mode_span__has_failed(span) &&
	    thread->piecer.open.kind != INFERRED_FROM_FILE_LOCK &&
	    thread->piecer.tried != INFERRED_FROM_FILE_LOCK)
		note_lock_call(finder, task, span->end_ns);
	err = settle(finder, thread, task, piecer__add_call(&thread->piecer, role, span));
	expiries__add_call(&finder->expiries, finder->replay->model, &thread->piecer, task, span);
	if (task->id == finder->subject && span->start_ns < finder->range_end_ns &&
	    span->subject.kind == RESOURCE_FUTEX)
		finder->look_until_ns = span->end_ns + PIECE_SLACK_NS;
	return err;
}

static int hand_over(struct finder *finder, const struct expiry *expiry, task_id_t holder)
{
	struct thread *thread = expiry ? hashmap__find(&finder->threads, expiry->task) : NULL;

	if (!thread)
		return 0;
	return settle(finder, thread, model__task(finder->replay->model, expiry->task),
		      piecer__hand_over(&thread->piecer, &expiry->pieces, holder));
}

static int look_for_handover(struct finder *finder, const struct event *event,
			     const struct task *task)
{
	const struct thread *taker = hashmap__find(&finder->threads, task->id);
	const struct resource subject = resource__from_event(&event->subject);
	struct expiry expiry;
	int err = 0;

	if (!taker)
		return 0;
	if (!subject__is_gil(&subject, finder->replay->names))
		return hand_over(finder,
				 expiries__take(&finder->expiries, &taker->piecer, task, event),
				 task->id);
	while (!err && gil_waits__take(&finder->gil, &taker->piecer, task, event->time, &expiry))
		err = hand_over(finder, &expiry, task->id);
	return err;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct finder *finder = ctx;
	const struct task *parent;
	struct release *release;

	if (event->type == EV_SUBJECT && task)
		return look_for_handover(finder, event, task);
	if (event->type != EV_EXIT || !task || task->thread)
		return 0;
	parent = model__task(finder->replay->model, task->parent);
	if (!parent)
		return 0;
	release = hashmap__obtain(&finder->exits, task__process(parent), sizeof(*release));
	if (!release)
		return -ENOMEM;
	*release = (struct release){ event->time, task->id, task__process(task) };
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct finder *finder = ctx;
	struct thread *thread = hashmap__remove(&finder->threads, task->id);
	const int err = thread ? settle(finder, thread, task, piecer__finish(&thread->piecer)) : 0;

	free(thread);
	free(hashmap__remove(&finder->exits, task->id));
	return err;
}

int joins__find(struct joins *joins, struct replay *replay, task_id_t subject, uint64_t from_ns,
		uint64_t *to_ns)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_span,
		.mode_span = on_mode,
		.glimpse = on_mode,
		.task_done = on_task_done,
	};
	struct finder finder = { joins,
				 replay,
				 { replay->names },
				 .purposes.replay = replay,
				 .subject = subject,
				 .range_end_ns = *to_ns,
				 .end_ns = *to_ns };
	const int err = replay__run_part(replay, from_ns, 0, &observer, &finder);

	*to_ns = finder.end_ns;
	hashmap__clear(&finder.threads, free);
	hashmap__clear(&finder.exits, free);
	vec__free(&finder.gil.expired);
	purposes__clear(&finder.purposes);
	return err == -ECANCELED ? 0 : err;
}

static void join_list__delete(void *value)
{
	vec__free((join_list_t *)value);
	free(value);
}

void joins__clear(struct joins *joins)
{
	hashmap__clear(&joins->by_task, join_list__delete);
}

const struct join *joins__before(const struct joins *joins, task_id_t task, uint64_t time_ns)
{
	const join_list_t *list = hashmap__find(&joins->by_task, task);
	size_t low = 0, high = list ? list->count : 0;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (list->items[middle].start_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &list->items[low - 1] : NULL;
}
