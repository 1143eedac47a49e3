#include "helpers/push/database.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/slice.h"
#include "helpers/push/schema.h"

#define SECONDS_PER_DAY		UINT64_C(86400)
#define FIRST_WITH_ASYNC_INSERT 22

/* What is on the server. */
struct found {
	uint64_t major_version;
	bool has_keeper, has_settings;
	bool is_single, is_sharded, is_of_other_cluster;
	uint64_t schema_version, retention_days;
};

int database__run(struct database *database, const char **answer)
{
	struct strbuf *statement = &database->statement;
	const int err = statement->err ?:
				server__run(database->server, strbuf__text(statement), answer);

	statement->size = 0;
	return err;
}

void database__begin_change(struct database *database, const char *format, ...)
{
	char words[128];
	va_list args;

	va_start(args, format);
	vsnprintf(words, sizeof(words), format, args);
	va_end(args);
	strbuf__puts(&database->statement, words);
	if (database->runs_on_cluster)
		strbuf__printf(&database->statement, " ON CLUSTER `%s`", database->cluster);
}

/* Of an answer that is one row of numbers. */
static int ask_numbers(struct database *database, uint64_t *numbers, size_t count)
{
	const char *answer;
	struct slice rest;
	const int err = database__run(database, &answer);

	if (err)
		return err;
	rest = slice__of(answer);
	for (size_t i = 0; i < count; i++) {
		struct slice word = slice__take_word(&rest);

		if (!slice__take_decimal(&word, &numbers[i]))
			return log_error(
				-EPROTO,
				"%s does not answer as ClickHouse does. Its HTTP port is 8123, or 8443 with TLS",
				server__url(database->server));
	}
	return 0;
}

static int look_around(struct database *database, struct found *found)
{
	uint64_t numbers[6];
	int err;

	strbuf__printf(
		&database->statement,
		"SELECT version(), countIf(database = 'system'), countIf(name = 'settings'), "
		"countIf(name = 'captures' AND engine = 'View'), countIf(name = 'captures_shard'), "
		"countIf(name = 'captures_in' AND position(engine_full, '(\\'%s\\',') = 0) "
		"FROM system.tables WHERE database IN ('system', 'weft') AND "
		"(database = 'system') = (name = 'zookeeper')",
		database->cluster ?: "");
	err = ask_numbers(database, numbers, ARRAY_SIZE(numbers));
	if (err)
		return err;
	*found = (struct found){ numbers[0], numbers[1], numbers[2],
				 numbers[3], numbers[4], numbers[5] };
	if (!found->has_settings)
		return 0;
	strbuf__puts(
		&database->statement,
		"SELECT maxIf(value, name = 'version'), argMaxIf(value, serial, name = 'retention_days') FROM weft.settings");
	err = ask_numbers(database, numbers, 2);
	found->schema_version = numbers[0];
	found->retention_days = numbers[1];
	return err;
}

static int check_layout(const struct database *database, const struct found *found)
{
	const char *url = server__url(database->server);

	if (database->cluster && found->is_single)
		return log_error(
			-EEXIST,
			"%s has weft's tables for one server. Leave --cluster out, or drop the database weft and push again",
			url);
	if (!database->cluster && found->is_sharded)
		return log_error(-EEXIST,
				 "%s has weft's tables for a cluster. Name it with --cluster", url);
	if (found->is_of_other_cluster)
		return log_error(-EEXIST, "%s has weft's tables for another cluster than '%s'", url,
				 database->cluster);
	return 0;
}

/* Replicas would need replicated tables, on which a row may be seen before those that it vouches for. */
static int check_cluster(struct database *database)
{
	uint64_t numbers[2];
	int err;

	strbuf__printf(&database->statement,
		       "SELECT count(), max(replica_num) FROM system.clusters WHERE cluster = '%s'",
		       database->cluster);
	err = ask_numbers(database, numbers, ARRAY_SIZE(numbers));
	if (!err && !numbers[0])
		return log_error(-ENOENT, "%s has no cluster '%s' among its remote_servers",
				 server__url(database->server), database->cluster);
	if (!err && numbers[1] > 1)
		return log_error(
			-ENOTSUP,
			"the cluster '%s' has replicas, and weft's tables are not replicated. Name one with a server for each shard",
			database->cluster);
	return err;
}

