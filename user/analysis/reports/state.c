#include "analysis/reports/state.h"

#include <errno.h>
#include <stdio.h>

#include "base/strbuf.h"
#include "model/snapshot.h"
#include "query/frames.h"
#include "query/labels.h"

#define QUEUED_SHOWN   4 /* in words */
#define REQUESTS_SHOWN 3
#define FRAMES_SHOWN   4

static const struct column mode_columns[] = {
	{ "kind", NULL, VALUE_TEXT },  { "number", NULL, VALUE_NUMBER },
	{ "name", NULL, VALUE_TEXT },  { "since_ns", NULL, VALUE_TIME },
	{ "began", NULL, VALUE_BOOL },
};
static const struct column waiter_columns[] = { TASK_LABEL_COLUMNS,
						{ "since_ns", NULL, VALUE_TIME } };
static const struct column request_columns[] = {
	TASK_LABEL_COLUMNS,
	{ "op", NULL, VALUE_TEXT },
	{ "bytes", NULL, VALUE_SIZE },
	{ "since_ns", NULL, VALUE_TIME },
	{ "age_ns", NULL, VALUE_DURATION },
};
static const struct table mode_table = { TABLE("mode", mode_columns) };
static const struct table waiter_table = { TABLE("waiter", waiter_columns) };
static const struct table request_table = { TABLE("request", request_columns) };

static const struct column cpu_columns[] = { { "queued", NULL, VALUE_LIST, .item = &record_item } };
static const struct column task_columns[] = {
	{ "modes", NULL, VALUE_LIST, .item = &record_item },
	{ "modes_known", NULL, VALUE_BOOL },
	{ "file", NULL, VALUE_TEXT },
	{ "futex", NULL, VALUE_ADDRESS },
	{ "iowait", NULL, VALUE_BOOL },
	{ "device", NULL, VALUE_TEXT },
	{ "exiting", NULL, VALUE_BOOL },
	{ "exit_ns", NULL, VALUE_TIME },
	{ "dead_ns", NULL, VALUE_TIME },
	{ "free_ns", NULL, VALUE_TIME },
	{ "ended", NULL, VALUE_TEXT },
	{ "frames", NULL, VALUE_LIST, .item = &text_item },
	{ "endpoint", NULL, VALUE_TEXT },
};
static const struct column interrupt_columns[] = { { "number", NULL, VALUE_NUMBER } };
static const struct column device_columns[] = {
	{ "depth", NULL, VALUE_COUNT },
	{ "requests", NULL, VALUE_LIST, .item = &record_item },
};
static const struct table cpu_fields = { TABLE("cpu", cpu_columns) };
static const struct table task_fields = { TABLE("task", task_columns) };
static const struct table interrupt_fields = { TABLE("interrupt", interrupt_columns) };
static const struct table device_fields = { TABLE("device", device_columns) };

static const struct column program_columns[] = {
	{ "kind", NULL, VALUE_TEXT },  { "name", NULL, VALUE_TEXT },
	{ "cpu", NULL, VALUE_NUMBER }, TASK_LABEL_COLUMNS,
	{ "state", NULL, VALUE_TEXT }, { "since_ns", NULL, VALUE_TIME },
	{ "began", NULL, VALUE_BOOL }, { "fields", NULL, VALUE_RECORD, COLUMN_SPREAD },
};
static const struct table program_table = { TABLE("state", program_columns) };

/* The tables for people differ in what they show. */
#define PEOPLE_COLUMNS(kind, name, notes)                                       \
	{ "kind", kind, VALUE_TEXT }, { "name", name, VALUE_TEXT },             \
		{ "cpu", "CPU", VALUE_NUMBER }, TASK_LABEL_COLUMNS,             \
		{ "state", "STATE", VALUE_TEXT }, { "for", "FOR", VALUE_TEXT }, \
	{                                                                       \
		"notes", notes, VALUE_TEXT, COLUMN_SPARSE                       \
	}

