#include "analysis/reports/tasks.h"

#include <errno.h>
#include <string.h>

#include "analysis/reports/reports.h"
#include "query/command_names.h"

struct collector {
	struct replay *replay;
	struct task_list *list;
};

static const struct column name_columns[] = {
	{ "name", "name", VALUE_TEXT },
	{ "time_ns", "time", VALUE_TIME },
	{ "exec", "exec", VALUE_BOOL },
};
static const struct table name_table = { TABLE("names", name_columns) };

/* For programs: people get the process tree. */
static const struct column columns[] = {
	TASK_LABEL_COLUMNS,
	{ "ppid", NULL, VALUE_NUMBER },
	{ "ns_pid", NULL, VALUE_NUMBER },
	{ "ns_tid", NULL, VALUE_NUMBER },
	{ "cgroup", NULL, VALUE_TEXT },
	{ "cgroup_id", NULL, VALUE_NUMBER },
	{ "parent", NULL, VALUE_NUMBER },
	{ "kthread", NULL, VALUE_BOOL },
	{ "names", NULL, VALUE_LIST, .item = &record_item },
	{ "start_ns", NULL, VALUE_TIME },
	{ "exit_ns", NULL, VALUE_TIME },
	{ "dead_ns", NULL, VALUE_TIME },
	{ "free_ns", NULL, VALUE_TIME },
	{ "exit_code", NULL, VALUE_NUMBER },
	{ "signal", NULL, VALUE_NUMBER },
	{ "path", NULL, VALUE_TEXT },
	{ "args", NULL, VALUE_LIST, .item = &text_item },
	{ "args_cut", NULL, VALUE_BOOL },
	{ "process_name", NULL, VALUE_TEXT }, /* a plain name would clash in joins with syscalls */
	{ "cpu_ns", NULL, VALUE_DURATION },
	{ "process_cpu_ns", NULL, VALUE_DURATION },
	{ "tree_cpu_ns", NULL, VALUE_DURATION },
	{ "unknown_ns", NULL, VALUE_DURATION },
	{ "container", NULL, VALUE_TEXT },
};
const struct table task_table = { TABLE("tasks", columns) };

static void *copy_of(const void *bytes, size_t size)
{
	void *copy = size ? malloc(size) : NULL;

	return copy ? memcpy(copy, bytes, size) : NULL;
}

int task_list__add(struct task_list *list, struct replay *replay, const struct task *task)
{
	static const struct process unknown;
	const struct process *process = task->process ?: &unknown;
	const struct state_times times = process_list__times_of(&list->processes, task->id);
	struct task_row *row;

	if (process_list__add_task(&list->processes, replay, task))
		return -ENOMEM;
	if (!replay__gives_row(replay, task))
		return 0;
	if (vec__reserve(&list->rows, 1))
		return -ENOMEM;
	row = &list->rows.items[list->rows.count++];
	*row = (struct task_row){
		.label = task_label__of(task),
		.parent = task->parent,
		.process = process->id ?: task->id,
		.ppid = task->ppid,
		.ns_pid = task->ns_pid,
		.ns_tid = task->ns_tid,
		.cgroup = task->cgroup,
		.described = task->described,
		.kthread = task->kthread,
		.thread = task->thread,
		.args_cut = process->args_cut,
		.exit = task->exit,
		.start_ns = task->start_ns,
		.exit_ns = task->exit_ns,
		.dead_ns = task->dead_ns,
		.free_ns = task->free_ns,
		.doubts = model__life_doubts(replay->model, task),
		.cpu_ns = state_times__on_cpu(&times),
		.unknown_ns = times.ns[STATE_UNKNOWN],
		.names = copy_of(task->names.items, task->names.count * sizeof(*row->names)),
		.name_count = task->names.count,
		.command = copy_of(process->command, process->command_size),
		.command_size = process->command_size,
	};
	return (row->name_count && !row->names) || (row->command_size && !row->command) ? -ENOMEM :
											  0;
}

static int by_serial(const void *left, const void *right)
{
	const struct task_row *a = left, *b = right;

	return COMPARE(a->label.id, b->label.id);
}

/* A snapshot may come to a child before its parent. Tasks from before the start share no pid. */
static int find_missing_parents(const struct task_list *list)
{
	struct hashmap by_pid = { 0 };
	int err = 0;

	vec__for_each(&list->rows, row) {
		if (!err && !row->start_ns && !row->thread && row->label.pid)
			err = hashmap__set(&by_pid, row->label.pid, row);
	}
	vec__for_each(&list->rows, row) {
		const struct task_row *parent = hashmap__find(&by_pid, row->ppid);

		if (!row->parent && !row->start_ns && parent && parent != row)
			row->parent = parent->label.id;
	}
	hashmap__clear(&by_pid, NULL);
	return err;
}

