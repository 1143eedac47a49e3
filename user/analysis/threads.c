#include "analysis/threads.h"

#include <errno.h>

#include "analysis/analysis.h"

struct collector {
	struct replay *replay;
	struct hashmap live; /* serial to row */
	struct thread_list *list;
};

static const struct column columns[] = {
	TASK_LABEL_COLUMNS,
	{ "total_ns", "TOTAL", VALUE_DURATION },
	ON_CPU_COLUMNS,
	STATE_COLUMN("runnable", "RUNNABLE"),
	STATE_COLUMN("sleep", "SLEEP"),
	STATE_COLUMN("blocked", "BLOCKED"),
	STATE_COLUMN("stopped", "STOPPED"),
	STATE_COLUMN("unknown", "UNKNOWN"),
	{ "voluntary", "VOL", VALUE_COUNT },
	{ "involuntary", "INVOL", VALUE_COUNT },
	{ "faults", "FAULTS", VALUE_COUNT },
	{ "minor_faults", NULL, VALUE_COUNT },
	{ "major_faults", "MAJOR", VALUE_COUNT, COLUMN_SPARSE },
};
static const struct table table = { TABLE("threads", columns) };

static bool is_same_place(const struct wait_place *a, const struct wait_place *b)
{
	return a->call.syscall == b->call.syscall && a->call.subject.file == b->call.subject.file &&
	       a->call.subject.futex == b->call.subject.futex && a->device == b->device;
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
	wait_vote__add(&votes->call, &other->call);
	wait_vote__add(&votes->syscall, &other->syscall);
	wait_vote__add(&votes->device, &other->device);
}

struct wait_place wait_votes__majority(const struct wait_votes *votes, uint64_t waited_ns)
{
	struct wait_place place = { .call.syscall = SYSCALL_NONE };

	if (votes->call.lead_ns > waited_ns / 2)
		place.call = votes->call.place.call;
	else if (votes->syscall.lead_ns > waited_ns / 2)
		place.call = votes->syscall.place.call;
	if (votes->device.lead_ns > waited_ns / 2)
		place.device = votes->device.place.device;
	return place;
}

void wait_place__describe(const struct wait_place *place, const struct names *names,
			  size_t path_max, struct strbuf *out)
{
	struct short_text spare;

	if (place->call.syscall == WAIT_IN_FAULT) {
		strbuf__puts(out, " in page faults");
	} else if (place->call.syscall != SYSCALL_NONE) {
		strbuf__puts(out, " in ");
		call__describe(&place->call, names, path_max, out);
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
	struct thread_row *row;

	if ((event->type != EV_SWITCH && event->type != EV_FAULT_ENTER) || !task ||
	    task->scope == SCOPE_STRANGER)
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

void wait_votes__cast(struct wait_votes *votes, const struct task *task, const struct span *span)
{
	const uint64_t length = span->end_ns - span->start_ns;
	const uint32_t syscall = waits_in(task);

	wait_vote__add(&votes->call,
		       &(struct wait_vote){ length, { .call = { syscall, span->subject } } });
	wait_vote__add(&votes->syscall, &(struct wait_vote){ length, { .call = { syscall } } });
	wait_vote__add(&votes->device, &(struct wait_vote){ length, { .device = span->device } });
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct thread_row *row = row_of(ctx, task);

	if (!row)
		return -ENOMEM;
	state_times__add(&row->times, span);
	row->waited_for_disk |= !!span->device;
	if (span->state == STATE_SLEEP || span->state == STATE_BLOCKED)
		wait_votes__cast(span->state == STATE_SLEEP ? &row->sleeps : &row->blocks, task,
				 span);
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct collector *collector = ctx;
	struct thread_row *row = hashmap__remove(&collector->live, task->id);
	int err = 0;

	/* A task that was dead before the range, and only freed in it, has nothing to show. */
	if (row && replay__gives_row(collector->replay, task)) {
		row->label = task_label__of(task);
		row->faults_recorded = task->scope == SCOPE_TARGET &&
				       collector->replay->info->families & FAMILY_TRAP;
		err = vec__push(&collector->list->rows, *row);
	}
	free(row);
	return err;
}

int thread_list__collect_beside(struct thread_list *list, struct replay *replay,
				const struct watcher *other)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.mode_span = on_mode_span,
		.task_done = on_task_done,
	};
	struct collector collector = { .replay = replay, .list = list };
	const int err = replay__run_both(replay, (struct watcher){ &observer, &collector }, other);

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

static int emit(const struct replay *replay, const struct thread_row *row, struct sink *sink)
{
	const bool switches_recorded = replay->info->families & FAMILY_SCHED;
	const struct cell cells[] = {
		TASK_LABEL_CELLS(&row->label),
		cell__number(state_times__total(&row->times)),
		ON_CPU_CELLS(&row->times),
		cell__number(row->times.ns[STATE_RUNNABLE]),
		cell__number(row->times.ns[STATE_SLEEP]),
		cell__number(row->times.ns[STATE_BLOCKED]),
		cell__number(row->times.ns[STATE_STOPPED]),
		cell__number(row->times.ns[STATE_UNKNOWN]),
		cell__if(switches_recorded, row->voluntary),
		cell__if(switches_recorded, row->involuntary),
		cell__if(row->faults_recorded, row->faults),
		cell__if(row->faults_recorded, row->minor_faults),
		cell__if(row->faults_recorded, row->major_faults),
	};

	return sink__row(sink, cells);
}

int analyze_threads(struct replay *replay, struct sink *sink)
{
	struct thread_list list = { 0 };
	int err;

	replay__expect(replay, FAMILY_SCHED);
	err = thread_list__collect(&list, replay) ?: sink__begin(sink, &table);
	vec__sort(&list.rows, by_cpu_time);
	for (size_t i = 0; !err && i < list.rows.count; i++)
		err = emit(replay, &list.rows.items[i], sink);
	vec__free(&list.rows);
	return err ?: sink__end(sink);
}
