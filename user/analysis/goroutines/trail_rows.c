/* A goroutine's trail as rows. */
#include "analysis/goroutines/trail.h"
#include "query/frames.h"

static const struct column columns[] = {
	{ "start_ns", "AT", VALUE_TIME },
	{ "total_ns", "TIME", VALUE_DURATION },
	{ "goroutine", "GOROUTINE", VALUE_NUMBER },
	{ "cause", "CAUSE", VALUE_TEXT },
	{ "task", "ON TASK", VALUE_NUMBER },
	{ "unfinished", NULL, VALUE_BOOL },
	{ "waiter", "AWAITED BY", VALUE_NUMBER },
	{ "frames", NULL, VALUE_LIST, .item = &text_item },
	{ "waker_frames", NULL, VALUE_LIST, .item = &text_item },
	{ "waiter_frames", NULL, VALUE_LIST, .item = &text_item },
	{ "goroutines", "GOROUTINES", VALUE_NUMBER },
};

enum {
	OWN,
	WAKER,
	WAITER,
	STACKS
};

static const char *cause_of(const struct trail *trail, const struct trail_step *step)
{
	static const char *const names[GO_STATES] = {
		[GO_UNKNOWN] = "unknown", [GO_RUNNING] = "running", [GO_RUNNABLE] = "runnable"
	};

	return names[step->state] ?:
		       park_reason__name(parking__of(trail->replay->stacks, step->stack).reason);
}

static int step_row(const struct trail *trail, const struct trail_step *step,
		    const struct cell lists[static STACKS], struct sink *sink)
{
	const struct cell cells[] = {
		cell__number(step->start_ns),
		cell__number(step->total_ns),
		cell__number(step->goroutine),
		cell__text(cause_of(trail, step)),
		cell__unless(step->thread, TASK_NONE),
		cell__number(step->unfinished),
		cell__unless(step->waiter, 0),
		lists[OWN],
		lists[WAKER],
		lists[WAITER],
		cell__number(step->others + 1),
	};

	return sink__row(sink, cells);
}

int trail__tabulate(const struct trail *trail, const trail_step_list_t *steps, struct sink *sink)
{
	static const struct table table = { TABLE("goroutine_steps", columns) };
	struct frame_cells frames[STACKS] = { 0 };
	int err = sink__begin(sink, &table);

	for (size_t i = 0; !err && i < steps->count; i++) {
		const struct trail_step *step = &steps->items[i];
		const uint32_t stacks[STACKS] = { step->stack, step->waker_stack,
						  step->waiter_stack };
		struct cell lists[STACKS];

		for (size_t j = 0; !err && j < STACKS; j++)
			err = frame_cells__of_stack(&frames[j], trail->replay->stacks, stacks[j],
						    &lists[j]);
		if (!err)
			err = step_row(trail, step, lists, sink);
	}
	for (size_t j = 0; j < STACKS; j++)
		frame_cells__clear(&frames[j]);
	return err ?: sink__end(sink);
}
