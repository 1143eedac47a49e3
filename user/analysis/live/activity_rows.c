#include "analysis/live/activity_rows.h"

#include <errno.h>

#define PATH_COLUMNS 40

#define TIME_COLUMN(key, title, columns)                             \
	{                                                            \
		key "_ns", title, VALUE_DURATION, .width = (columns) \
	}
#define INTERVAL_COLUMNS                                                \
	{ "from_ns", NULL, VALUE_TIME }, { "to_ns", NULL, VALUE_TIME }, \
	{                                                               \
		"lost", NULL, VALUE_COUNT                               \
	}
#define INTERVAL_CELLS(interval)                                            \
	cell__number((interval)->from_ns), cell__number((interval)->to_ns), \
		cell__number((interval)->lost)

/* The widths are fixed, so that nothing jumps from one interval to the next. */
static const struct column thread_columns[] = {
	INTERVAL_COLUMNS,
	{ "task", NULL, VALUE_NUMBER },
	{ "pid", NULL, VALUE_NUMBER },
	{ "tid", "TID", VALUE_NUMBER, .width = 7 },
	TIME_COLUMN("cpu", "CPU", 7),
	TIME_COLUMN("runnable", "RUNNABLE", 8),
	TIME_COLUMN("blocked", "BLOCKED", 7),
	TIME_COLUMN("sleep", "SLEEP", 7),
	TIME_COLUMN("irq", "IRQ", 7),
	TIME_COLUMN("fault", "FAULT", 7),
	TIME_COLUMN("worst", "WORST", 7),
	TIME_COLUMN("stopped", NULL, 0),
	TIME_COLUMN("unknown", NULL, 0),
	{ "comm", "COMM", VALUE_TEXT, .width = COMM_SIZE - 1 },
	{ "state", NULL, VALUE_TEXT },
	{ "waits", NULL, VALUE_LIST, .item = &record_item },
};

static const struct column cpu_columns[] = {
	INTERVAL_COLUMNS,
	{ "cpu", "CPU", VALUE_NUMBER, .width = 7 },
	TIME_COLUMN("user", "USER", 7),
	TIME_COLUMN("kernel", "KERNEL", 8),
	TIME_COLUMN("trap", "FAULT", 7),
	TIME_COLUMN("irq", "IRQ", 7),
	TIME_COLUMN("softirq", "SOFTIRQ", 7),
	TIME_COLUMN("running", "RUNNING", 7),
	TIME_COLUMN("idle", "IDLE", 7),
	TIME_COLUMN("unknown", "UNKNOWN", 7),
};

static const struct column tie_columns[TIE_COLUMNS] = {
	{ "kind", NULL, VALUE_TEXT },	  TIME_COLUMN("total", "TOTAL", 7),
	TIME_COLUMN("max", "LONGEST", 7), { "count", "COUNT", VALUE_COUNT, .width = 8 },
	{ "tid", NULL, VALUE_NUMBER },	  { "what", "WHAT", VALUE_TEXT },
};

const struct table activity_threads = { TABLE("threads", thread_columns), .layout = LAYOUT_STREAM };
const struct table activity_cpus = { TABLE("cpus", cpu_columns), .layout = LAYOUT_STREAM };
const struct table activity_ties = { TABLE("waits", tie_columns), .layout = LAYOUT_STREAM };

const char *activity_order__name(enum activity_order order)
{
	static const char *const names[ORDERS] = {
		[ORDER_CPU] = "cpu",	 [ORDER_RUNNABLE] = "runnable", [ORDER_BLOCKED] = "blocked",
		[ORDER_SLEEP] = "sleep", [ORDER_IRQ] = "irq",		[ORDER_FAULT] = "fault",
		[ORDER_WORST] = "worst", [ORDER_TID] = "tid",		[ORDER_COMM] = "comm",
	};

	return names[order];
}

