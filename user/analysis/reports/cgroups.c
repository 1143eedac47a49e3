/* Where did each cgroup's time go? A thread's time before a move is its earlier cgroup's. */
#include <errno.h>

#include "analysis/reports/reports.h"
#include "analysis/reports/threads.h"

struct cgroup_row {
	uint64_t cgroup; /* 0 if it is not known */
	uint64_t threads;
	struct state_times times;
};

typedef VEC(struct cgroup_row) cgroup_list_t;

struct collector {
	struct replay *replay;
	struct hashmap live; /* by serial: a list of the cgroups that the thread has been in */
	struct hashmap sums; /* by cgroup */
};

static const struct column columns[] = {
	{ "threads", "THREADS", VALUE_COUNT },
	THREAD_TIME_COLUMNS,
	{ "container", "CONTAINER", VALUE_TEXT, COLUMN_SPARSE },
	{ "cgroup", "CGROUP", VALUE_TEXT },
	{ "cgroup_id", NULL, VALUE_NUMBER },
};
static const struct table table = { TABLE("cgroups", columns) };

static void cgroup_list__delete(void *value)
{
	if (value)
		vec__free((cgroup_list_t *)value);
	free(value);
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	cgroup_list_t *stays = hashmap__obtain(&((struct collector *)ctx)->live, task->id,
					       sizeof(*stays));
	size_t at = 0;

	if (!stays)
		return -ENOMEM;
	while (at < stays->count && stays->items[at].cgroup != task->cgroup)
		at++;
	if (at == stays->count && vec__push(stays, (struct cgroup_row){ task->cgroup }))
		return -ENOMEM;
	state_times__add(&stays->items[at].times, span);
	return 0;
}

static int add_stays(struct collector *collector, const cgroup_list_t *stays)
{
	vec__for_each(stays, stay) {
		struct cgroup_row *sum = hashmap__obtain(&collector->sums, stay->cgroup,
							 sizeof(*sum));

		if (!sum)
			return -ENOMEM;
		sum->cgroup = stay->cgroup;
		sum->threads++;
		for (enum state state = 0; state < STATES; state++)
			sum->times.ns[state] += stay->times.ns[state];
	}
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct collector *collector = ctx;
	cgroup_list_t *stays = hashmap__remove(&collector->live, task->id);
	const int err = stays && replay__gives_row(collector->replay, task) ?
				add_stays(collector, stays) :
				0;

	cgroup_list__delete(stays);
	return err;
}

static int by_cpu_time(const void *left, const void *right)
{
	const struct cgroup_row *a = left, *b = right;

	return COMPARE(state_times__on_cpu(&b->times), state_times__on_cpu(&a->times)) ?:
		       COMPARE(a->cgroup, b->cgroup);
}

static int emit(const struct replay *replay, const struct cgroup_row *row, struct sink *sink)
{
	struct short_text spare;
	const struct cell cells[] = {
		cell__number(row->threads),
		THREAD_TIME_CELLS(replay->info, &row->times),
		cell__text(container_label(replay->names, row->cgroup, &spare)),
		cell__text(names__find(replay->names, NAME_CGROUP, row->cgroup)),
		cell__unless(row->cgroup, 0),
	};

	return sink__row(sink, cells);
}

int analyze_cgroups(struct replay *replay, struct sink *sink)
{
	static const struct model_observer observer = { .task_span = on_span,
							.task_done = on_task_done };
	struct collector collector = { .replay = replay };
	cgroup_list_t rows = { 0 };
	int err;

	replay__expect(replay, FAMILY_SCHED);
	err = replay__run(replay, &observer, &collector);
	hashmap__for_each(&collector.sums, entry)
		err = err ?: vec__push(&rows, *(struct cgroup_row *)entry->value);
	vec__sort(&rows, by_cpu_time);
	err = err ?: sink__begin(sink, &table);
	vec__for_each(&rows, row)
		err = err ?: emit(replay, row, sink);
	hashmap__clear(&collector.live, cgroup_list__delete);
	hashmap__clear(&collector.sums, free);
	vec__free(&rows);
	return err ?: sink__end(sink);
}
