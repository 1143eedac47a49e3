/* How long did each task wait for a CPU, and who had it in the longest wait? */
#include <errno.h>

#include "analysis/analysis.h"
#include "analysis/durations.h"
#include "analysis/labels.h"

/* A task's part in one wait. All zeros is nobody. */
struct holder {
	struct task_label label;
	uint64_t held_ns;
	unsigned int cpu; /* where it last was in the way */
};

/* Those of the wait that is under way. Most waits have only one, which costs no allocation. */
struct holders {
	uint64_t wait_ns; /* when it began */
	struct holder first;
	struct hashmap others; /* by serial; owns them */
};

struct waits {
	struct durations durations;
	struct holders holders;
	struct holder worst; /* the main holder in the longest wait */
};

struct latency_row {
	struct task_label label;
	struct durations durations; /* with samples only for a histogram */
	struct duration_stats stats;
	struct holder holder;
};

struct latencies {
	struct replay *replay;
	const struct duration_opts *opts;
	struct hashmap live; /* serial to struct waits */
	VEC(struct latency_row) rows;
};

static const struct column columns[] = {
	TASK_LABEL_COLUMNS,
	{ "count", "WAITS", VALUE_COUNT },
	DURATION_COLUMNS,
	{ "holder_cpu", "CPU", VALUE_NUMBER },
	{ "holder_task", NULL, VALUE_NUMBER },
	{ "holder_comm", "HELD BY", VALUE_TEXT },
	{ "holder_tid", "TID", VALUE_NUMBER },
	{ "holder_ns", NULL, VALUE_DURATION },
	{ "holder_percent", "%", VALUE_NUMBER },
	HISTOGRAM_COLUMN,
};

static void holders__turn_to(struct holders *holders, uint64_t wait_ns)
{
	if (holders->wait_ns == wait_ns)
		return;
	holders->wait_ns = wait_ns;
	holders->first.held_ns = 0;
	if (holders->others.count)
		hashmap__clear(&holders->others, free);
}

static struct holder holders__largest(const struct holders *holders)
{
	const struct holder *largest = &holders->first;

	hashmap__for_each(&holders->others, entry) {
		const struct holder *other = entry->value;

		if ((COMPARE(other->held_ns, largest->held_ns) ?:
			     COMPARE(largest->label.id, other->label.id)) > 0)
			largest = other;
	}
	return largest->held_ns ? *largest : (struct holder){ 0 };
}

static void delete_waits(void *value)
{
	struct waits *waits = value;

	durations__clear(&waits->durations);
	hashmap__clear(&waits->holders.others, free);
	free(waits);
}

static int on_held(void *ctx, const struct task *waiter, const struct hold *hold)
{
	struct latencies *latencies = ctx;
	struct waits *waits = hashmap__obtain(&latencies->live, waiter->id, sizeof(*waits));
	struct holder *holder;

	if (!waits)
		return -ENOMEM;
	holders__turn_to(&waits->holders, hold->wait_ns);
	holder = &waits->holders.first;
	if (holder->held_ns && holder->label.id != hold->holder->id)
		holder = hashmap__obtain(&waits->holders.others, hold->holder->id, sizeof(*holder));
	if (!holder)
		return -ENOMEM;
	holder->label = task_label__of(hold->holder);
	holder->held_ns += hold->end_ns - hold->start_ns;
	holder->cpu = hold->cpu;
	return 0;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct latencies *latencies = ctx;
	struct waits *waits;

	if (span->state != STATE_RUNNABLE)
		return 0;
	waits = hashmap__obtain(&latencies->live, task->id, sizeof(*waits));
	if (!waits)
		return -ENOMEM;
	holders__turn_to(&waits->holders, span->start_ns);
	if (durations__is_longest(&waits->durations, OCCURRENCE(span)))
		waits->worst = holders__largest(&waits->holders);
	return durations__add(&waits->durations, OCCURRENCE(span));
}

/* The row takes the durations. */
static int add_row(struct latencies *latencies, const struct task *task, struct waits *waits)
{
	const struct duration_stats stats = durations__stats(&waits->durations);

	if (!latencies->opts->histogram)
		durations__clear(&waits->durations);
	if (vec__push(&latencies->rows,
		      (struct latency_row){ task_label__of(task), waits->durations, stats,
					    waits->worst }))
		return -ENOMEM;
	waits->durations = (struct durations){ 0 };
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct latencies *latencies = ctx;
	const bool gives_row = replay__gives_row(latencies->replay, task);
	struct waits *waits = hashmap__remove(&latencies->live, task->id);
	int err = 0;

	if (!waits)
		return 0;
	if (gives_row && (waits->durations.count || waits->durations.total_ns))
		err = add_row(latencies, task, waits);
	delete_waits(waits);
	return err;
}

static int by_worst_wait(const void *left, const void *right)
{
	const struct latency_row *a = left, *b = right;

	return COMPARE(b->stats.max_ns, a->stats.max_ns) ?: COMPARE(a->label.id, b->label.id);
}

static int emit(const struct latency_row *row, struct sink *sink)
{
	const struct task_label *holder = &row->holder.label;
	const uint64_t held_ns = row->holder.held_ns;
	const bool idle = TASK_IS_IDLE(holder->id);
	const double share = held_ns ? (double)held_ns / (double)row->stats.max_ns : 0;
	struct histogram_cells buckets;
	const struct cell cells[] = {
		TASK_LABEL_CELLS(&row->label),
		cell__number(row->durations.count),
		DURATION_CELLS(&row->stats),
		cell__if(held_ns, row->holder.cpu),
		cell__if(held_ns && !idle, holder->id),
		idle ? cell__text(IDLE_LABEL) : cell__text(task_label__comm(holder)),
		cell__if(idle || holder->tid, holder->tid),
		cell__if(held_ns, held_ns),
		cell__if(held_ns, (uint64_t)(200 * share + 1) / 2),
		durations__histogram(&row->durations, &buckets),
	};

	return sink__row(sink, cells);
}

int analyze_latency(struct replay *replay, const struct duration_opts *opts, struct sink *sink)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.held = on_held,
		.task_done = on_task_done,
	};
	const struct table table = DURATION_TABLE("latency", columns, opts);
	struct latencies latencies = { .replay = replay, .opts = opts };
	int err;

	replay__expect(replay, FAMILY_SCHED);
	err = replay__run(replay, &observer, &latencies) ?: sink__begin(sink, &table);
	vec__sort(&latencies.rows, by_worst_wait);
	vec__for_each(&latencies.rows, row) {
		err = err ?: emit(row, sink);
		durations__clear(&row->durations);
	}
	hashmap__clear(&latencies.live, delete_waits);
	vec__free(&latencies.rows);
	return err ?: sink__end(sink);
}
