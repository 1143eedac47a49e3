#include "export/sqlite/statement.h"

#include <errno.h>

#include "base/escape.h"
#include "export/sqlite/database.h"

#define SCHEMA_HINT "'weft sql --schema' lists the tables and their columns"

struct query {
	struct database db;
	sqlite3_stmt *statement;
	bool reads[RELATIONS];
};

/* The table of a query's rows, and the cells of the current one. */
struct answer {
	struct table table;
	struct column *columns;
	struct cell *cells;
	struct strbuf *titles;
};

static int report_failure(const struct query *query)
{
	const int code = sqlite3_errcode(query->db.handle);
	struct strbuf message = { 0 };
	int err;

	if (code == SQLITE_NOMEM || code == SQLITE_FULL || code == SQLITE_IOERR ||
	    code == SQLITE_CANTOPEN)
		return database__report(&query->db);
	/* It may quote a name from the capture. */
	escape__terminal(&message, sqlite3_errmsg(query->db.handle));
	err = log_error(-EINVAL, "bad query: %s. " SCHEMA_HINT, strbuf__text(&message));
	strbuf__free(&message);
	return err;
}

/* Blanks and comments compile too, to nothing. */
static bool compiles(const struct query *query, const char *sql, bool *to_something)
{
	sqlite3_stmt *trial;
	const int code = sqlite3_prepare_v2(query->db.handle, sql, -1, &trial, NULL);

	*to_something = trial;
	sqlite3_finalize(trial);
	return !code;
}

static int compile(struct query *query, const char *sql)
{
	const char *rest;
	bool has_more;

	if (sqlite3_prepare_v2(query->db.handle, sql, -1, &query->statement, &rest))
		return report_failure(query);
	if (!query->statement)
		return log_error(-EINVAL, "the query is empty. " SCHEMA_HINT);
	/* SQLite counts ATTACH and BEGIN as reading, but they give no columns. */
	if (!sqlite3_stmt_readonly(query->statement) || !sqlite3_column_count(query->statement))
		return log_error(-EINVAL, "a query can only read. For a database to change, run: "
					  "weft export -o weft.db");
	if (!compiles(query, rest, &has_more) || has_more)
		return log_error(-EINVAL, "a query is one statement. Leave out what follows ';'");
	return 0;
}

/*
 * A query reads the tables that it does not compile without. SQLite's authorizer would be the
 * obvious one to ask, but it is silent on a table that gives only the column of a JOIN's USING.
 */
static int find_reads(struct query *query, const char *sql)
{
	bool unused;
	int err = 0;

	for (enum relation_id id = 0; !err && id < RELATIONS; id++) {
		err = database__drop_table(&query->db, id);
		query->reads[id] = !compiles(query, sql, &unused);
		if (!err)
			err = database__create_table(&query->db, id);
	}
	return err;
}

int query__new(const char *sql, struct query **result)
{
	struct query *query = calloc(1, sizeof(*query));
	int err;

	if (!query)
		return -ENOMEM;
	err = database__create(&query->db, -1, "the temporary database");
	if (!err)
		err = compile(query, sql);
	if (!err)
		err = find_reads(query, sql);
	if (err)
		query__delete(query);
	else
		*result = query;
	return err;
}

void query__delete(struct query *query)
{
	if (!query)
		return;
	sqlite3_finalize(query->statement);
	database__close(&query->db);
	free(query);
}

static enum value_type type_of(sqlite3_stmt *statement, int index)
{
	switch (sqlite3_column_type(statement, index)) {
	case SQLITE_INTEGER:
		return VALUE_SIGNED;
	case SQLITE_FLOAT:
		return VALUE_REAL;
	case SQLITE_NULL:
		return sqlite3_stricmp(sqlite3_column_decltype(statement, index), "INTEGER") ?
			       VALUE_TEXT :
			       VALUE_SIGNED;
	default:
		return VALUE_TEXT;
	}
}

/* A column of SQL has no one type, so the first row decides how it is aligned. */
static int answer__init(struct answer *answer, sqlite3_stmt *statement)
{
	const int count = sqlite3_column_count(statement);

	answer->columns = calloc((size_t)count, sizeof(*answer->columns));
	answer->cells = calloc((size_t)count, sizeof(*answer->cells));
	answer->titles = calloc((size_t)count, sizeof(*answer->titles));
	if (!answer->columns || !answer->cells || !answer->titles)
		return -ENOMEM;
	answer->table = (struct table){ "query", answer->columns, (size_t)count };
	for (int i = 0; i < count; i++) {
		const char *name = sqlite3_column_name(statement, i);

		if (!name)
			return -ENOMEM;
		/* A column without an alias is named by its expression, which may span lines. */
		escape__terminal(&answer->titles[i], name);
		answer->columns[i] = (struct column){ name, strbuf__text(&answer->titles[i]),
						      type_of(statement, i), COLUMN_VARIES };
		if (answer->titles[i].err)
			return -ENOMEM;
	}
	return 0;
}

static void answer__clear(struct answer *answer)
{
	for (size_t i = 0; i < answer->table.column_count; i++)
		strbuf__free(&answer->titles[i]);
	free(answer->titles);
	free(answer->cells);
	free(answer->columns);
}

static struct cell read_cell(sqlite3_stmt *statement, int index)
{
	const enum value_type type = type_of(statement, index);
	const bool known = sqlite3_column_type(statement, index) != SQLITE_NULL;
	struct cell cell;

	if (type == VALUE_SIGNED)
		cell = cell__number((uint64_t)sqlite3_column_int64(statement, index));
	else if (type == VALUE_REAL)
		cell = cell__real(sqlite3_column_double(statement, index));
	else
		cell = cell__text((const char *)sqlite3_column_text(statement, index) ?: "");
	cell.known = known;
	cell.type = type;
	return cell;
}

static int give_rows(struct query *query, struct sink *sink)
{
	int code = sqlite3_step(query->statement);
	struct answer answer = { 0 };
	int err;

	if (code != SQLITE_ROW && code != SQLITE_DONE)
		return report_failure(query);
	err = answer__init(&answer, query->statement);
	if (!err)
		err = sink__begin(sink, &answer.table);
	for (; !err && code == SQLITE_ROW; code = err ? code : sqlite3_step(query->statement)) {
		for (size_t i = 0; i < answer.table.column_count; i++)
			answer.cells[i] = read_cell(query->statement, (int)i);
		err = sink__cells(sink, answer.cells, answer.table.column_count);
	}
	if (!err)
		err = code == SQLITE_DONE ? sink__end(sink) : report_failure(query);
	answer__clear(&answer);
	return err;
}

int query__run(struct query *query, struct replay *replay, struct sink *sink)
{
	unsigned int families = 0;
	int err;

	for (enum relation_id id = 0; id < RELATIONS; id++) {
		if (query->reads[id] && relations[id].family & ~families) {
			families |= relations[id].family;
			replay__expect(replay, relations[id].family);
		}
	}
	if (!replay->info->stacks &&
	    (query->reads[REL_SAMPLES] || query->reads[REL_STACKS] || query->reads[REL_FRAMES]))
		log_warning("this capture has no stacks; record with -g");
	if (query->reads[REL_CALLS] && !replay->names->by_kind[NAME_FUNCTION].count)
		log_warning("this capture has no calls; record with --calls BINARY:GLOB");
	err = database__fill(&query->db, replay, query->reads);
	if (err)
		return err;
	return give_rows(query, sink);
}