static int store(struct database *database, const char *name, uint64_t value)
{
	strbuf__printf(&database->statement,
		       "INSERT INTO weft.settings SELECT '%s', %" PRIu64
		       ", max(serial) + 1 FROM weft.settings",
		       name, value);
	return database__run(database, NULL);
}

/* An insert must not be answered before its rows are in their table. */
static int choose_settings(const struct database *database, const struct found *found)
{
	int err = 0;

	if (found->major_version >= FIRST_WITH_ASYNC_INSERT)
		err = server__set(database->server, "async_insert=0");
	if (!err && database->cluster)
		err = server__set(database->server, "insert_distributed_sync=1");
	return err;
}

int database__prepare(struct database *database)
{
	struct found found;
	int err = look_around(database, &found);

	database->is_changing = false;
	err = err ?: check_layout(database, &found) ?: choose_settings(database, &found);
	if (err)
		return err;
	database->runs_on_cluster = database->cluster && found.has_keeper;
	/* A later version has only more columns, so an earlier weft goes on pushing. */
	if (found.schema_version < SCHEMA_VERSION) {
		err = database->cluster ? check_cluster(database) : 0;
		database->is_changing = !err;
		err = err				 ?:
			      schema__bring_up(database) ?:
							   store(database, "version", SCHEMA_VERSION);
		database->is_changing = err;
	}
	if (database->retention_days == RETENTION_UNCHANGED)
		database->retention_days = found.retention_days;
	if (!err && database->retention_days != found.retention_days)
		err = store(database, "retention_days", database->retention_days);
	return err;
}

static uint64_t oldest_time(const struct database *database)
{
	const uint64_t now = clock_ns(CLOCK_REALTIME) / NSEC_PER_SEC;

	return database->retention_days ?
		       now - MIN(now, database->retention_days * SECONDS_PER_DAY) :
		       0;
}

bool database__has_expired(const struct database *database, uint64_t time)
{
	return time < oldest_time(database);
}

static int drop_partitions(struct database *database, struct slice list)
{
	int err = 0;

	while (!err && !slice__is_empty(list)) {
		struct slice line = slice__take_line(&list);
		const struct slice name = slice__take_word(&line);
		uint64_t day;

		line = slice__trim(line);
		if (!schema__stores_rows(name) || !slice__take_decimal(&line, &day))
			continue;
		database__begin_change(database, "ALTER TABLE weft.%.*s", (int)slice__size(name),
				       name.start);
		strbuf__printf(&database->statement, " DROP PARTITION %" PRIu64, day);
		err = database__run(database, NULL);
	}
	return err;
}

/*
 * By the server's clock, and a day late, so that no push is under way for that day. The captures go
 * first, which hides the rest at once.
 */
int database__drop_expired(struct database *database)
{
	const char *answer;
	char *list;
	int err;

	if (!database->retention_days)
		return 0;
	strbuf__puts(&database->statement, "SELECT DISTINCT table, partition_id FROM ");
	if (database->runs_on_cluster)
		strbuf__printf(&database->statement, "cluster('%s', system, parts)",
			       database->cluster);
	else
		strbuf__puts(&database->statement, "system.parts");
	strbuf__printf(
		&database->statement,
		" WHERE database = 'weft' AND active AND toUInt32OrZero(partition_id) < toYYYYMMDD(toDateTime(greatest(toInt64(now()) - %" PRIu64
		", 0)), 'UTC') ORDER BY table != 'captures_rows'",
		(database->retention_days + 1) * SECONDS_PER_DAY);
	err = database__run(database, &answer);
	list = err ? NULL : strdup(answer);
	err = err ?: list ? drop_partitions(database, slice__of(list)) : -ENOMEM;
	free(list);
	return err;
}

void database__clear(struct database *database)
{
	strbuf__free(&database->statement);
}
