/* The tables of the command line, as their columns and an array for each row. */
#include <errno.h>
#include <math.h>

#include "analysis/reports/reports.h"
#include "analysis/requests/listing.h"
#include "export/html/answers.h"

enum table_name {
	TABLE_FINDINGS,
	TABLE_THREADS,
	TABLE_PROCESSES,
	TABLE_SYSCALLS,
	TABLE_REQUESTS,
	TABLE_ENDPOINTS,
	TABLE_NAMES,
};

const char *const table_names[TABLE_NAMES + 1] = {
	[TABLE_FINDINGS] = "findings",	 [TABLE_THREADS] = "threads",
	[TABLE_PROCESSES] = "processes", [TABLE_SYSCALLS] = "syscalls",
	[TABLE_REQUESTS] = "requests",	 [TABLE_ENDPOINTS] = "endpoints",
};

/* Gets one row more than it writes, if there are more. */
struct table_writer {
	struct sink sink;
	struct answers *answers;
	const char *key;
	struct row_order order;
	uint64_t rows;
};

static const char *type_name(const struct column *column)
{
	static const char *const names[VALUE_RECORD + 1] = {
		[VALUE_TEXT] = "text",	   [VALUE_BOOL] = "bool",	  [VALUE_NUMBER] = "number",
		[VALUE_SIGNED] = "signed", [VALUE_REAL] = "real",	  [VALUE_COUNT] = "count",
		[VALUE_SIZE] = "size",	   [VALUE_DURATION] = "duration", [VALUE_TIME] = "time",
	};

	return column->flags & COLUMN_PERCENT ? "percent" : names[column->type];
}

static int begin_table(struct sink *sink, const struct table *table)
{
	const struct table_writer *writer = (struct table_writer *)sink;
	struct json *json = &writer->answers->json;

	json__begin_object(json__key(json, writer->key));
	json__begin_array(json__key(json, "columns"));
	for (const struct column *column = table->columns;
	     column < table->columns + table->column_count; column++) {
		if (!type_name(column))
			continue;
		json__begin_object(json);
		json__string(json__key(json, "key"), column->key);
		json__string(json__key(json, "title"), column->title ?: "");
		json__string(json__key(json, "type"), type_name(column));
		json__bool(json__key(json, "sparse"), column->flags & COLUMN_SPARSE);
		json__end_object(json);
	}
	json__end_array(json);
	json__begin_array(json__key(json, "rows"));
	return 0;
}

static void add_cell(struct answers *answers, const struct column *column, const struct cell *cell)
{
	struct json *json = &answers->json;

	if (!cell->known || (column->type == VALUE_REAL && !isfinite(cell->real)))
		json__null(json);
	else if (column->type == VALUE_TEXT)
		page__add_name(json, cell->text);
	else if (column->type == VALUE_REAL)
		strbuf__printf(json__raw(json), "%.15g", cell->real);
	else if (column->type == VALUE_TIME)
		json__signed(json, (int64_t)(cell->number - answers->origin_ns));
	else if (column->type == VALUE_SIGNED)
		json__signed(json, (int64_t)cell->number);
	else
		json__unsigned(json, cell->number);
}

static int add_row(struct sink *sink, const struct cell *cells)
{
	struct table_writer *writer = (struct table_writer *)sink;
	const struct table *table = sink->table;

	if (++writer->rows == writer->order.limit)
		return 0;
	json__begin_array(&writer->answers->json);
	for (size_t i = 0; i < table->column_count; i++) {
		if (type_name(&table->columns[i]))
			add_cell(writer->answers, &table->columns[i], &cells[i]);
	}
	json__end_array(&writer->answers->json);
	return 0;
}

static int end_table(struct sink *sink)
{
	const struct table_writer *writer = (struct table_writer *)sink;
	struct json *json = &writer->answers->json;

	json__end_array(json);
	json__bool(json__key(json, "more"), writer->rows == writer->order.limit);
	json__end_object(json);
	return 0;
}

static void destroy(struct sink *sink)
{
	free(sink);
}

int answers__table_sink(struct answers *answers, const char *key, const struct row_order *order,
			struct sink **sink)
{
	struct table_writer *writer = malloc(sizeof(*writer));

	*sink = NULL;
	if (!writer)
		return -ENOMEM;
	*writer = (struct table_writer){ { begin_table, add_row, end_table, destroy },
					 answers,
					 key,
					 { order->sort, order->limit + 1, .quiet = true } };
	*sink = &writer->sink;
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the sink is the writer. */
	return ordering__insert(&writer->order, sink);
}

static int list_requests(struct replay *replay, enum table_name name, const struct row_order *order,
			 struct sink *sink)
{
	const struct listing_opts opts = { .most = name == TABLE_REQUESTS && order->sort ?
							   SIZE_MAX :
							   order->limit + 1 };
	struct listing listing;
	int err = listing__make(&listing, replay, &opts);

	if (!err)
		err = name == TABLE_REQUESTS ? listing__tabulate(&listing, sink) :
					       endpoints__tabulate(&listing.endpoints, sink);
	listing__clear(&listing);
	return err;
}

static int analyze(struct replay *replay, const struct question *question, struct sink *sink)
{
	enum table_name name = 0;

	while (name < TABLE_NAMES && strcmp(table_names[name], question->table) != 0)
		name++;
	switch (name) {
	case TABLE_FINDINGS:
		return analyze_findings(replay, sink);
	case TABLE_THREADS:
		return analyze_threads(replay, sink);
	case TABLE_PROCESSES:
		return analyze_processes(replay, sink);
	case TABLE_SYSCALLS:
		return analyze_syscalls(replay, &(struct duration_opts){ 0 }, sink);
	case TABLE_REQUESTS:
	case TABLE_ENDPOINTS:
		return list_requests(replay, name, &question->order, sink);
	default:
		return log_error(-ENOKEY, "there is no such table");
	}
}

int answer_table(struct answers *answers, struct replay *replay, const struct question *question)
{
	struct sink *sink;
	int err = answers__table_sink(answers, "table", &question->order, &sink);

	if (!err)
		err = analyze(replay, question, sink);
	sink__delete(sink);
	return err;
}