static const struct column people_cpus[] = { PEOPLE_COLUMNS(NULL, NULL, "QUEUED") };
static const struct column people_tasks[] = { PEOPLE_COLUMNS(NULL, NULL, "IN") };
static const struct column people_resources[] = { PEOPLE_COLUMNS("KIND", "NAME", "REQUESTS") };

struct row {
	const char *kind;
	const char *name;
	unsigned int cpu;
	const struct task *task; /* or NULL */
	const char *state;
	uint64_t since_ns;
	bool began;
	struct cell fields;
};

struct view {
	struct replay *replay;
	uint64_t time_ns;
	enum state_audience audience;
	struct sink *sink;
	struct snapshot snapshot;

	/* Of the row that is being made. A failure sticks. */
	struct strbuf notes;
	VEC(struct cell) items; /* of its one list */
	VEC(void *) copies;	/* what those point at */
	struct frame_cells frames;
	int err;
};

static const void *keep(struct view *view, const void *data, size_t size)
{
	void *copy = malloc(size);

	if (copy && !vec__push(&view->copies, copy))
		return memcpy(copy, data, size);
	free(copy);
	view->err = -ENOMEM;
	return NULL;
}

static const char *name_of(struct view *view, enum name_kind kind, uint64_t number)
{
	struct short_text spare;
	const char *name = number_label(view->replay->names, kind, number, &spare);

	return keep(view, name, strlen(name) + 1) ?: "";
}

static void add_item(struct view *view, const struct table *table, const struct cell *cells)
{
	const struct cell *copy = keep(view, cells, table->column_count * sizeof(*cells));

	if (vec__push(&view->items, cell__record(table, copy)))
		view->err = -ENOMEM;
}

static struct cell items_of(const struct view *view)
{
	return cell__list(view->items.items, view->items.count);
}

static struct strbuf *next_note(struct view *view)
{
	if (view->notes.size)
		strbuf__puts(&view->notes, ", ");
	return &view->notes;
}

static void note_rest(struct view *view, size_t shown)
{
	if (view->items.count > shown)
		strbuf__printf(next_note(view), "and %zu more", view->items.count - shown);
}

static void note_task(struct view *view, const struct task *task)
{
	strbuf__puts(&view->notes, task->comm[0] ? task->comm : "?");
	if (task->tid)
		strbuf__printf(&view->notes, " (%u)", task->tid);
}

static void forget_row(struct view *view)
{
	vec__for_each(&view->copies, copy)
		free(*copy);
	view->copies.count = view->items.count = view->notes.size = 0;
}

static struct cell comm_cell(const struct task *task)
{
	if (!task)
		return CELL_NULL;
	return cell__text(TASK_IS_IDLE(task->id) ? IDLE_LABEL : task->comm[0] ? task->comm : NULL);
}

static struct cell tid_cell(const struct task *task, uint32_t id)
{
	return cell__if(id || TASK_IS_IDLE(task->id), id);
}

/* As TASK_LABEL_CELLS, but for a task that may be NULL or idle. */
#define WHO_CELLS(task)                                                             \
	(task) && !TASK_IS_IDLE((task)->id) ? cell__number((task)->id) : CELL_NULL, \
		(task) ? tid_cell(task, (task)->pid) : CELL_NULL,                   \
		(task) ? tid_cell(task, (task)->tid) : CELL_NULL, comm_cell(task)

#define ROW_CELLS(row)                                                                        \
	cell__text((row)->kind), cell__text((row)->name), cell__unless((row)->cpu, CPU_NONE), \
		WHO_CELLS((row)->task), cell__text((row)->state)

static int emit_for_people(struct view *view, const struct row *row)
{
	char age[sizeof(struct short_text) + 2];
	const struct cell cells[] = {
		ROW_CELLS(row),
		cell__text(age),
		cell__text(view->notes.size ? strbuf__text(&view->notes) : NULL),
	};

	snprintf(age, sizeof(age), "%s%s",
		 row->began ? "" : ">=", format_duration(view->time_ns - row->since_ns).text);
	if (view->notes.err)
		return view->notes.err;
	return sink__row(view->sink, cells);
}

