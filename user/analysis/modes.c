/* Which syscalls, interrupts and traps took the time? */
#include <errno.h>
#include <string.h>

#include "analysis/analysis.h"
#include "analysis/durations.h"
#include "analysis/labels.h"

#define MAX_ERRNO 4095

struct mode_row {
	enum mode_kind kind;
	uint32_t number;
	const char *name;
	struct short_text spare_name;
	uint64_t errors;
	struct durations durations;
};

struct modes {
	const struct replay *replay;
	struct hashmap by_number;    /* kind and number to row */
	VEC(struct mode_row *) rows; /* owns them */
};

static const struct column syscall_columns[] = {
	{ "name", "SYSCALL", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	{ "errors", "ERRORS", VALUE_COUNT },
	DURATION_COLUMNS,
};
static const struct table syscall_table = { TABLE("syscalls", syscall_columns) };

static const struct column irq_columns[] = {
	{ "kind", "KIND", VALUE_TEXT },
	{ "number", "NUMBER", VALUE_NUMBER },
	{ "name", "NAME", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	DURATION_COLUMNS,
};
static const struct table irq_table = { TABLE("irqs", irq_columns) };

static const enum name_kind name_kinds[MODE_KINDS] = {
	[MODE_SYSCALL] = NAME_SYSCALL, [MODE_TRAP] = NAME_TRAP,	    [MODE_SOFTIRQ] = NAME_SOFTIRQ,
	[MODE_IRQ] = NAME_IRQ,	       [MODE_VECTOR] = NAME_VECTOR,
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
	row->name = number_label(modes->replay->names, name_kinds[kind], number, &row->spare_name);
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

static bool has_failed(const struct mode_span *span)
{
	return span->exit && span->exit->type == EV_SYSCALL_EXIT &&
	       span->exit->syscall_exit.result < 0 && span->exit->syscall_exit.result >= -MAX_ERRNO;
}

static int add_span(struct modes *modes, const struct task *task, const struct mode_span *span)
{
	struct mode_row *row;

	if (!replay__selects(modes->replay, task->id))
		return 0;
	row = row_for(modes, span->kind, span->number);
	if (!row)
		return -ENOMEM;
	row->errors += span->began && has_failed(span);
	return durations__add(&row->durations, OCCURRENCE(span));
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

	return COMPARE(b->durations.total_ns, a->durations.total_ns) ?:
		       COMPARE(a->kind, b->kind)		     ?:
								       COMPARE(a->number, b->number);
}

static int emit_syscall(struct mode_row *row, struct sink *sink)
{
	const struct duration_stats stats = durations__stats(&row->durations);
	const struct cell cells[] = {
		cell__text(row->name),
		cell__number(row->durations.count),
		cell__number(row->errors),
		DURATION_CELLS(&stats),
	};

	return sink__row(sink, cells);
}

/* Of any other trap the kernel shows only that it happened. */
static bool is_timed(const struct mode_row *row)
{
	return row->kind != MODE_TRAP || row->number == TRAP_PAGE_FAULT;
}

static int emit_irq(struct mode_row *row, struct sink *sink)
{
	const struct duration_stats stats = is_timed(row) ? durations__stats(&row->durations) :
							    (struct duration_stats){ 0 };
	const struct cell cells[] = {
		cell__text(mode_kind__name(row->kind)),
		cell__number(row->number),
		cell__text(row->name),
		cell__number(row->durations.count),
		DURATION_CELLS(&stats),
	};

	return sink__row(sink, cells);
}

static int analyze_modes(struct replay *replay, const struct model_observer *observer,
			 const struct table *table,
			 int (*emit)(struct mode_row *row, struct sink *sink), struct sink *sink)
{
	struct modes modes = { .replay = replay };
	int err = replay__select(replay);

	err = err ?: replay__run(replay, observer, &modes);
	err = err ?: sink__begin(sink, table);
	vec__sort(&modes.rows, by_total);
	vec__for_each(&modes.rows, row) {
		err = err ?: emit(*row, sink);
		durations__clear(&(*row)->durations);
		free(*row);
	}
	vec__free(&modes.rows);
	hashmap__clear(&modes.by_number, NULL);
	return err ?: sink__end(sink);
}

int analyze_syscalls(struct replay *replay, struct sink *sink)
{
	static const struct model_observer observer = { .mode_span = on_syscall };

	replay__expect(replay, FAMILY_SYSCALL);
	return analyze_modes(replay, &observer, &syscall_table, emit_syscall, sink);
}

int analyze_irqs(struct replay *replay, struct sink *sink)
{
	static const struct model_observer observer = { .mode_span = on_interruption };

	replay__expect(replay, FAMILY_IRQ);
	replay__expect(replay, FAMILY_TRAP);
	return analyze_modes(replay, &observer, &irq_table, emit_irq, sink);
}
