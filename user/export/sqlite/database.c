#include "export/sqlite/database.h"

#include <errno.h>

#include "base/escape.h"
#include "export/export.h"
#include "export/sqlite/descriptor_vfs.h"
#include "text/tables/format.h"

/*
 * A database that fails is thrown away whole, so it needs no journal. The cache, in KiB, also
 * bounds the memory of a sort.
 */
static const char settings[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
			       "PRAGMA cache_size = -32768; PRAGMA temp_store = FILE;"
			       "PRAGMA user_version = 1";

/* The sink of one table. */
struct inserter {
	struct sink sink;
	struct database *db;
	const struct table *table;
	sqlite3_stmt *insert;
	struct strbuf text;
};

int database__report(const struct database *db)
{
	const int code = sqlite3_errcode(db->handle);
	const char *path = sqlite3_db_filename(db->handle, "main");

	if (code == SQLITE_NOMEM)
		return -ENOMEM;
	return log_error(code == SQLITE_FULL ? -ENOSPC : -EIO,
			 "cannot write %s: %s. Make room %sin $TMPDIR (or else /var/tmp), or take "
			 "less with --from and --to",
			 db->name, sqlite3_errmsg(db->handle), path && *path ? "there and " : "");
}

static int execute(struct database *db, const char *sql)
{
	return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) ? database__report(db) : 0;
}

static bool is_integer(enum value_type type)
{
	return type != VALUE_TEXT && type != VALUE_ADDRESS && type != VALUE_LIST &&
	       type != VALUE_RECORD;
}

static void write_table(struct strbuf *out, const struct relation *relation)
{
	const struct table *table = relation->table;

	strbuf__printf(out, "CREATE TABLE %s ( -- %s\n", table->name, relation->summary);
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		strbuf__printf(out, "  %s %s%s%s\n", column->key,
			       is_integer(column->type) ? "INTEGER" : "TEXT",
			       i + 1 < table->column_count ? "," : "",
			       column->type == VALUE_LIST ? " -- a JSON array" :
			       column->type == VALUE_BOOL ? " -- 0 or 1" :
							    "");
	}
	strbuf__puts(out, ");\n");
}

/* An index is named after its first key. */
static void write_indexes(struct strbuf *out, const struct relation *relation)
{
	const char *name = relation->table->name;

	for (size_t i = 0; i < RELATION_INDEXES_MAX && relation->indexes[i]; i++) {
		const char *keys = relation->indexes[i];

		strbuf__printf(out, "CREATE INDEX %s_by_%.*s ON %s (%s);\n", name,
			       (int)strcspn(keys, ","), keys, name, keys);
	}
}

static void write_drop(struct strbuf *out, const struct relation *relation)
{
	strbuf__printf(out, "DROP TABLE %s", relation->table->name);
}

static int execute_for(struct database *db, enum relation_id id,
		       void (*write)(struct strbuf *out, const struct relation *relation))
{
	struct strbuf sql = { 0 };
	int err;

	write(&sql, &relations[id]);
	err = sql.err;
	if (!err)
		err = execute(db, strbuf__text(&sql));
	strbuf__free(&sql);
	return err;
}

int database__create_table(struct database *db, enum relation_id id)
{
	return execute_for(db, id, write_table);
}

int database__drop_table(struct database *db, enum relation_id id)
{
	return execute_for(db, id, write_drop);
}

void database__describe(struct strbuf *out)
{
	for (enum relation_id id = 0; id < RELATIONS; id++) {
		strbuf__puts(out, id ? "\n" : "");
		write_table(out, &relations[id]);
		write_indexes(out, &relations[id]);
	}
}

int database__create(struct database *db, int fd, const char *name)
{
	const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
	int err = 0;

	*db = (struct database){ .name = name };
	if (fd < 0 ? sqlite3_open_v2("", &db->handle, flags, NULL) :
		     descriptor_vfs__open(fd, &db->handle, flags))
		err = database__report(db);
	if (!err)
		err = execute(db, settings);
	for (enum relation_id id = 0; !err && id < RELATIONS; id++)
		err = database__create_table(db, id);
	return err;
}