static uint64_t figure(const struct thread_activity *thread, enum activity_order order)
{
	const uint64_t *ns = thread->times.ns;

	switch (order) {
	case ORDER_CPU:
		return state_times__on_cpu(&thread->times);
	case ORDER_RUNNABLE:
		return ns[STATE_RUNNABLE];
	case ORDER_BLOCKED:
		return ns[STATE_BLOCKED];
	case ORDER_SLEEP:
		return ns[STATE_SLEEP];
	case ORDER_IRQ:
		return ns[STATE_IRQ] + ns[STATE_SOFTIRQ];
	case ORDER_FAULT:
		return ns[STATE_TRAP];
	case ORDER_WORST:
		return thread->worst_ns;
	default:
		return 0;
	}
}

static int compare_threads(const void *left, const void *right, void *ctx)
{
	const struct thread_activity *a = *(const struct thread_activity *const *)left;
	const struct thread_activity *b = *(const struct thread_activity *const *)right;
	const enum activity_order order = *(const enum activity_order *)ctx;
	const int first = order == ORDER_COMM ? strcmp(a->label.comm, b->label.comm) :
						COMPARE(figure(b, order), figure(a, order));

	if (first)
		return first;
	return COMPARE(a->label.tid, b->label.tid) ?: COMPARE(a->label.id, b->label.id);
}

int activity_view__choose(const struct activity_view *view, thread_choice_t *choice)
{
	enum activity_order order = view->order;
	uint64_t id;
	const bool is_id = !parse_number(view->filter, UINT32_MAX, &id);

	choice->count = 0;
	vec__for_each(&view->interval->threads, thread) {
		const struct task_label *label = &thread->label;
		const bool passes = strcasestr(label->comm, view->filter) ||
				    (is_id && (label->pid == id || label->tid == id));

		if (passes && vec__push(choice, thread))
			return -ENOMEM;
	}
	if (choice->count)
		qsort_r((void *)choice->items, choice->count, sizeof(*choice->items),
			compare_threads, &order);
	return 0;
}

static void describe_place(const struct tie_key *key, const struct names *names, struct strbuf *out)
{
	strbuf__puts(out, state__name(key->state));
	if (key->syscall == WAIT_IN_FAULT) {
		strbuf__puts(out, " in a page fault");
	} else if (key->syscall != SYSCALL_NONE) {
		strbuf__puts(out, " in ");
		operation__describe(&(struct operation){ key->syscall, key->subject }, names,
				    PATH_COLUMNS, out);
	}
}

static void describe_other(const struct tie *tie, struct strbuf *out)
{
	if (TASK_IS_IDLE(tie->key.other))
		strbuf__puts(out, IDLE_LABEL);
	else if (tie->other.named)
		strbuf__printf(out, "%s (tid %u)", tie->other.comm, tie->other.tid);
	else
		strbuf__puts(out, "an unknown task");
}

static void describe_tie(const struct tie *tie, const struct names *names, struct strbuf *out)
{
	const struct tie_key *key = &tie->key;
	struct short_text spare;

	if (key->kind == TIE_WAITS_IN)
		describe_place(key, names, out);
	else if (key->kind == TIE_CPU_HELD_BY && !key->other)
		strbuf__puts(out, "many others");
	else if (key->kind == TIE_CPU_HELD_BY || key->context == CONTEXT_TASK)
		describe_other(tie, out);
	else
		strbuf__printf(out, "the %s %s",
			       key->context == CONTEXT_SOFTIRQ ? "softirq" : "interrupt",
			       number_label(names,
					    mode_kind__names(context__mode_kind(key->context)),
					    key->number, &spare));
	if (key->device)
		strbuf__printf(out, ", disk %s",
			       number_label(names, NAME_DEVICE, key->device, &spare));
}

/* What a tie's row points at. */
struct tie_cells {
	struct cell cells[TIE_COLUMNS];
	struct strbuf what;
};

static int tie_cells__fill(struct tie_cells *row, const struct tie *tie, const struct names *names)
{
	static const char *const kinds[TIE_KINDS] = {
		[TIE_WAITS_IN] = "waits_in",
		[TIE_WOKEN_BY] = "woken_by",
		[TIE_CPU_HELD_BY] = "cpu_held_by",
	};
	struct strbuf what = { 0 };

	describe_tie(tie, names, &what);
	*row = (struct tie_cells){ .cells = {
					   cell__text(kinds[tie->key.kind]),
					   cell__number(tie->total_ns),
					   cell__number(tie->max_ns),
					   cell__number(tie->count),
					   cell__unless(tie->other.tid, 0),
					   cell__text(strbuf__text(&what)),
				   } };
	row->what = what;
	return what.err;
}

