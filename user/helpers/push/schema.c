#include "helpers/push/schema.h"

#include <errno.h>
#include <stdio.h>

struct upgrade {
	struct database *database;
	char *columns; /* that the server has: "TABLE\tNAME", each between newlines */
	char object[64];
	bool adds_columns; /* to the object, which else is dropped if it lacks one */
	bool is_outdated;
	int err;
};

bool schema__stores_rows(struct slice name)
{
	for (size_t i = 0; i < FLEET_TABLES; i++) {
		struct slice rest = name;

		if (slice__take(&rest, fleet_tables[i].name) && slice__equals(rest, "_rows"))
			return true;
	}
	return false;
}

static bool has_column(const struct upgrade *upgrade, const char *name)
{
	char line[sizeof(upgrade->object) + 64];

	snprintf(line, sizeof(line), "\n%s\t%s\n", upgrade->object, name);
	return strstr(upgrade->columns, line);
}

static void check_column(void *ctx, const char *name, const char *type)
{
	struct upgrade *upgrade = ctx;

	if (upgrade->err || has_column(upgrade, name) || !strcmp(name, PUSH_COLUMN))
		return;
	upgrade->is_outdated = true;
	if (!upgrade->adds_columns)
		return;
	database__begin_change(upgrade->database, "ALTER TABLE weft.%s", upgrade->object);
	strbuf__printf(&upgrade->database->statement, " ADD COLUMN `%s` %s", name, type);
	upgrade->err = database__run(upgrade->database, NULL);
}

/* Sees to it that the object has all columns or is gone, and begins the statement that makes it. */
static int begin_object(struct upgrade *upgrade, const struct fleet_table *table, const char *kind,
			const char *suffix)
{
	snprintf(upgrade->object, sizeof(upgrade->object), "%s%s", table->name, suffix);
	upgrade->adds_columns = schema__stores_rows(slice__of(upgrade->object));
	upgrade->is_outdated = false;
	if (has_column(upgrade, table->key))
		fleet_table__visit(table, check_column, upgrade);
	if (upgrade->is_outdated && !upgrade->adds_columns) {
		database__begin_change(upgrade->database, "DROP TABLE IF EXISTS weft.%s",
				       upgrade->object);
		upgrade->err = database__run(upgrade->database, NULL);
	}
	if (!upgrade->err)
		database__begin_change(upgrade->database, "CREATE %s IF NOT EXISTS weft.%s", kind,
				       upgrade->object);
	return upgrade->err;
}

static int make_table(struct upgrade *upgrade, const struct fleet_table *table, const char *suffix,
		      unsigned int how, const char *engine)
{
	struct strbuf *out = &upgrade->database->statement;
	const int err = begin_object(upgrade, table, "TABLE", suffix);

	if (err)
		return err;
	strbuf__puts(out, " (");
	fleet_table__list(table, LIST_TYPES | how, out);
	strbuf__printf(out, ") ENGINE = %s", engine);
	return database__run(upgrade->database, NULL);
}

static int make_view(struct upgrade *upgrade, const struct fleet_table *table, const char *suffix)
{
	struct strbuf *out = &upgrade->database->statement;
	const int err = begin_object(upgrade, table, "VIEW", suffix);

	if (err)
		return err;
	strbuf__puts(out, " AS SELECT ");
	fleet_table__list(table, LIST_FOR_READERS, out);
	strbuf__printf(out,
		       " FROM weft.%s_rows WHERE " PUSH_COLUMN " IN (SELECT min(" PUSH_COLUMN
		       ") FROM weft.captures_rows GROUP BY id)",
		       table->name);
	return database__run(upgrade->database, NULL);
}

/* A host's captures resemble each other, and so compress well side by side. */
static int make_objects(struct upgrade *upgrade, const struct fleet_table *table)
{
	const char *cluster = upgrade->database->cluster;
	char *in = NULL, *out = NULL;
	int err = make_table(upgrade, table, "_rows", 0,
			     "MergeTree() PARTITION BY toYYYYMMDD(time) ORDER BY (host, time)");

	err = err ?: make_view(upgrade, table, cluster ? "_shard" : "");
	if (err || !cluster)
		return err;
	if (asprintf(&in, "Distributed('%s', weft, %s_rows, cityHash64(%s))", cluster, table->name,
		     table->key) < 0)
		return -ENOMEM;
	err = make_table(upgrade, table, "_in", 0, in);
	free(in);
	if (err || asprintf(&out, "Distributed('%s', weft, %s_shard)", cluster, table->name) < 0)
		return err ?: -ENOMEM;
	err = make_table(upgrade, table, "", LIST_FOR_READERS, out);
	free(out);
	return err;
}

/* The captures come first, since every view reads them. */
int schema__bring_up(struct database *database)
{
	struct upgrade upgrade = { database };
	const char *answer;
	int err;

	database__begin_change(database, "CREATE DATABASE IF NOT EXISTS weft");
	err = database__run(database, NULL);
	if (err)
		return err;
	strbuf__puts(&database->statement,
		     "SELECT table, name FROM system.columns WHERE database = 'weft'");
	err = database__run(database, &answer);
	if (err || asprintf(&upgrade.columns, "\n%s", answer) < 0)
		return err ?: -ENOMEM;
	for (size_t i = FLEET_TABLES; !err && i--;)
		err = make_objects(&upgrade, &fleet_tables[i]);
	free(upgrade.columns);
	if (err)
		return err;
	database__begin_change(database, "CREATE TABLE IF NOT EXISTS weft.settings");
	strbuf__puts(
		&database->statement,
		" (name String, value UInt64, serial UInt64) ENGINE = MergeTree() ORDER BY name");
	return database__run(database, NULL);
}
