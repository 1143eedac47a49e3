#include "analysis/reports/threads.h"

#include <errno.h>

#include "analysis/reports/reports.h"
#include "query/command_names.h"

struct collector {
	struct replay *replay;
	struct hashmap live; /* serial to row */
	struct thread_list *list;
	struct crash_counter crashes;
};

static const struct column columns[] = {
	TASK_LABEL_COLUMNS,
	THREAD_TIME_COLUMNS,
	{ "voluntary", "VOL", VALUE_COUNT },
	{ "involuntary", "INVOL", VALUE_COUNT },
	{ "faults", "FAULTS", VALUE_COUNT },
	{ "minor_faults", NULL, VALUE_COUNT },
	{ "major_faults", "MAJOR", VALUE_COUNT, COLUMN_SPARSE },
	{ "title", "TITLE", VALUE_TEXT, COLUMN_SPARSE },
	{ "name", "NAME", VALUE_TEXT, COLUMN_SPARSE },
	{ "container", "CONTAINER", VALUE_TEXT, COLUMN_SPARSE },
};
const struct table thread_table = { TABLE("threads", columns) };

static bool is_same_place(const struct wait_place *a, const struct wait_place *b)
{
	const struct resource *subject = &a->operation.subject;

	/* The futexes that have one name are one lock. */
	if (subject->kind == RESOURCE_FUTEX && subject->name)
		return subject->name == b->operation.subject.name &&
		       a->operation.syscall == b->operation.syscall;
	return operation__equals(&a->operation, &b->operation) && a->device == b->device;
}

static inline void wait_vote__add(struct wait_vote *vote, const struct wait_vote *other)
{
	if (is_same_place(&vote->place, &other->place))
		vote->lead_ns += other->lead_ns;
	else if (vote->lead_ns >= other->lead_ns)
		vote->lead_ns -= other->lead_ns;
	else
		*vote = (struct wait_vote){ other->lead_ns - vote->lead_ns, other->place };
}

void wait_votes__add(struct wait_votes *votes, const struct wait_votes *other)
{
	wait_vote__add(&votes->operation, &other->operation);
	wait_vote__add(&votes->syscall, &other->syscall);
	wait_vote__add(&votes->device, &other->device);
}

struct wait_place wait_votes__majority(const struct wait_votes *votes, uint64_t waited_ns)
{
	struct wait_place place = { .operation.syscall = SYSCALL_NONE };

	if (votes->operation.lead_ns > waited_ns / 2)
		place.operation = votes->operation.place.operation;
	else if (votes->syscall.lead_ns > waited_ns / 2)
		place.operation = votes->syscall.place.operation;
	if (votes->device.lead_ns > waited_ns / 2)
		place.device = votes->device.place.device;
	return place;
}

void wait_place__describe(const struct wait_place *place, const struct names *names,
			  size_t path_max, struct strbuf *out)
{
	struct short_text spare;

	if (place->operation.syscall == WAIT_IN_FAULT) {
		strbuf__puts(out, " in page faults");
	} else if (place->operation.syscall != SYSCALL_NONE) {
		strbuf__puts(out, " in ");
		operation__describe(&place->operation, names, path_max, out);
	}
	if (place->device)
		strbuf__printf(out, " on %s",
			       number_label(names, NAME_DEVICE, place->device, &spare));
}

static struct thread_row *row_of(struct collector *collector, const struct task *task)
{
	return hashmap__obtain(&collector->live, task->id, sizeof(struct thread_row));
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct collector *collector = ctx;
	struct thread_row *row;

	if (event->type == EV_TRIGGER)
		collector->list->fired = (struct fired){ event->time, event->trigger };
	if (event->type == EV_EXIT && task && replay__gives_row(collector->replay, task))
		return crash_counter__add_exit(&collector->crashes, event, task);
	if ((event->type != EV_SWITCH && event->type != EV_FAULT_ENTER) || !task ||
	    task->scope == SCOPE_NON_TARGET)
		return 0;
	row = row_of(ctx, task);
	if (!row)
		return -ENOMEM;
	if (event->type == EV_FAULT_ENTER)
		row->faults++;
	else if (event->sched_switch.flags & SWITCH_VOLUNTARY)
		row->voluntary++;
	else
		row->involuntary++;
	return 0;
}

/* Only its exit tells a fault's kind, and it counts only if it also began in the range. */
static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct thread_row *row;

	if (!span->exit || span->exit->type != EV_FAULT_EXIT || !span->began)
		return 0;
	row = row_of(ctx, task);
	if (!row)
		return -ENOMEM;
	row->minor_faults += span->exit->fault_exit.kind == FAULT_MINOR;
	row->major_faults += span->exit->fault_exit.kind == FAULT_MAJOR;
	return 0;
}

uint32_t waits_in(const struct task *task)
{
	const struct mode *mode;

	if (!task->depth)
		return SYSCALL_NONE;
	mode = &task->modes[task->depth - 1];
	if (mode->kind == MODE_TRAP)
		return WAIT_IN_FAULT;
	return mode->kind == MODE_SYSCALL ? mode->number : SYSCALL_NONE;
}

