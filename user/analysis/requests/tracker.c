#include "analysis/requests/internal.h"

#include <errno.h>

static void settle_parts(struct request *request)
{
	uint64_t left_ns = request__ns(request);

	for (enum request_part part = 0; part < REQUEST_REST; part++) {
		request->parts[part] = MIN(request->parts[part], left_ns);
		left_ns -= request->parts[part];
	}
	request->parts[REQUEST_REST] = left_ns;
}

void live__drop(struct tracker *tracker, struct live *live)
{
	struct request *request;

	if (!live || --live->refs)
		return;
	request = &live->request;
	if (live->parent && !live->parent->hidden)
		request->parent = live->parent->request.id;
	if (!request__is_known(request))
		request->parent = 0;
	settle_parts(request);
	request->lacks_states = !(tracker->replay->info->families & FAMILY_SCHED);
	if (request->id && !live->hidden && tracker->observer->request && !tracker->err)
		tracker__check(tracker, tracker->observer->request(tracker->ctx, request));
	live__drop(tracker, live->parent);
	free(live);
}

static void add_syscall(struct tracker *tracker, const struct task *task, uint16_t syscall,
			bool entering)
{
	const enum syscall_role role = syscall_roles__of(&tracker->roles, syscall);

	tracker->saw_io_uring |= role == ROLE_RING;
	if (role == ROLE_POLL)
		parents__poll(tracker, task, entering);
}

static void add_exit(struct tracker *tracker, const struct task *task,
		     const struct ev_syscall_exit *exit)
{
	add_syscall(tracker, task, exit->syscall, false);
	jobs__exit_syscall(tracker, task, syscall_roles__of(&tracker->roles, exit->syscall),
			   exit->result);
}

static void add_transfer(struct tracker *tracker, const struct task *task,
			 const struct event *event)
{
	connections__transfer(tracker, task, event);
	jobs__transfer(tracker, task);
}

static void add_wakeup(struct tracker *tracker, const struct task *task, task_id_t target)
{
	jobs__wake(tracker, task, target);
	parents__wake(tracker, task, target);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct tracker *tracker = ctx;

	if (event->type == EV_LOSS && event->loss.class == LOSS_MODE)
		tracker->lost_until_ns = MAX(tracker->lost_until_ns,
					     event->time + event->loss.span_ns);
	else if (event->type == EV_RETRANSMIT)
		connections__retransmit(tracker, event);
	else if (!task)
		return 0;
	else if (event->type == EV_SYSCALL_ENTER)
		add_syscall(tracker, task, event->syscall_enter.syscall, true);
	else if (event->type == EV_SYSCALL_EXIT)
		add_exit(tracker, task, &event->syscall_exit);
	else if (event->type == EV_SEND || event->type == EV_RECEIVE)
		add_transfer(tracker, task, event);
	else if (event->type == EV_WAKING && event->waking.context == CONTEXT_TASK)
		add_wakeup(tracker, task, event->waking.target);
	else if (event->type == EV_FORK)
		jobs__fork(tracker, task, event->info.child);
	else if (event->type == EV_CONNECT)
		connections__connect(tracker, task, event);
	else if (event->type == EV_ACCEPT)
		connections__accept(tracker, event);
	else if (event->type == EV_CLOSE)
		connections__close(tracker, event);
	return tracker->err;
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	struct tracker *tracker = ctx;

	tracker->now_ns = span->end_ns;
	parents__add_span(tracker, task, span);
	jobs__add_span(tracker, task, span);
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct tracker *tracker = ctx;

	if (!task->exiting)
		tracker__check(tracker,
			       hashmap__set(&tracker->survivors, task__process(task), ctx));
	jobs__forget(tracker, task);
	parents__forget(tracker, task);
	return tracker->err;
}

int tracker__new(const struct replay *replay, const struct request_observer *observer, void *ctx,
		 struct tracker **result)
{
	*result = malloc(sizeof(**result));
	if (!*result)
		return -ENOMEM;
	**result = (struct tracker){ replay, observer, ctx, .roles.names = replay->names };
	return 0;
}

struct watcher tracker__watcher(struct tracker *tracker)
{
	static const struct model_observer observer = { .event = on_event,
							.task_span = on_span,
							.task_done = on_task_done };

	return (struct watcher){ &observer, tracker };
}

int tracker__finish(struct tracker *tracker)
{
	connections__finish(tracker);
	jobs__clear(tracker);
	parents__clear(tracker);
	return tracker->err;
}

void tracker__delete(struct tracker *tracker)
{
	if (!tracker)
		return;
	tracker__check(tracker, -ECANCELED);
	tracker__finish(tracker);
	hashmap__clear(&tracker->pairs, free);
	hashmap__clear(&tracker->survivors, NULL);
	free(tracker);
}

bool tracker__saw_io_uring(const struct tracker *tracker)
{
	return tracker->saw_io_uring;
}

int requests__of_part(struct replay *replay, uint64_t from_ns, uint64_t to_ns,
		      const struct request_observer *observer, void *ctx)
{
	struct tracker *tracker;
	int err = tracker__new(replay, observer, ctx, &tracker);

	if (!err)
		err = replay__run_part(replay, from_ns, to_ns, tracker__watcher(tracker).observer,
				       tracker);
	if (!err)
		err = tracker__finish(tracker);
	tracker__delete(tracker);
	return err;
}
