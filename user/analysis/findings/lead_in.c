#include "analysis/findings/lead_in.h"

#include "analysis/findings/lock_waits.h"

#define LEAD_IN_NS (5 * NSEC_PER_SEC)

uint64_t lead_in__start(const struct replay *replay)
{
	return replay->from_ns - MIN(replay->from_ns - replay->info->start_ns, LEAD_IN_NS);
}

uint64_t lead_out__end(const struct replay *replay)
{
	return replay->info->end_ns - replay->to_ns > LEAD_IN_NS ? replay->to_ns + LEAD_IN_NS : 0;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	return lock_waits__add_event(ctx, task, event);
}

/* A sleep that goes on into the range is counted there. */
static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	struct lock_waits *waits = ctx;

	if (span->end_ns == waits->replay->from_ns && !span->waker)
		return 0;
	return lock_waits__add_span(waits, task, span);
}

static int on_call(void *ctx, const struct task *task, const struct mode_span *span)
{
	return span->kind == MODE_SYSCALL ? lock_waits__add_call(ctx, task, span) : 0;
}

static int on_program_done(void *ctx, const struct task *task)
{
	struct lock_waits *waits = ctx;

	lock_waits__forget(waits, task->id);
	habit_book__forget(waits->book, task->id);
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	return task->exiting ? on_program_done(ctx, task) : 0;
}

int lead_in__learn(struct replay *replay, struct habit_book *book)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_span,
		.mode_span = on_call,
		.glimpse = on_call,
		.program_done = on_program_done,
		.task_done = on_task_done,
	};
	const uint64_t from_ns = lead_in__start(replay);
	struct lock_waits waits = { replay, book };
	int err = 0;

	if (from_ns < replay->from_ns)
		err = replay__run_aside(replay, from_ns, replay->from_ns,
					(struct watcher){ &observer, &waits }, NULL);
	lock_waits__clear(&waits);
	return err;
}