void wait_votes__cast_for(struct wait_votes *votes, const struct operation *operation,
			  uint32_t device, uint64_t ns)
{
	wait_vote__add(&votes->operation, &(struct wait_vote){ ns, { .operation = *operation } });
	wait_vote__add(&votes->syscall,
		       &(struct wait_vote){ ns, { .operation = { operation->syscall } } });
	wait_vote__add(&votes->device, &(struct wait_vote){ ns, { .device = device } });
}

void wait_votes__cast(struct wait_votes *votes, const struct task *task, const struct span *span)
{
	wait_votes__cast_for(votes, &(struct operation){ waits_in(task), span->subject },
			     span->device, span->end_ns - span->start_ns);
}

/* While the thread lives: another thread's exec changes what its process runs. */
static int note_program(struct thread_list *list, struct thread_row *row, const struct task *task)
{
	const char *path = task->process ? task->process->command : NULL;

	if (!list->by_program || row->program || !path || !*path)
		return 0;
	row->program = interner__string(&list->programs, basename(path));
	return row->program ? 0 : -ENOMEM;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct collector *collector = ctx;
	struct thread_row *row = row_of(collector, task);

	if (!row || note_program(collector->list, row, task))
		return -ENOMEM;
	state_times__add(&row->times, span);
	row->waited_for_disk |= !!span->device;
	if (span->state == STATE_SLEEP || span->state == STATE_BLOCKED)
		wait_votes__cast(span->state == STATE_SLEEP ? &row->sleeps : &row->blocks, task,
				 span);
	return 0;
}

static int finish_row(struct collector *collector, const struct task *task, bool former)
{
	struct thread_row *row = hashmap__remove(&collector->live, task->id);
	int err = 0;

	/* A task that was dead before the range, and only freed in it, has nothing to show. */
	if (row && replay__gives_row(collector->replay, task)) {
		row->label = task_label__of(task);
		if (task__title(task))
			memcpy(row->title, task__title(task), TITLE_SIZE);
		row->former = former;
		row->cgroup = task->cgroup;
		row->faults_recorded = task->scope == SCOPE_TARGET &&
				       collector->replay->info->families & FAMILY_TRAP;
		err = vec__push(&collector->list->rows, *row);
	}
	free(row);
	return err;
}

static int on_program_done(void *ctx, const struct task *task)
{
	struct collector *collector = ctx;

	return collector->list->by_program ? finish_row(collector, task, true) : 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	return finish_row(ctx, task, false);
}

void thread_list__clear(struct thread_list *list)
{
	vec__free(&list->rows);
	interner__clear(&list->programs);
}

int thread_list__collect_beside(struct thread_list *list, struct replay *replay,
				const struct watcher *other)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.mode_span = on_mode_span,
		.program_done = on_program_done,
		.task_done = on_task_done,
	};
	struct collector collector = { .replay = replay, .list = list };
	const int err = replay__run_both(replay, (struct watcher){ &observer, &collector }, other);

	list->crashes = crash_counter__finish(&collector.crashes);
	hashmap__clear(&collector.live, free);
	return err;
}

int thread_list__collect(struct thread_list *list, struct replay *replay)
{
	return thread_list__collect_beside(list, replay, NULL);
}

static int by_cpu_time(const void *left, const void *right)
{
	const struct thread_row *a = left, *b = right;

	return COMPARE(state_times__on_cpu(&b->times), state_times__on_cpu(&a->times)) ?:
		       COMPARE(a->label.id, b->label.id);
}

void thread_list__sort_by_cpu_time(struct thread_list *list)
{
	vec__sort(&list->rows, by_cpu_time);
}

static int emit(const struct replay *replay, const struct thread_row *row, struct sink *sink)
{
	const bool switches_recorded = replay->info->families & FAMILY_SCHED;
	struct short_text spare;
	const struct cell cells[] = {
		TASK_LABEL_CELLS(&row->label),
		THREAD_TIME_CELLS(replay->info, &row->times),
		cell__if(switches_recorded, row->voluntary),
		cell__if(switches_recorded, row->involuntary),
		cell__if(row->faults_recorded, row->faults),
		cell__if(row->faults_recorded, row->minor_faults),
		cell__if(row->faults_recorded, row->major_faults),
		cell__text(*row->title ? row->title : NULL),
		cell__text(command_names__of_thread(replay->commands, &row->label, LAST_PROGRAM)),
		cell__text(container_label(replay->names, row->cgroup, &spare)),
	};

	return sink__row(sink, cells);
}

int analyze_threads(struct replay *replay, struct sink *sink)
{
	struct thread_list list = { 0 };
	int err;

	replay__expect(replay, FAMILY_SCHED);
	replay__want_commands(replay);
	err = thread_list__collect(&list, replay);
	if (!err)
		err = sink__begin(sink, &thread_table);
	thread_list__sort_by_cpu_time(&list);
	for (size_t i = 0; !err && i < list.rows.count; i++)
		err = emit(replay, &list.rows.items[i], sink);
	thread_list__clear(&list);
	if (err)
		return err;
	return sink__end(sink);
}
