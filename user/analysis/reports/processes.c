#include "analysis/reports/processes.h"

#include <errno.h>
#include <stdio.h>

#include "analysis/reports/reports.h"
#include "query/command_names.h"
#include "query/labels.h"

struct collector {
	struct replay *replay;
	struct process_list *list;
};

int process_list__add_span(struct process_list *list, const struct task *task,
			   const struct span *span)
{
	struct state_times *times = hashmap__obtain(&list->live, task->id, sizeof(*times));

	if (!times)
		return -ENOMEM;
	state_times__add(times, span);
	return 0;
}

struct state_times process_list__times_of(const struct process_list *list, task_id_t task)
{
	const struct state_times *times = hashmap__find(&list->live, task);

	return times ? *times : (struct state_times){ 0 };
}

static struct process_row *row_of(struct process_list *list, const struct task *task)
{
	struct process_row *row = process_list__find(list, task__process(task));

	if (!row) {
		if (vec__reserve(&list->rows, 1))
			return NULL;
		row = hashmap__add_zeroed(&list->by_task, task__process(task), sizeof(*row));
		if (!row)
			return NULL;
		list->rows.items[list->rows.count++] = row;
	}
	return hashmap__set(&list->by_task, task->id, row) ? NULL : row;
}

static void add_life(struct process_row *row, const struct replay *replay, const struct task *task)
{
	const bool ended = task->sched == SCHED_DEAD;
	const uint64_t to_ns = MAX(ended ? MIN(task->last_ns, replay->to_ns) : replay->to_ns,
				   replay->from_ns);
	const uint64_t from_ns = MIN(MAX(task->first_ns, replay->from_ns), to_ns);
	const bool first = !row->threads++;

	row->from_ns = first ? from_ns : MIN(row->from_ns, from_ns);
	row->start_ns = first ? task->start_ns : MIN(row->start_ns, task->start_ns);
	row->ended = ended && (first || row->ended);
	life_doubts__add(&row->doubts, model__life_doubts(replay->model, task));
	if (to_ns < row->to_ns)
		return;
	row->to_ns = to_ns;
	row->exited = task->exit_ns;
	row->exit = task->exit;
}

int process_list__add_task(struct process_list *list, struct replay *replay,
			   const struct task *task)
{
	const struct state_times times = process_list__times_of(list, task->id);
	struct process_row *row;

	free(hashmap__remove(&list->live, task->id));
	if (task->scope == SCOPE_NON_TARGET)
		return 0;
	row = row_of(list, task);
	if (!row)
		return -ENOMEM;

	/* An exec from a worker makes that the leader, and its serial is the higher. */
	if (!row->threads ||
	    (!task->thread && (row->label.tid != row->label.pid || task->id > row->label.id))) {
		row->label = task_label__of(task);
		row->ppid = task->ppid;
	}
	if (task->id == task__process(task))
		row->maker = task->parent;
	row->is_target |= task->scope == SCOPE_TARGET && !task->kthread;
	row->chosen |= replay__gives_row(replay, task);
	for (enum state state = 0; state < STATES; state++)
		row->times.ns[state] += times.ns[state];
	add_life(row, replay, task);
	return 0;
}

/* A snapshot may come to a child before its parent. Processes from before the start share no pid. */
static int find_parents(struct process_list *list)
{
	struct hashmap by_pid = { 0 };
	int err = 0;

	vec__for_each(&list->rows, row) {
		if (!err && !(*row)->start_ns && (*row)->label.pid)
			err = hashmap__set(&by_pid, (*row)->label.pid, *row);
	}
	vec__for_each(&list->rows, item) {
		struct process_row *row = *item, *parent = process_list__find(list, row->maker);

		if (!parent && !row->start_ns)
			parent = hashmap__find(&by_pid, row->ppid);
		if (parent && parent != row) {
			row->parent = parent;
			parent->children_left++;
		}
	}
	hashmap__clear(&by_pid, NULL);
	return err;
}

/* A process hands its sum up once all its children have. That needs no recursion. */
static void sum_trees(struct process_list *list)
{
	const uint32_t done = UINT32_MAX;

	vec__for_each(&list->rows, item) {
		for (struct process_row *row = *item; !row->children_left; row = row->parent) {
			row->children_left = done;
			row->tree_cpu_ns += state_times__on_cpu(&row->times);
			if (!row->parent)
				break;
			row->parent->tree_cpu_ns += row->tree_cpu_ns;
			row->parent->children_left--;
		}
	}
	/* In a damaged capture parents can form a circle, whose turn never comes. */
	vec__for_each(&list->rows, row) {
		if ((*row)->children_left != done) {
			(*row)->tree_cpu_ns += state_times__on_cpu(&(*row)->times);
			(*row)->parent = NULL;
		}
	}
}