int task_list__finish(struct task_list *list)
{
	vec__sort(&list->rows, by_serial);
	return process_list__finish(&list->processes) ?: find_missing_parents(list);
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	const struct collector *collector = ctx;

	return process_list__add_span(&collector->list->processes, task, span);
}

static int on_task_done(void *ctx, const struct task *task)
{
	const struct collector *collector = ctx;

	return task_list__add(collector->list, collector->replay, task);
}

int task_list__collect(struct task_list *list, struct replay *replay)
{
	static const struct model_observer observer = { .task_span = on_task_span,
							.task_done = on_task_done };
	struct collector collector = { replay, list };
	int err;

	replay__want_commands(replay);
	err = replay__run(replay, &observer, &collector);
	if (err)
		return err;
	return task_list__finish(list);
}

void task_list__clear(struct task_list *list)
{
	vec__for_each(&list->rows, row) {
		free(row->names);
		free(row->command);
	}
	vec__free(&list->rows);
	process_list__clear(&list->processes);
}

const char *task_row__next_arg(const struct task_row *row, const char *arg)
{
	if (!row->command)
		return NULL;
	arg = arg ?: row->command;
	arg += strlen(arg) + 1;
	return arg < row->command + row->command_size ? arg : NULL;
}

/* The nested cells of one row. */
struct nested {
	VEC(struct cell) names, name_fields, args;
};

static int nested__fill(struct nested *nested, const struct task_row *row)
{
	nested->args.count = 0;
	for (const char *arg = NULL; (arg = task_row__next_arg(row, arg));) {
		if (vec__push(&nested->args, cell__text(arg)))
			return -ENOMEM;
	}
	if (vec__reserve(&nested->names, row->name_count) ||
	    vec__reserve(&nested->name_fields, row->name_count * ARRAY_SIZE(name_columns)))
		return -ENOMEM;
	for (size_t i = 0; i < row->name_count; i++) {
		struct cell *fields = &nested->name_fields.items[i * ARRAY_SIZE(name_columns)];

		fields[0] = cell__text(row->names[i].name);
		fields[1] = cell__unless(row->names[i].time_ns, 0);
		fields[2] = cell__number(row->names[i].exec);
		nested->names.items[i] = cell__record(&name_table, fields);
	}
	return 0;
}

static int emit(const struct replay *replay, const struct task_row *row,
		const struct process_row *process, const struct nested *nested, struct sink *sink)
{
	const struct names *names = replay->names;
	const bool timed = replay->info->families & FAMILY_SCHED;
	struct short_text spare;
	const struct cell cells[] = {
		TASK_LABEL_CELLS(&row->label),
		cell__unless(row->ppid, 0),
		cell__unless(row->ns_pid, 0),
		cell__unless(row->ns_tid, 0),
		cell__text(names__find(names, NAME_CGROUP, row->cgroup)),
		cell__unless(row->cgroup, 0),
		cell__unless(row->parent, TASK_NONE),
		cell__if(row->described, row->kthread),
		cell__list(nested->names.items, row->name_count),
		cell__unless(row->start_ns, 0),
		cell__unless(row->exit_ns, 0),
		cell__unless(row->dead_ns, 0),
		cell__unless(row->free_ns, 0),
		cell__if(row->exit_ns && !row->exit.signal, row->exit.code),
		cell__if(row->exit_ns && row->exit.signal && row->exit.signal != EXIT_UNKNOWN,
			 row->exit.signal),
		cell__text(row->command),
		nested->args.count ? cell__list(nested->args.items, nested->args.count) : CELL_NULL,
		cell__if(nested->args.count, row->args_cut),
		cell__text(process_row__name(process, replay)),
		cell__if(timed, row->cpu_ns),
		cell__if(timed, state_times__on_cpu(&process->times)),
		cell__if(timed, process->tree_cpu_ns),
		cell__number(row->unknown_ns),
		cell__text(container_label(names, row->cgroup, &spare)),
	};

	return sink__row(sink, cells);
}

int task_list__tabulate(const struct task_list *list, const struct replay *replay,
			struct sink *sink)
{
	struct nested nested = { 0 };
	int err = sink__begin(sink, &task_table);

	vec__for_each(&list->rows, row) {
		if (!err)
			err = nested__fill(&nested, row);
		if (!err)
			err = emit(replay, row, process_list__find(&list->processes, row->label.id),
				   &nested, sink);
	}
	vec__free(&nested.names);
	vec__free(&nested.name_fields);
	vec__free(&nested.args);
	if (err)
		return err;
	return sink__end(sink);
}

int analyze_tasks(struct replay *replay, struct sink *sink)
{
	struct task_list list = { 0 };
	int err = task_list__collect(&list, replay);

	if (!err)
		err = task_list__tabulate(&list, replay, sink);
	task_list__clear(&list);
	return err;
}