void database__close(struct database *db)
{
	sqlite3_close(db->handle);
	db->handle = NULL;
}

static int inserter_begin(struct sink *sink, const struct table *table)
{
	struct inserter *inserter = (struct inserter *)sink;
	struct strbuf *sql = &inserter->text;

	inserter->table = table;
	strbuf__printf(sql, "INSERT INTO %s VALUES (", table->name);
	for (size_t i = 0; i < table->column_count; i++)
		strbuf__puts(sql, i + 1 < table->column_count ? "?," : "?)");
	if (sql->err)
		return sql->err;
	if (sqlite3_prepare_v2(inserter->db->handle, strbuf__text(sql), -1, &inserter->insert,
			       NULL))
		return database__report(inserter->db);
	return 0;
}

/* Returns SQLite's code. */
static int bind_cell(struct inserter *inserter, size_t index, const struct cell *cell)
{
	const struct column *column = &inserter->table->columns[index];
	struct strbuf *text = &inserter->text;
	const int place = (int)index + 1;

	if (!cell->known)
		return sqlite3_bind_null(inserter->insert, place);
	if (is_integer(column->type))
		return sqlite3_bind_int64(inserter->insert, place, (int64_t)cell->number);
	text->size = 0;
	if (column->type == VALUE_TEXT)
		escape__utf8(text, cell->text);
	else if (column->type == VALUE_ADDRESS)
		strbuf__hex(text, cell->number);
	else
		cell__add_json(text, &(struct print_clock){ 0 }, column, cell);
	return sqlite3_bind_text(inserter->insert, place, strbuf__text(text), -1, SQLITE_TRANSIENT);
}

static int inserter_row(struct sink *sink, const struct cell *cells)
{
	struct inserter *inserter = (struct inserter *)sink;

	for (size_t i = 0; i < inserter->table->column_count; i++) {
		if (bind_cell(inserter, i, &cells[i]))
			return database__report(inserter->db);
	}
	if (sqlite3_step(inserter->insert) != SQLITE_DONE || sqlite3_reset(inserter->insert))
		return database__report(inserter->db);
	return inserter->text.err;
}

static int inserter_end(struct sink *sink UNUSED)
{
	return 0;
}

static void inserter_destroy(struct sink *sink)
{
	struct inserter *inserter = (struct inserter *)sink;

	sqlite3_finalize(inserter->insert);
	strbuf__free(&inserter->text);
}

int database__fill(struct database *db, struct replay *replay, const bool wanted[RELATIONS])
{
	struct inserter inserters[RELATIONS];
	struct sink *sinks[RELATIONS];
	int err;

	for (enum relation_id id = 0; id < RELATIONS; id++) {
		inserters[id] = (struct inserter){
			{ inserter_begin, inserter_row, inserter_end, inserter_destroy }, db
		};
		sinks[id] = wanted[id] ? &inserters[id].sink : NULL;
	}
	err = execute(db, "BEGIN");
	if (!err)
		err = relations__fill(replay, sinks);
	for (enum relation_id id = 0; id < RELATIONS; id++)
		sink__delete(sinks[id]);
	/* Sorting once is faster than keeping an index in order row by row. */
	for (enum relation_id id = 0; !err && id < RELATIONS; id++)
		err = execute_for(db, id, write_indexes);
	/* Without statistics the planner cannot tell a table of ten rows from one of millions. */
	if (err)
		return err;
	return execute(db, "PRAGMA analysis_limit = 1000; ANALYZE; COMMIT");
}

int export_sqlite(const struct export_job *job)
{
	bool wanted[RELATIONS];
	struct database db;
	int err;

	for (enum relation_id id = 0; id < RELATIONS; id++)
		wanted[id] = true;
	err = database__create(&db, fileno(job->file), job->name);
	if (!err)
		err = database__fill(&db, job->replay, wanted);
	database__close(&db);
	return err;
}
