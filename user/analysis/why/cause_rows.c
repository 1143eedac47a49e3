/* The causes of an explanation as a table. */
#include "analysis/why/causes.h"
#include "query/frames.h"

static const struct column columns[] = {
	{ "total_ns", "TIME", VALUE_DURATION },
	{ "cause", "CAUSE", VALUE_TEXT },
	{ "comm", "COMM", VALUE_TEXT },
	{ "tasks", "TASKS", VALUE_COUNT },
	{ "task", NULL, VALUE_NUMBER },
	{ "tid", "MOST BY", VALUE_NUMBER },
	{ "task_ns", NULL, VALUE_DURATION },
	{ "other_comm", "OTHER", VALUE_TEXT, COLUMN_SPARSE },
	{ "other_tid", NULL, VALUE_NUMBER },
	{ "syscall", "SYSCALL", VALUE_TEXT, COLUMN_SPARSE },
	{ "subject", "SUBJECT", VALUE_TEXT, COLUMN_SPARSE },
	{ "device", "DEVICE", VALUE_TEXT, COLUMN_SPARSE },
	{ "waiter_comm", NULL, VALUE_TEXT },
	{ "waiter_syscall", NULL, VALUE_TEXT },
	{ "waiter_subject", NULL, VALUE_TEXT },
	{ "inferred_ns", NULL, VALUE_DURATION },
	{ "frames", NULL, VALUE_LIST, .item = &text_item },
	{ "frames_share", NULL, VALUE_REAL },
	{ "waiter_frames", NULL, VALUE_LIST, .item = &text_item },
	{ "hot_functions", NULL, VALUE_LIST, .item = &text_item },
	{ "title", "TITLE", VALUE_TEXT, COLUMN_SPARSE },
	{ "other_title", NULL, VALUE_TEXT },
	{ "waiter_title", NULL, VALUE_TEXT },
	{ "restraint", NULL, VALUE_TEXT },
	{ "imposed_by", "IMPOSED BY", VALUE_TEXT, COLUMN_SPARSE },
	{ "waiter_lock", NULL, VALUE_TEXT },
	{ "via_comm", NULL, VALUE_TEXT },
	{ "via_tid", NULL, VALUE_NUMBER },
	{ "endpoint", "ENDPOINT", VALUE_TEXT, COLUMN_SPARSE },
	{ "request", NULL, VALUE_NUMBER },
	{ "other_request", "OTHER REQUEST", VALUE_NUMBER, COLUMN_SPARSE },
	{ "name", "MOST BY NAME", VALUE_TEXT, COLUMN_SPARSE },
};
const struct table cause_table = { TABLE("causes", columns) };

struct lists {
	struct cell own, waiter, hot;
};

struct cell path_task__comm_cell(const struct path_task *who)
{
	if (who && TASK_IS_IDLE(who->label.id))
		return cell__text(IDLE_LABEL);
	return cell__text(who && *who->label.comm ? who->label.comm : NULL);
}

struct cell path_task__title_cell(const struct path_task *who)
{
	return cell__text(who && *who->title ? who->title : NULL);
}

static int emit(const struct explanation *explanation, const struct cause *cause,
		const struct lists *lists, struct sink *sink)
{
	static const struct link_key no_link = { .operation.syscall = SYSCALL_NONE };
	const struct link_key *link = cause->links.top ?
					      &explanation->links.items[cause->links.top - 1] :
					      &no_link;
	const struct path_task *who = explanation__task(explanation, cause->tasks.top);
	const struct path_task *other = explanation__task(explanation, cause->others.top);
	const struct path_task *waiter = explanation__task(explanation, cause->waiters.top);
	const struct path_task *via = explanation__task(explanation, cause->vias.top);
	const struct names *names = explanation->path.replay->names;
	const struct cause_key *key = &cause->key;
	struct short_text spare[5];
	char endpoint[ADDRESS_SIZE];
	const struct cell cells[] = {
		cell__number(cause->total_ns),
		cell__text(cause_kind__name(key->kind)),
		cell__text(task_label__comm(&who->label)),
		cell__number(cause->tasks.by_key.count),
		cell__number(who->label.id),
		cell__unless(who->label.tid, 0),
		cell__number(cause->tasks.top_ns),
		path_task__comm_cell(other),
		cell__unless(other ? other->label.tid : 0, 0),
		cell__text(syscall_label(names, key->operation.syscall, &spare[0])),
		cell__text(subject_label(names, &key->operation.subject, &spare[1])),
		cell__text(key->device ? number_label(names, NAME_DEVICE, key->device, &spare[2]) :
					 NULL),
		path_task__comm_cell(waiter),
		cell__text(syscall_label(names, link->operation.syscall, &spare[3])),
		cell__text(subject_label(names, &link->operation.subject, &spare[4])),
		cell__number(cause->total_ns - cause->inferred_ns[INFERRED_NOT]),
		lists->own,
		cause->own.path ? cell__real(cause->own.share) : CELL_NULL,
		lists->waiter,
		lists->hot,
		path_task__title_cell(who),
		path_task__title_cell(other),
		path_task__title_cell(waiter),
		RESTRAINT_CELLS(names, &key->restraint),
		cell__text(restraint__by(&link->lock, names)),
		path_task__comm_cell(via),
		cell__unless(via ? via->label.tid : 0, 0),
		cell__text(*key->endpoint ?
				   key->endpoint :
				   endpoint_label(names, &key->operation.subject, endpoint)),
		cell__unless(cause->requests.top, 0),
		cell__unless(cause->other_requests.top, 0),
		cell__text(who->name),
	};

	return sink__row(sink, cells);
}

static int emit_with_lists(const struct explanation *explanation, const struct cause *cause,
			   struct frame_cells frames[static 2], struct sink *sink)
{
	const struct stack_table *stacks = explanation->path.replay->stacks;
	struct lists lists = { CELL_NULL, CELL_NULL, CELL_NULL };
	struct cell hot[HOT_FUNCTIONS];
	int err = 0;

	for (size_t i = 0; i < HOT_FUNCTIONS && cause->hot[i].name; i++) {
		hot[i] = cell__text(cause->hot[i].name);
		lists.hot = cell__list(hot, i + 1);
	}
	if (cause->own.path)
		err = frame_cells__of_path(&frames[0], stacks, cause->own.path, &lists.own);
	if (!err && cause->waiter.path)
		err = frame_cells__of_path(&frames[1], stacks, cause->waiter.path, &lists.waiter);
	if (err)
		return err;
	return emit(explanation, cause, &lists, sink);
}

int explanation__tabulate(const struct explanation *explanation, struct sink *sink)
{
	struct frame_cells frames[2] = { 0 };
	int err = sink__begin(sink, &cause_table);

	vec__for_each(&explanation->causes, cause) {
		if (!err)
			err = emit_with_lists(explanation, *cause, frames, sink);
	}
	frame_cells__clear(&frames[0]);
	frame_cells__clear(&frames[1]);
	if (err)
		return err;
	return sink__end(sink);
}