int activity_view__tie_row(const struct activity_view *view, const struct tie *tie,
			   struct sink *sink)
{
	struct tie_cells row;
	int err = tie_cells__fill(&row, tie, view->names);

	if (!err)
		err = sink__row(sink, row.cells);
	strbuf__free(&row.what);
	return err;
}

static int emit_thread(const struct activity_view *view, const struct thread_activity *thread,
		       const struct cell *ties, struct sink *sink)
{
	const struct task_label *label = &thread->label;
	const struct cell cells[] = {
		INTERVAL_CELLS(view->interval),
		cell__number(label->id),
		cell__unless(label->pid, 0),
		cell__unless(label->tid, 0),
		cell__number(figure(thread, ORDER_CPU)),
		cell__number(figure(thread, ORDER_RUNNABLE)),
		cell__number(figure(thread, ORDER_BLOCKED)),
		cell__number(figure(thread, ORDER_SLEEP)),
		cell__if(view->info->families & FAMILY_IRQ, figure(thread, ORDER_IRQ)),
		cell__if(thread->faults_recorded, figure(thread, ORDER_FAULT)),
		cell__number(thread->worst_ns),
		cell__number(thread->times.ns[STATE_STOPPED]),
		cell__number(thread->times.ns[STATE_UNKNOWN]),
		cell__text(task_label__comm(label)),
		cell__text(thread->ended ? "ended" : state__name(thread->state)),
		cell__list(ties, thread->tie_count),
	};

	return sink__row(sink, cells);
}

int activity_view__thread_row(const struct activity_view *view,
			      const struct thread_activity *thread, struct sink *sink)
{
	struct tie_cells *rows = calloc(thread->tie_count + 1, sizeof(*rows));
	struct cell *records = calloc(thread->tie_count + 1, sizeof(*records));
	int err = rows && records ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < thread->tie_count; i++) {
		err = tie_cells__fill(&rows[i], &thread->ties[i], view->names);
		records[i] = cell__record(&activity_ties, rows[i].cells);
	}
	if (!err)
		err = emit_thread(view, thread, records, sink);
	for (size_t i = 0; rows && i < thread->tie_count; i++)
		strbuf__free(&rows[i].what);
	free(records);
	free(rows);
	return err;
}

int activity_view__cpu_row(const struct activity_view *view, size_t cpu, struct sink *sink)
{
	const struct state_times *times = &view->interval->cpus.items[cpu];
	const struct cell cells[] = {
		INTERVAL_CELLS(view->interval),		cell__number(cpu),
		ON_CPU_CELLS(view->info, times),	cell__number(times->ns[STATE_IDLE]),
		cell__number(times->ns[STATE_UNKNOWN]),
	};

	return sink__row(sink, cells);
}

void activity_view__sum_up(const struct activity_view *view, struct strbuf *out)
{
	const struct interval *interval = view->interval;
	const uint64_t wall_ns = view->info->wall_ns + (interval->to_ns - view->info->start_ns);
	const time_t seconds = (time_t)(wall_ns / NSEC_PER_SEC);
	char clock[sizeof("23:59:59")];
	struct tm local;

	strftime(clock, sizeof(clock), "%T", localtime_r(&seconds, &local));
	strbuf__printf(out, "%s up to %s, %s, ",
		       format_duration(interval->to_ns - interval->from_ns).text, clock,
		       format_counted(interval->threads.count, "thread").text);
	if (interval->lost)
		strbuf__printf(out, "%s EVENTS LOST", format_count(interval->lost).text);
	else if (interval->lost_before)
		strbuf__printf(out, "%s lost earlier", format_count(interval->lost_before).text);
	else
		strbuf__puts(out, "nothing lost");
}