static void emit(struct view *view, const struct row *row)
{
	const struct cell cells[] = { ROW_CELLS(row), cell__number(row->since_ns),
				      cell__number(row->began), row->fields };

	if (!view->err)
		view->err = view->audience == STATE_FOR_PEOPLE ? emit_for_people(view, row) :
								 sink__row(view->sink, cells);
	forget_row(view);
}

/* With a filter, a CPU or a resource is shown for the sake of a task that passes it. */
static bool is_wanted(struct view *view, const struct task *task)
{
	return !view->replay->filtered || (task && replay__gives_row(view->replay, task));
}

/* A non-target's wakeups and migrations are not all recorded, so its queue is not known. */
static bool is_queued(const struct task *task, unsigned int cpu)
{
	return task->sched == SCHED_RUNNABLE && task->cpu == cpu && task->scope != SCOPE_NON_TARGET;
}

static void add_waiter(struct view *view, const struct task *task)
{
	const struct cell cells[] = { WHO_CELLS(task), cell__number(task->since_ns) };

	add_item(view, &waiter_table, cells);
	if (view->items.count > QUEUED_SHOWN)
		return;
	next_note(view);
	note_task(view, task);
}

static void show_cpu(struct view *view, unsigned int number)
{
	const struct cpu_snapshot *cpu = &view->snapshot.cpus.items[number];
	bool wanted = is_wanted(view, cpu->current);
	struct cell queued;

	vec__for_each(&view->snapshot.tasks, task) {
		if (is_queued(*task, number)) {
			wanted |= is_wanted(view, *task);
			add_waiter(view, *task);
		}
	}
	note_rest(view, QUEUED_SHOWN);
	queued = items_of(view);
	if (wanted)
		emit(view, &(struct row){ "cpu", NULL, number, cpu->current,
					  state__name(cpu->state), cpu->since_ns, cpu->began,
					  cell__record(&cpu_fields, &queued) });
	forget_row(view);
}

static void show_cpus(struct view *view)
{
	for (unsigned int i = 0; i < view->snapshot.cpus.count; i++)
		show_cpu(view, i);
}

static const char *file_of(const struct view *view, const struct task *task)
{
	return task->subject.kind == RESOURCE_FILE ?
		       names__find(view->replay->names, NAME_FILE, task->subject.name) :
		       NULL;
}

static void add_mode(struct view *view, const struct task *task, const struct mode *mode)
{
	const char *name = name_of(view, mode_kind__names(mode->kind), mode->number);
	const struct cell cells[] = { cell__text(mode_kind__name(mode->kind)),
				      cell__number(mode->number), cell__text(name),
				      cell__number(mode->start_ns), cell__number(mode->entered) };

	add_item(view, &mode_table, cells);
	strbuf__puts(&view->notes, view->notes.size ? " > " : "");
	if (mode->kind == MODE_SYSCALL)
		operation__describe(&(struct operation){ mode->number, task->subject },
				    view->replay->names, SIZE_MAX, &view->notes);
	else
		strbuf__printf(&view->notes, "%s %s", mode_kind__name(mode->kind), name);
}

static void note_exit(struct view *view, const struct task *task)
{
	if (task->sched == SCHED_DEAD)
		strbuf__puts(next_note(view),
			     task->thread ? "not yet freed" : "zombie, or not yet freed");
	else if (task->freed)
		strbuf__puts(next_note(view), "freed before its last switch");
	else if (task->exiting)
		strbuf__puts(next_note(view), "exiting");
}

/* People get the innermost of the program's frames, since the kernel's repeat the syscall. */
static struct cell add_stack(struct view *view, const struct task *task)
{
	const struct stack_table *table = view->replay->stacks;
	const struct frame_list *frames = &view->frames.frames;
	struct cell list;
	size_t end, start;

