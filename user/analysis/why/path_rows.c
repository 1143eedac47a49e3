/* The steps of a path as a table. */
#include "analysis/why/path.h"
#include "query/frames.h"

struct rows {
	const struct replay *replay;
	struct sink *sink;
	struct frame_cells frames;
};

static const struct column columns[] = {
	{ "start_ns", "START", VALUE_TIME, .width = 13 },
	{ "end_ns", NULL, VALUE_TIME },
	{ "total_ns", "TIME", VALUE_DURATION, .width = 7 },
	{ "task", NULL, VALUE_NUMBER },
	{ "pid", NULL, VALUE_NUMBER },
	{ "tid", "TID", VALUE_NUMBER, .width = 7 },
	{ "comm", "COMM", VALUE_TEXT, .width = 15 },
	{ "state", "STATE", VALUE_TEXT, .width = 8 },
	{ "cause", "CAUSE", VALUE_TEXT, .width = 11 },
	{ "syscall", "SYSCALL", VALUE_TEXT, .width = 15 },
	{ "other_task", NULL, VALUE_NUMBER },
	{ "other_tid", NULL, VALUE_NUMBER },
	{ "other_comm", "OTHER", VALUE_TEXT, .width = 15 },
	{ "device", NULL, VALUE_TEXT },
	{ "subject", "SUBJECT", VALUE_TEXT },
	{ "waiter_task", NULL, VALUE_NUMBER },
	{ "inferred", NULL, VALUE_BOOL },
	{ "frames", NULL, VALUE_LIST, .item = &text_item },
	{ "title", NULL, VALUE_TEXT },
	{ "restraint", NULL, VALUE_TEXT },
	{ "imposed_by", NULL, VALUE_TEXT },
	{ "endpoint", NULL, VALUE_TEXT },
	{ "request", NULL, VALUE_NUMBER },
	{ "other_request", NULL, VALUE_NUMBER },
	{ "name", NULL, VALUE_TEXT },
};
static const struct table table = { TABLE("steps", columns), .layout = LAYOUT_STREAM };

static int emit(const struct rows *rows, const struct path_step *at, struct cell frames)
{
	static const struct task_label nobody;
	const struct task_label *other = at->other ? &at->other->label : &nobody;
	const struct names *names = rows->replay->names;
	const struct step *step = &at->step;
	struct short_text syscall, device, subject;
	char endpoint[ADDRESS_SIZE];
	const struct cell cells[] = {
		cell__number(step->start_ns),
		cell__number(step->end_ns),
		cell__number(step__ns(step)),
		TASK_LABEL_CELLS(&at->who->label),
		cell__text(at->leg && at->leg->cause != CAUSE_TASK ? NULL :
								     state__name(step->state)),
		cell__text(cause_kind__name(step->cause)),
		cell__text(syscall_label(names, step->syscall, &syscall)),
		cell__if(other->id && !TASK_IS_IDLE(other->id), other->id),
		cell__unless(other->tid, 0),
		cell__text(TASK_IS_IDLE(other->id) ? IDLE_LABEL :
			   other->named		   ? other->comm :
						     NULL),
		cell__text(step->device ? number_label(names, NAME_DEVICE, step->device, &device) :
					  NULL),
		cell__text(subject_label(names, &step->subject, &subject)),
		cell__unless(at->link.waiter, TASK_NONE),
		cell__number(at->link.inferred || step->inferred),
		frames,
		cell__text(*at->who->title ? at->who->title : NULL),
		RESTRAINT_CELLS(names, &step->restraint),
		cell__text(endpoint_label(names, &step->subject, endpoint) ?:
				   at->leg && *at->leg->endpoint	   ? at->leg->endpoint :
									     NULL),
		cell__unless(at->leg ? at->leg->request : 0, 0),
		cell__unless(at->leg ? at->leg->other_request : 0, 0),
		cell__text(at->who->name),
	};

	return sink__row(rows->sink, cells);
}

static int on_step(void *ctx, const struct path_step *at)
{
	struct rows *rows = ctx;
	struct cell frames = CELL_NULL;
	int err = 0;

	if (at->step.stack)
		err = frame_cells__of_stack(&rows->frames, rows->replay->stacks, at->step.stack,
					    &frames);
	if (err)
		return err;
	return emit(rows, at, frames);
}

int path__tabulate(struct path *path, struct sink *sink)
{
	struct rows rows = { path->replay, sink };
	int err = replay__load_stacks(path->replay);

	if (!err)
		err = sink__begin(sink, &table);
	if (!err)
		err = path__walk(path, on_step, &rows);
	frame_cells__clear(&rows.frames);
	if (err)
		return err;
	return sink__end(sink);
}
