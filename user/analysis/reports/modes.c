/* Which syscalls, interrupts and traps took the time? */
#include <errno.h>
#include <string.h>

#include "analysis/reports/reports.h"
#include "query/durations.h"
#include "query/labels.h"

struct mode_row {
	enum mode_kind kind;
	uint32_t number;
	const char *name;
	struct short_text spare_name;
	uint64_t errors;
	struct durations durations;
	struct task_label worst_task;
	struct resource worst_subject;
};

struct modes {
	const struct replay *replay;
	struct hashmap by_number;    /* kind and number to row */
	VEC(struct mode_row *) rows; /* owns them */
	struct strbuf text;	     /* for the row that is being emitted */
};

static const struct column syscall_columns[] = {
	{ "name", "SYSCALL", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	{ "errors", "ERRORS", VALUE_COUNT },
	DURATION_COLUMNS,
	WORST_TASK_COLUMNS,
	{ "max_subject", NULL, VALUE_TEXT },
	{ "max_call", "IN", VALUE_TEXT, COLUMN_SPARSE },
	{ "max_endpoint", NULL, VALUE_TEXT },
	PARTIAL_COLUMN,
	HISTOGRAM_COLUMN,
};

static const struct column irq_columns[] = {
	{ "kind", "KIND", VALUE_TEXT },
	{ "number", "NUMBER", VALUE_NUMBER },
	{ "name", "NAME", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	DURATION_COLUMNS,
	PARTIAL_COLUMN,
	HISTOGRAM_COLUMN,
};

static struct mode_row *add_row(struct modes *modes, enum mode_kind kind, uint32_t number)
{
	struct mode_row *row = calloc(1, sizeof(*row));

	if (!row || vec__push(&modes->rows, row)) {
		free(row);
		return NULL;
	}
	row->kind = kind;
	row->number = number;
	row->name = number_label(modes->replay->names, mode_kind__names(kind), number,
				 &row->spare_name);
	return row;
}

/* The two ABIs number one syscall differently, and it is one row. */
static struct mode_row *find_twin(const struct modes *modes, uint32_t syscall)
{
	struct short_text spare;
	const char *name = number_label(modes->replay->names, NAME_SYSCALL, syscall, &spare);

	vec__for_each(&modes->rows, row) {
		if (!strcmp((*row)->name, name))
			return *row;
	}
	return NULL;
}

static struct mode_row *row_for(struct modes *modes, enum mode_kind kind, uint32_t number)
{
	const uint64_t key = (uint64_t)number * MODE_KINDS + kind;
	struct mode_row *row = hashmap__find(&modes->by_number, key);

	if (row)
		return row;
	if (kind == MODE_SYSCALL)
		row = find_twin(modes, number);
	row = row ?: add_row(modes, kind, number);
	return row && !hashmap__set(&modes->by_number, key, row) ? row : NULL;
}

static int add_span(struct modes *modes, const struct task *task, const struct mode_span *span)
{
	struct mode_row *row;

	if (!replay__selects(modes->replay, task->id))
		return 0;
	row = row_for(modes, span->kind, span->number);
	if (!row)
		return -ENOMEM;
	row->errors += span->began && mode_span__has_failed(span);
	if (durations__is_longest(&row->durations, OCCURRENCE(span, modes->replay->to_ns))) {
		row->worst_task = task_label__of(task);
		row->worst_subject = span->subject;
	}
	return durations__add(&row->durations, OCCURRENCE(span, modes->replay->to_ns));
}

static int on_syscall(void *ctx, const struct task *task, const struct mode_span *span)
{
	return span->kind == MODE_SYSCALL ? add_span(ctx, task, span) : 0;
}

static int on_interruption(void *ctx, const struct task *task, const struct mode_span *span)
{
	return span->kind == MODE_SYSCALL ? 0 : add_span(ctx, task, span);
}

static int by_total(const void *left, const void *right)
{
	const struct mode_row *a = *(struct mode_row *const *)left;
	const struct mode_row *b = *(struct mode_row *const *)right;
	int order = COMPARE(b->durations.total_ns, a->durations.total_ns);

	order = order ?: COMPARE(a->kind, b->kind);
	return order ?: COMPARE(a->number, b->number);
}

static const char *worst_call(struct modes *modes, const struct mode_row *row)
{
	const struct operation operation = { row->number, row->worst_subject };

	modes->text.size = 0;
	operation__describe(&operation, modes->replay->names, SIZE_MAX, &modes->text);
	return strbuf__text(&modes->text);
}

static int emit_syscall(struct modes *modes, struct mode_row *row, struct sink *sink)
{
	const struct duration_stats stats = durations__stats(&row->durations);
	struct histogram_cells buckets;
	struct short_text spare;
	char endpoint[ADDRESS_SIZE];
	const char *subject = subject_label(modes->replay->names, &row->worst_subject, &spare);
	const struct cell cells[] = {
		cell__text(row->name),
		cell__number(row->durations.count),
		cell__number(row->errors),
		DURATION_CELLS(&stats),
		WORST_TASK_CELLS(&row->worst_task),
		cell__text(subject),
		cell__text(subject ? worst_call(modes, row) : NULL),
		cell__text(endpoint_label(modes->replay->names, &row->worst_subject, endpoint)),
		cell__number(row->durations.partial),
		durations__histogram(&row->durations, &buckets),
	};

	if (modes->text.err)
		return modes->text.err;
	return sink__row(sink, cells);
}

static int emit_irq(struct modes *modes, struct mode_row *row, struct sink *sink)
{
	const bool timed = mode__is_timed(modes->replay->arch, row->kind, row->number);
	const struct duration_stats stats = timed ? durations__stats(&row->durations) :
						    (struct duration_stats){ 0 };
	struct histogram_cells buckets;
	const struct cell cells[] = {
		cell__text(mode_kind__name(row->kind)),
		cell__number(row->number),
		cell__text(row->name),
		cell__number(row->durations.count),
		DURATION_CELLS(&stats),
		cell__number(row->durations.partial),
		timed ? durations__histogram(&row->durations, &buckets) : CELL_NULL,
	};

	return sink__row(sink, cells);
}

static int analyze_modes(struct replay *replay, const struct model_observer *observer,
			 const struct table *table,
			 int (*emit)(struct modes *modes, struct mode_row *row, struct sink *sink),
			 struct sink *sink)
{
	struct modes modes = { .replay = replay };
	int err = replay__select(replay);

	if (!err)
		err = replay__run(replay, observer, &modes);
	if (!err)
		err = sink__begin(sink, table);
	vec__sort(&modes.rows, by_total);
	vec__for_each(&modes.rows, row) {
		if (!err)
			err = emit(&modes, *row, sink);
		durations__clear(&(*row)->durations);
		free(*row);
	}
	strbuf__free(&modes.text);
	vec__free(&modes.rows);
	hashmap__clear(&modes.by_number, NULL);
	if (err)
		return err;
	return sink__end(sink);
}

int analyze_syscalls(struct replay *replay, const struct duration_opts *opts, struct sink *sink)
{
	static const struct model_observer observer = { .mode_span = on_syscall };
	const struct table table = DURATION_TABLE("syscalls", syscall_columns, opts);

	replay__expect(replay, FAMILY_SYSCALL);
	return analyze_modes(replay, &observer, &table, emit_syscall, sink);
}

int analyze_irqs(struct replay *replay, const struct duration_opts *opts, struct sink *sink)
{
	static const struct model_observer observer = { .mode_span = on_interruption };
	const struct table table = DURATION_TABLE("irqs", irq_columns, opts);

	replay__expect(replay, FAMILY_IRQ);
	replay__expect(replay, FAMILY_TRAP);
	return analyze_modes(replay, &observer, &table, emit_irq, sink);
}
