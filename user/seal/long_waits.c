#include "seal/long_waits.h"

#include <errno.h>

#include "base/util.h"
#include "model/model.h"

static bool is_about_a_wait(const struct event *event)
{
	const enum stack_reason reason = event->raw_stack.reason;

	return event->type == EV_RAW_STACK && (reason == STACK_BLOCK || reason == STACK_WAKE ||
					       reason == STACK_ASLEEP || reason == STACK_PREEMPT);
}

static void keep(struct long_waits *waits, uint32_t stack)
{
	if (stack && stack <= waits->kept.count)
		waits->kept.items[stack - 1] = true;
}

static int on_span(void *ctx, const struct task *task UNUSED, const struct span *span)
{
	struct long_waits *waits = ctx;

	if ((state__is_wait(span->state) || span->state == STATE_RUNNABLE) &&
	    span->end_ns - span->start_ns >= waits->min_ns) {
		keep(waits, span->stack);
		keep(waits, span->waker ? span->waker->stack : 0);
	}
	return 0;
}

/* The model is told each stack's place in the order, and gives that back with its wait. */
static int apply(struct long_waits *waits, struct model *model, const struct event *event)
{
	struct event numbered;

	if (!is_about_a_wait(event))
		return model__apply(model, event, 1);
	if (vec__push(&waits->kept, false))
		return -ENOMEM;
	numbered = event__with_stack(event, (uint32_t)waits->kept.count);
	return model__apply(model, &numbered, 1);
}

static int replay_all(struct long_waits *waits, struct model *model, struct capture_reader *reader)
{
	for (;;) {
		const struct event *events;
		const ssize_t count = capture_reader__read(reader, &events);

		if (count <= 0)
			return (int)count ?: model__finish(model);
		for (ssize_t i = 0; i < count; i++) {
			const int err = apply(waits, model, &events[i]);

			if (err)
				return err;
		}
	}
}

int long_waits__find(struct long_waits *waits, struct capture_reader *reader)
{
	static const struct model_observer observer = { .task_span = on_span };
	const struct model_opts opts = { .info = capture_reader__info(reader) };
	struct model *model;
	int err;

	waits->min_ns = opts.info->min_wait_ns;
	if (!waits->min_ns)
		return 0;
	err = model__new(&opts, &model);
	if (err)
		return err;
	err = model__observe(model, &observer, waits);
	if (!err)
		err = replay_all(waits, model, reader);
	model__delete(model);
	if (err)
		return err;
	return capture_reader__rewind(reader);
}

bool long_waits__keeps(struct long_waits *waits, const struct event *event)
{
	return !is_about_a_wait(event) || waits->asked == waits->kept.count ||
	       waits->kept.items[waits->asked++];
}

void long_waits__clear(struct long_waits *waits)
{
	vec__free(&waits->kept);
}
