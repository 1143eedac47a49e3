/* Where did each program's time go? A thread's time before an exec is its earlier program's. */
#include <errno.h>

#include "analysis/reports/reports.h"
#include "analysis/reports/threads.h"

struct program_row {
	const char *name; /* or NULL */
	uint64_t threads;
	struct state_times times;
};

typedef VEC(struct program_row) program_list_t;

static const struct column columns[] = {
	{ "program", "PROGRAM", VALUE_TEXT },
	{ "threads", "THREADS", VALUE_COUNT },
	THREAD_TIME_COLUMNS,
};
static const struct table table = { TABLE("programs", columns) };

/* A kernel thread has no file, and an imported trace tells of none. */
static const char *name_of(const struct thread_row *row)
{
	return row->program ?: task_label__comm(&row->label);
}

static int by_name(const void *left, const void *right)
{
	return strcmp(name_of(left) ?: "", name_of(right) ?: "");
}

static int by_cpu_time(const void *left, const void *right)
{
	const struct program_row *a = left, *b = right;

	return COMPARE(state_times__on_cpu(&b->times), state_times__on_cpu(&a->times)) ?:
		       strcmp(a->name ?: "", b->name ?: "");
}

static int add_up(program_list_t *programs, struct thread_list *threads)
{
	vec__sort(&threads->rows, by_name);
	vec__for_each(&threads->rows, row) {
		struct program_row *sum;

		if ((row == threads->rows.items || by_name(row - 1, row)) &&
		    vec__push(programs, (struct program_row){ .name = name_of(row) }))
			return -ENOMEM;
		sum = &programs->items[programs->count - 1];
		sum->threads++;
		for (enum state state = 0; state < STATES; state++)
			sum->times.ns[state] += row->times.ns[state];
	}
	vec__sort(programs, by_cpu_time);
	return 0;
}

int analyze_programs(struct replay *replay, struct sink *sink)
{
	struct thread_list threads = { .by_program = true };
	program_list_t programs = { 0 };
	int err;

	replay__expect(replay, FAMILY_SCHED);
	err = thread_list__collect(&threads, replay);
	if (!err)
		err = add_up(&programs, &threads);
	if (!err)
		err = sink__begin(sink, &table);
	vec__for_each(&programs, row) {
		const struct cell cells[] = { cell__text(row->name), cell__number(row->threads),
					      THREAD_TIME_CELLS(replay->info, &row->times) };

		if (!err)
			err = sink__row(sink, cells);
	}
	vec__free(&programs);
	thread_list__clear(&threads);
	if (err)
		return err;
	return sink__end(sink);
}
