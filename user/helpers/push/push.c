#include "helpers/push/push.h"

#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "helpers/push/batch.h"

#define FIRST_PAUSE_US 1000000U
#define DOUBLINGS_MAX  5

/* Another push may be making the same table, or replacing a view. */
static bool is_race(const struct database *database, unsigned int code)
{
	return database->is_changing &&
	       (code == CODE_DUPLICATE_COLUMN || code == CODE_ILLEGAL_COLUMN ||
		code == CODE_TABLE_ALREADY_EXISTS || code == CODE_DATABASE_ALREADY_EXISTS ||
		code == CODE_UNKNOWN_TABLE || code == CODE_UNKNOWN_DATABASE);
}

/* By chance between half and all, so that a fleet does not come back as one. */
static void pause_before(uint64_t retry)
{
	const unsigned int most_us = FIRST_PAUSE_US << MIN(retry, DOUBLINGS_MAX);

	usleep(most_us / 2 + (unsigned int)(clock_ns(CLOCK_MONOTONIC) % (most_us / 2)));
}

static int with_retries(struct database *database, const struct push_opts *opts,
			int (*step)(void *ctx), void *ctx)
{
	const struct server_failure *failure = server__failure(database->server);

	for (uint64_t retry = 0;; retry++) {
		const int err = step(ctx);

		if (!err || !failure->has_failed)
			return err;
		if (retry == opts->retries ||
		    !(failure->may_pass || is_race(database, failure->code)))
			break;
		log_info("%s: %s. Trying again", server__url(database->server), failure->text);
		pause_before(retry);
	}
	log_error(-EIO, "%s: %s", server__url(database->server), failure->text);
	if (database->cluster && !database->runs_on_cluster &&
	    (failure->code == CODE_UNKNOWN_TABLE || failure->code == CODE_UNKNOWN_DATABASE ||
	     strstr(failure->text, "no table")))
		log_info(
			"without Keeper, each shard needs its own: weft push --init --cluster %s URL",
			database->cluster);
	return -EIO;
}

static int prepare(void *database)
{
	return database__prepare(database);
}

static int send_batch(void *batch)
{
	return batch__send(batch);
}

static void sum_up(const struct server *server, const uint64_t counts[static PUSH_OUTCOMES],
		   size_t files)
{
	const uint64_t left = files - counts[PUSH_DONE] - counts[PUSH_WAS_THERE] -
			      counts[PUSH_EXPIRED];
	struct strbuf more = { 0 };

	if (counts[PUSH_WAS_THERE])
		strbuf__printf(&more, "; %s there already",
			       format_count(counts[PUSH_WAS_THERE]).text);
	if (counts[PUSH_EXPIRED])
		strbuf__printf(&more, "; %s older than its retention",
			       format_count(counts[PUSH_EXPIRED]).text);
	if (left)
		strbuf__printf(&more, "; %s not pushed", format_count(left).text);
	log_info("pushed %s to %s%s", format_counted(counts[PUSH_DONE], "capture").text,
		 server__url(server), strbuf__text(&more));
	strbuf__free(&more);
}

static int push_files(struct database *database, const struct push_opts *opts)
{
	struct batch batch = { database, &opts->labels, opts->has_spans };
	uint64_t counts[PUSH_OUTCOMES] = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < opts->path_count; i++) {
		counts[PUSH_REFUSED] += batch__add(&batch, opts->paths[i]) != 0;
		if (!batch__is_full(&batch) && i + 1 < opts->path_count)
			continue;
		err = with_retries(database, opts, send_batch, &batch);
		batch__close(&batch, counts);
		log_status(STATUS_IN_LINE, "pushing: %zu of %zu files", i + 1, opts->path_count);
	}
	log_status_end();
	sum_up(database->server, counts, opts->path_count);
	return err ?: counts[PUSH_REFUSED] ? -EBADMSG : 0;
}

int push(struct server *server, const struct push_opts *opts)
{
	struct database database = { server, opts->cluster, opts->retention_days };
	int err = with_retries(&database, opts, prepare, &database);

	/* A user who may only insert leaves that to another. */
	if (!err && database__drop_expired(&database)) {
		log_warning("cannot drop what has expired: %s", server__failure(server)->text);
		err = opts->path_count ? 0 : -EIO;
	}
	if (!err && opts->path_count)
		err = push_files(&database, opts);
	else if (!err)
		log_info("%s has weft's tables", server__url(server));
	database__clear(&database);
	return err;
}