	if (frame_cells__of_stack(&view->frames, table, task->stack, &list)) {
		view->err = -ENOMEM;
		return CELL_NULL;
	}
	end = list.count;
	while (end &&
	       stack_table__frame(table, frames->numbers.items[end - 1])->flags & FRAME_KERNEL)
		end--;
	end = end ?: list.count;
	start = end - MIN(end, FRAMES_SHOWN);
	if (end)
		strbuf__puts(next_note(view), start ? "at ... > " : "at ");
	for (size_t i = start; i < end; i++)
		strbuf__printf(&view->notes, "%s%s", i > start ? " > " : "", list.items[i].text);
	return list;
}

static void emit_task(struct view *view, const struct task *task, const char *device)
{
	const bool dead = task->sched == SCHED_DEAD;
	const bool placed = task->sched == SCHED_ON_CPU || task->sched == SCHED_RUNNABLE;
	const bool modes_known = task->modes_known || dead;
	char endpoint[ADDRESS_SIZE];
	const struct cell fields[] = {
		modes_known || task->depth ? items_of(view) : CELL_NULL,
		cell__number(modes_known),
		cell__text(file_of(view, task)),
		cell__if(task->subject.kind == RESOURCE_FUTEX, task->subject.address),
		cell__if(task->sched != SCHED_UNKNOWN, task->iowait),
		cell__text(device),
		cell__number(task->exiting),
		cell__unless(task->exit_ns, 0),
		cell__unless(task->dead_ns, 0),
		cell__unless(task->free_ns, 0),
		ended_cell(view->replay->stacks, task->stack),
		add_stack(view, task),
		cell__text(endpoint_label(view->replay->names, &task->subject, endpoint)),
	};

	emit(view, &(struct row){ "task", NULL, placed ? task->cpu : CPU_NONE, task,
				  dead ? "dead" : state__name(task->state), task->since_ns,
				  dead ? task->dead_ns != 0 : task->began,
				  cell__record(&task_fields, fields) });
}

static void show_task(struct view *view, const struct task *task)
{
	const bool iowait = task->iowait && task->sched != SCHED_UNKNOWN;
	const char *device = iowait && task->disk.waits_on ?
				     name_of(view, NAME_DEVICE, task->disk.waits_on) :
				     NULL;

	for (unsigned int i = 0; i < task->depth; i++)
		add_mode(view, task, &task->modes[i]);
	if (device)
		strbuf__printf(next_note(view), "iowait on %s", device);
	else if (iowait)
		strbuf__puts(next_note(view), "iowait");
	note_exit(view, task);
	emit_task(view, task, device);
}

static void show_tasks(struct view *view)
{
	vec__for_each(&view->snapshot.tasks, task) {
		if (replay__gives_row(view->replay, *task))
			show_task(view, *task);
	}
}

/* A mode without a task is a softirq that waits to run. */
static void show_interrupt(struct view *view, const struct mode *mode, unsigned int cpu,
			   const struct task *task)
{
	const struct cell number = cell__number(mode->number);

	if (is_wanted(view, task))
		emit(view,
		     &(struct row){ mode_kind__name(mode->kind),
				    name_of(view, mode_kind__names(mode->kind), mode->number), cpu,
				    task, task ? "active" : "pending", mode->start_ns,
				    mode->entered, cell__record(&interrupt_fields, &number) });
}

static void add_request(struct view *view, const struct disk_request *request,
			const struct task *owner)
{
	const uint64_t age_ns = view->time_ns - request->issue_ns;
	struct cell cells[] = { WHO_CELLS(owner), cell__text(block_op__name(request->op)),
				cell__number(request->bytes),
				cell__if(!request->issued_earlier, request->issue_ns),
				cell__if(!request->issued_earlier, age_ns) };

	/* An owner that has ended still has its serial. */
	cells[0] = cell__unless(request->owner, TASK_NONE);
	add_item(view, &request_table, cells);
	if (view->items.count > REQUESTS_SHOWN)
		return;
	strbuf__printf(next_note(view), "%s %s for %s%s", block_op__name(request->op),
		       format_size(request->bytes).text, request->issued_earlier ? ">=" : "",
		       format_duration(age_ns).text);
	if (owner) {
		strbuf__puts(&view->notes, " by ");
		note_task(view, owner);
	}
}

