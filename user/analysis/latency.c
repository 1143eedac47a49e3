/* How long did each task wait for a CPU? */
#include <errno.h>

#include "analysis/analysis.h"
#include "analysis/durations.h"
#include "analysis/labels.h"

struct latency_row {
	struct task_label label;
	uint64_t count;
	struct duration_stats stats;
};

struct latencies {
	struct replay *replay;
	struct hashmap live; /* serial to struct durations */
	VEC(struct latency_row) rows;
};

static const struct column columns[] = {
	TASK_LABEL_COLUMNS,
	{ "count", "WAITS", VALUE_COUNT },
	DURATION_COLUMNS,
};
static const struct table table = { TABLE("latency", columns) };

static void delete_waits(void *waits)
{
	if (waits)
		durations__clear(waits);
	free(waits);
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct latencies *latencies = ctx;
	struct durations *waits;

	if (span->state != STATE_RUNNABLE)
		return 0;
	waits = hashmap__obtain(&latencies->live, task->id, sizeof(*waits));
	return waits ? durations__add(waits, OCCURRENCE(span)) : -ENOMEM;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct latencies *latencies = ctx;
	struct durations *waits = hashmap__remove(&latencies->live, task->id);
	int err = 0;

	if (replay__gives_row(latencies->replay, task) && waits)
		err = vec__push(&latencies->rows,
				(struct latency_row){ task_label__of(task), waits->count,
						      durations__stats(waits) });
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
	const struct cell cells[] = {
		TASK_LABEL_CELLS(&row->label),
		cell__number(row->count),
		DURATION_CELLS(&row->stats),
	};

	return sink__row(sink, cells);
}

int analyze_latency(struct replay *replay, struct sink *sink)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.task_done = on_task_done,
	};
	struct latencies latencies = { .replay = replay };
	int err;

	replay__expect(replay, FAMILY_SCHED);
	err = replay__run(replay, &observer, &latencies) ?: sink__begin(sink, &table);
	vec__sort(&latencies.rows, by_worst_wait);
	for (size_t i = 0; !err && i < latencies.rows.count; i++)
		err = emit(&latencies.rows.items[i], sink);
	hashmap__clear(&latencies.live, delete_waits);
	vec__free(&latencies.rows);
	return err ?: sink__end(sink);
}