static int by_serial(const void *left, const void *right)
{
	return COMPARE((*(struct process_row *const *)left)->label.id,
		       (*(struct process_row *const *)right)->label.id);
}

int process_list__finish(struct process_list *list)
{
	const int err = find_parents(list);

	sum_trees(list);
	vec__sort(&list->rows, by_serial);
	for (size_t i = 0; i < list->rows.count; i++)
		list->rows.items[i]->place = i;
	return err;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	return process_list__add_span(((struct collector *)ctx)->list, task, span);
}

static int on_task_done(void *ctx, const struct task *task)
{
	const struct collector *collector = ctx;

	return process_list__add_task(collector->list, collector->replay, task);
}

int process_list__collect(struct process_list *list, struct replay *replay,
			  const struct watcher *other)
{
	static const struct model_observer observer = { .task_span = on_task_span,
							.task_done = on_task_done };
	struct collector collector = { replay, list };
	int err;

	replay__want_commands(replay);
	err = replay__run_both(replay, (struct watcher){ &observer, &collector }, other);
	if (err)
		return err;
	return process_list__finish(list);
}

void process_list__clear(struct process_list *list)
{
	vec__for_each(&list->rows, row)
		free(*row);
	vec__free(&list->rows);
	hashmap__clear(&list->by_task, NULL);
	hashmap__clear(&list->live, free);
}

const char *process_row__name(const struct process_row *row, const struct replay *replay)
{
	return command_names__of_process(replay->commands, &row->label, LAST_PROGRAM) ?:
		       task_label__comm(&row->label);
}

struct short_text format_status(const struct ev_exit *exit, bool ended)
{
	const char *signal = exit ? sigabbrev_np(exit->signal) : NULL;
	struct short_text status;

	if (!exit || exit->signal == EXIT_UNKNOWN)
		return ended || exit ? (struct short_text){ "ended" } :
				       (struct short_text){ "alive" };
	if (!exit->signal)
		snprintf(status.text, sizeof(status.text), "exit %u", exit->code);
	else if (signal)
		snprintf(status.text, sizeof(status.text), "SIG%s", signal);
	else
		snprintf(status.text, sizeof(status.text), "signal %u", exit->signal);
	return status;
}

static const struct column columns[] = {
	KEY("task", NUMBER),
	{ "pid", "PID", VALUE_NUMBER },
	{ "ppid", "PPID", VALUE_NUMBER },
	KEY("parent", NUMBER),
	KEY("comm", TEXT),
	{ "start_ns", "START", VALUE_TIME },
	{ "life_ns", "LIFE", VALUE_DURATION },
	{ "cpu_ns", "CPU", VALUE_DURATION },
	{ "tree_cpu_ns", "TREE", VALUE_DURATION },
	STATE_COLUMN("runnable", "RUNNABLE"),
	STATE_COLUMN("unknown", "UNKNOWN"),
	KEY("threads", COUNT),
	{ "status", "STATUS", VALUE_TEXT },
	{ "name", "NAME", VALUE_TEXT },
};
static const struct table table = { TABLE("processes", columns) };

static int emit(const struct replay *replay, const struct process_row *row, struct sink *sink)
{
	const bool timed = replay->info->families & FAMILY_SCHED;
	const struct short_text status = format_status(row->exited ? &row->exit : NULL, row->ended);
	const struct cell cells[] = {
		cell__number(row->label.id),
		cell__unless(row->label.pid, 0),
		cell__unless(row->ppid, 0),
		row->parent ? cell__number(row->parent->label.id) : CELL_NULL,
		cell__text(task_label__comm(&row->label)),
		cell__unless(row->start_ns, 0),
		process_row__life(row),
		cell__if(timed, state_times__on_cpu(&row->times)),
		cell__if(timed, row->tree_cpu_ns),
		cell__if(timed, row->times.ns[STATE_RUNNABLE]),
		cell__number(row->times.ns[STATE_UNKNOWN]),
		cell__number(row->threads),
		cell__text(row->doubts.end ? NULL : status.text),
		cell__text(process_row__name(row, replay)),
	};

	return sink__row(sink, cells);
}

static int by_cpu_time(const void *left, const void *right)
{
	const struct process_row *a = *(struct process_row *const *)left,
				 *b = *(struct process_row *const *)right;

	return COMPARE(state_times__on_cpu(&b->times), state_times__on_cpu(&a->times)) ?:
		       COMPARE(a->label.id, b->label.id);
}

int analyze_processes(struct replay *replay, struct sink *sink)
{
	struct process_list list = { 0 };
	int err = process_list__collect(&list, replay, NULL);

	if (!err)
		err = sink__begin(sink, &table);
	vec__sort(&list.rows, by_cpu_time);
	vec__for_each(&list.rows, row) {
		if (!err && (*row)->chosen)
			err = emit(replay, *row, sink);
	}
	process_list__clear(&list);
	if (err)
		return err;
	return sink__end(sink);
}