static void show_device(struct view *view, const struct device *device)
{
	const bool known = device->state != DEVICE_UNKNOWN;
	const bool began = known && device->since_ns > view->replay->info->start_ns;
	bool wanted = is_wanted(view, NULL);
	struct cell fields[2];

	vec__for_each(&view->snapshot.disks.requests, request) {
		const struct task *owner = model__task(view->replay->model, (*request)->owner);

		if ((*request)->device == device->id) {
			wanted |= is_wanted(view, owner);
			add_request(view, *request, owner);
		}
	}
	note_rest(view, REQUESTS_SHOWN);
	fields[0] = cell__if(known, device->depth);
	fields[1] = items_of(view);
	if (wanted)
		emit(view,
		     &(struct row){ "device", name_of(view, NAME_DEVICE, device->id), CPU_NONE,
				    NULL, device_state__name(device->state), device->since_ns,
				    began, cell__record(&device_fields, fields) });
	forget_row(view);
}

static void show_modes(struct view *view, const struct task *task)
{
	for (unsigned int i = 0; i < task->depth; i++) {
		if (task->modes[i].kind != MODE_SYSCALL)
			show_interrupt(view, &task->modes[i],
				       task->sched == SCHED_ON_CPU ? task->cpu : CPU_NONE, task);
	}
}

static void show_pending(struct view *view, unsigned int cpu)
{
	const uint64_t *raised_ns = view->snapshot.cpus.items[cpu].raised_ns;

	for (unsigned int i = 0; i < SOFTIRQS; i++) {
		if (raised_ns[i])
			show_interrupt(view, &(struct mode){ raised_ns[i], i, MODE_SOFTIRQ, true },
				       cpu, NULL);
	}
}

static void show_resources(struct view *view)
{
	vec__for_each(&view->snapshot.tasks, task)
		show_modes(view, *task);
	for (unsigned int i = 0; i < view->snapshot.cpus.count; i++)
		show_pending(view, i);
	vec__for_each(&view->snapshot.disks.devices, device) {
		if ((*device)->state != DEVICE_IDLE)
			show_device(view, *device);
	}
}

static void show_all(struct view *view)
{
	show_cpus(view);
	show_tasks(view);
	show_resources(view);
}

static int show_table(struct view *view, const struct table *table, void (*show)(struct view *view))
{
	const int err = sink__begin(view->sink, table);

	if (err)
		return err;
	show(view);
	if (view->err)
		return view->err;
	return sink__end(view->sink);
}

static int look(void *ctx, const struct model *model)
{
	static const struct table cpus = { TABLE("cpus", people_cpus) };
	static const struct table tasks = { TABLE("tasks", people_tasks) };
	static const struct table resources = { TABLE("resources", people_resources) };
	struct view *view = ctx;
	int err = snapshot__take(&view->snapshot, model);

	if (view->audience == STATE_FOR_PROGRAMS) {
		if (err)
			return err;
		return show_table(view, &program_table, show_all);
	}
	if (!err)
		err = show_table(view, &cpus, show_cpus);
	if (!err)
		err = show_table(view, &tasks, show_tasks);
	if (err)
		return err;
	return show_table(view, &resources, show_resources);
}

int analyze_state(struct replay *replay, uint64_t time_ns, enum state_audience audience,
		  struct sink *sink)
{
	struct view view = { replay, time_ns, audience, sink };
	int err = replay__load_stacks(replay);

	if (!err)
		err = replay__inspect(replay, time_ns, look, &view);
	snapshot__clear(&view.snapshot);
	strbuf__free(&view.notes);
	frame_cells__clear(&view.frames);
	vec__free(&view.items);
	vec__free(&view.copies);
	return err;
}
