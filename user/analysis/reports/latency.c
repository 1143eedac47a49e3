/* How long did each task wait for a CPU, and who had it in the longest wait? */
#include <errno.h>

#include "analysis/reports/reports.h"
#include "base/interner.h"
#include "query/durations.h"
#include "query/labels.h"

/* A task's part in one wait. All zeros is nobody. */
struct holder {
	struct task_label label;
	uint64_t held_ns;
	unsigned int cpu; /* where it last was in the way */
};

struct waits {
	struct durations durations;
	struct holder worst; /* the main holder in the longest wait */
	uint64_t throttled_ns, throttled_until_ns;
};

struct latency_row {
	struct task_label label;
	struct durations durations; /* with samples only for a histogram */
	struct duration_stats stats;
	struct holder holder;
	uint64_t throttled_ns;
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
	{ "throttled_ns", "THROTTLED", VALUE_DURATION, COLUMN_SPARSE },
	PARTIAL_COLUMN,
	HISTOGRAM_COLUMN,
};

static void delete_waits(void *value)
{
	struct waits *waits = value;

	durations__clear(&waits->durations);
	free(waits);
}

/* In a crowd, the lesser tasks of one name are one holder without an id. */
static uint64_t key_of(const struct task_label *holder)
{
	return holder->id ?: hash_bytes(holder->comm, strlen(holder->comm)) | 1ULL << 63;
}

static bool held_more(const struct holder *a, const struct holder *b)
{
	return a->held_ns != b->held_ns ? a->held_ns > b->held_ns : a->label.id < b->label.id;
}

/* Whoever ran while a quota held the task back was not in its way. */
static int find_main_holder(const struct span *span, uint64_t from_ns, struct holder *found)
{
	struct hashmap sums = { 0 };
	int err = 0;

	*found = (struct holder){ 0 };
	span__for_each_hold(span, hold) {
		struct holder *sum;

		if (hold->end_ns <= from_ns)
			continue;
		sum = hashmap__obtain(&sums, key_of(&hold->holder), sizeof(*sum));
		if (!sum) {
			err = -ENOMEM;
			break;
		}
		sum->label = hold->holder;
		sum->held_ns += hold->end_ns - MAX(hold->start_ns, from_ns);
		sum->cpu = hold->cpu;
		if (held_more(sum, found))
			*found = *sum;
	}
	hashmap__clear(&sums, free);
	return err;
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
	if (durations__is_longest(&waits->durations, OCCURRENCE(span, latencies->replay->to_ns)) &&
	    find_main_holder(span, waits->throttled_until_ns, &waits->worst))
		return -ENOMEM;
	return durations__add(&waits->durations, OCCURRENCE(span, latencies->replay->to_ns));
}

static int on_restraint(void *ctx, const struct task *task, const struct restraint_span *span)
{
	struct waits *waits;

	if (span->restraint.kind != RESTRAINT_QUOTA)
		return 0;
	waits = hashmap__obtain(&((struct latencies *)ctx)->live, task->id, sizeof(*waits));
	if (!waits)
		return -ENOMEM;
	waits->throttled_ns += span->end_ns - span->start_ns;
	waits->throttled_until_ns = span->end_ns;
	return 0;
}

/* The row takes the durations. */
static int add_row(struct latencies *latencies, const struct task *task, struct waits *waits)
{
	const struct duration_stats stats = durations__stats(&waits->durations);

	if (!latencies->opts->histogram)
		durations__clear(&waits->durations);
	if (vec__push(&latencies->rows,
		      (struct latency_row){ task_label__of(task), waits->durations, stats,
					    waits->worst, waits->throttled_ns }))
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
		cell__if(holder->id && !idle, holder->id),
		idle ? cell__text(IDLE_LABEL) : cell__text(task_label__comm(holder)),
		cell__if(idle || holder->tid, holder->tid),
		cell__if(held_ns, held_ns),
		cell__if(held_ns, (uint64_t)(200 * share + 1) / 2),
		cell__unless(row->throttled_ns, 0),
		cell__number(row->durations.partial),
		durations__histogram(&row->durations, &buckets),
	};

	return sink__row(sink, cells);
}

int analyze_latency(struct replay *replay, const struct duration_opts *opts, struct sink *sink)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.restraint_span = on_restraint,
		.wants_holds = true,
		.task_done = on_task_done,
	};
	const struct table table = DURATION_TABLE("latency", columns, opts);
	struct latencies latencies = { .replay = replay, .opts = opts };
	int err;

	replay__expect(replay, FAMILY_SCHED);
	err = replay__run(replay, &observer, &latencies);
	if (!err)
		err = sink__begin(sink, &table);
	vec__sort(&latencies.rows, by_worst_wait);
	vec__for_each(&latencies.rows, row) {
		if (!err)
			err = emit(row, sink);
		durations__clear(&row->durations);
	}
	hashmap__clear(&latencies.live, delete_waits);
	vec__free(&latencies.rows);
	if (err)
		return err;
	return sink__end(sink);
}
