#include "helpers/push/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "helpers/push/schema.h"

/* Reading so much takes seconds. The server would not wait much longer for an INSERT's next rows. */
#define BATCH_BYTES (32 * MIB)

/* Of two attempts at one capture, readers see the lower. So that is the one with spans, if any has. */
#define PUSH_WITHOUT_SPANS (UINT64_C(1) << 63)

/* ClickHouse makes one part of up to so many rows, and a reader has all of a part or none. */
#define ROWS_PER_PART 1000000

/* Sealing a capture again, or copying it, changes none of these. */
static char *id_of(const struct capture_info *info)
{
	char *id;

	return asprintf(&id, "%s-%" PRIu64 "-%" PRIu64, info->host ?: "",
			info->wall_ns == INFO_UNKNOWN ? info->start_ns : info->wall_ns,
			info->end_ns - info->start_ns) < 0 ?
		       NULL :
		       id;
}

static void close_capture(struct batched_capture *one)
{
	open_capture__close(&one->capture);
	vec__free(&one->head.labels);
	free(one->own_labels);
	free(one->path);
	free(one->id);
}

/* What seal adds later, or a sound copy has, could not be pushed: the capture would be there already. */
static int open_sealed(struct batched_capture *one, const char *path)
{
	int err;

	one->path = realpath(path, NULL);
	if (!one->path)
		return log_error(-errno, "cannot open %s: %m", path);
	err = open_capture__open(&one->capture, one->path, CHECK_WHOLE);
	if (!err && one->capture.totals->damaged)
		return log_error(-EBADMSG,
				 "%s is not pushed, since it is damaged. Push another copy", path);
	if (!err && (!one->capture.totals->sealed || one->capture.totals->truncated))
		return log_error(
			-EBADMSG,
			"%s is not finished. Once its recording has ended, run: weft seal %s", path,
			path);
	return err;
}

static int compare_labels(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* A file may have waited since an earlier release, so its own labels go before those of the push. */
static int gather_labels(struct batched_capture *one, const label_list_t *more)
{
	label_list_t *labels = &one->head.labels;

	one->own_labels = strdup(one->capture.info->labels ?: "");
	if (!one->own_labels || label_list__split(labels, one->own_labels))
		return -ENOMEM;
	vec__for_each(more, label) {
		const char *own = label_list__find_key(labels, *label);

		if (!own && vec__push(labels, *label))
			return -ENOMEM;
		if (own && strcmp(own, *label) != 0)
			log_warning(
				"%s keeps the label that it was recorded with, and does not get %s",
				one->path, *label);
	}
	vec__sort(labels, compare_labels);
	return 0;
}

int batch__add(struct batch *batch, const char *path)
{
	struct batched_capture one = { 0 };
	const struct capture_info *info;
	uint64_t wall_ns;
	int err = open_sealed(&one, path);

	if (!err && !(one.id = id_of(one.capture.info)))
		err = -ENOMEM;
	if (!err)
		err = gather_labels(&one, batch->labels);
	if (err) {
		close_capture(&one);
		return err;
	}
	info = one.capture.info;
	wall_ns = info->wall_ns == INFO_UNKNOWN ? clock_ns(CLOCK_REALTIME) : info->wall_ns;
	one.head.id = one.id;
	one.head.host = info->host ?: "";
	one.head.time = (uint32_t)MIN(wall_ns / NSEC_PER_SEC, UINT32_MAX);
	batch->bytes += one.capture.totals->bytes;
	batch->captures[batch->count++] = one;
	return 0;
}

bool batch__is_full(const struct batch *batch)
{
	return batch->count == BATCH_CAPTURES || batch->bytes >= BATCH_BYTES;
}

#define for_each_capture(batch, one)                          \
	for (struct batched_capture *one = (batch)->captures; \
	     one < (batch)->captures + (batch)->count; one++)

static void list_texts(struct batch *batch, bool of_hosts)
{
	struct strbuf *out = &batch->database->statement;

	for_each_capture(batch, one) {
		strbuf__puts(out, one == batch->captures ? "" : ", ");
		escape__clickhouse(out, of_hosts ? one->head.host : one->id);
	}
}

/* The row ends in the server's labels: sorted, joined, and in hex. */
static bool has_same_labels(const struct batched_capture *one, struct slice row)
{
	struct strbuf joined = { 0 }, hex = { 0 };
	bool is_same;

	label_list__join(&one->head.labels, &joined);
	strbuf__putc(&hex, '\t');
	for (size_t i = 0; i < joined.size; i++)
		strbuf__printf(&hex, "%02X", (unsigned char)joined.data[i]);
	is_same = slice__ends_with(row, strbuf__text(&hex));
	strbuf__free(&joined);
	strbuf__free(&hex);
	return is_same;
}

/* To get its spans, a capture is pushed anew, and readers then see only that. */
static void take_earlier(const struct batch *batch, struct batched_capture *one, struct slice row)
{
	const bool has_spans = slice__starts_with(row, "\t1");

	if (one->outcome != PUSH_PENDING)
		return;
	if (has_spans || !batch->has_spans) {
		one->outcome = one->was_sent ? PUSH_DONE : PUSH_WAS_THERE;
		if (!has_same_labels(one, row))
			log_warning("%s is there already, with other labels. Those stay",
				    one->path);
	} else if (!has_same_labels(one, row)) {
		log_error(
			-EEXIST,
			"%s is there already, with other labels. To add its spans, give those again",
			one->path);
		one->outcome = PUSH_REFUSED;
	}
}

static void ask_for_earlier(struct batch *batch)
{
	struct strbuf *out = &batch->database->statement;

	strbuf__puts(out, "SELECT indexOf([");
	list_texts(batch, false);
	strbuf__printf(out,
		       "], id) AS place, max(" PUSH_COLUMN " < %" PRIu64 "), "
		       "hex(argMin(arrayStringConcat(arraySort(labels), '\\n'), " PUSH_COLUMN ")) "
		       "FROM weft.captures%s WHERE place > 0 AND host IN (",
		       PUSH_WITHOUT_SPANS, schema__way_in(batch->database));
	list_texts(batch, true);
	strbuf__puts(out, ") GROUP BY place");
}

/* Mostly this saves work. A capture that is sent again all the same still counts once. */
static int skip_those_there(struct batch *batch)
{
	const char *answer;
	int err;

	ask_for_earlier(batch);
	err = database__run(batch->database, &answer);
	for (struct slice rows = slice__of(err ? "" : answer); !slice__is_empty(rows);) {
		struct slice row = slice__take_line(&rows);
		uint64_t place;

		if (slice__take_decimal(&row, &place) && place - 1 < batch->count)
			take_earlier(batch, &batch->captures[place - 1], row);
	}
	return err;
}

static bool has_twin(const struct batch *batch, const struct batched_capture *one)
{
	for (const struct batched_capture *other = batch->captures; other < one; other++) {
		if (other->outcome != PUSH_REFUSED && !strcmp(other->id, one->id))
			return true;
	}
	return false;
}

static int begin_attempt(struct batch *batch, struct batched_capture *one)
{
	uint64_t *push = &one->head.push;

	if (has_twin(batch, one)) {
		one->outcome = PUSH_WAS_THERE;
	} else if (database__has_expired(batch->database, one->head.time)) {
		one->outcome = PUSH_EXPIRED;
	} else if (getrandom(push, sizeof(*push), 0) != sizeof(*push)) {
		return log_error(-errno, "cannot get a random number: %m");
	}
	*push = batch->has_spans ? *push & ~PUSH_WITHOUT_SPANS : *push | PUSH_WITHOUT_SPANS;
	return 0;
}

static const struct log_sink *loud;

PRINTF_LIKE(2, 0)
static void show_only_errors(enum log_level level, const char *format, va_list args)
{
	if (level == LOG_LEVEL_ERROR)
		loud->message(level, format, args);
}

static void show_no_status(enum status_place place UNUSED, const char *format UNUSED,
			   va_list args UNUSED)
{
}

static void end_no_status(void)
{
}

/* What analyses warn of is in the tables too, and would be said once for each. */
static int fill(const struct batched_capture *one, struct row_writer *writer)
{
	static const struct log_sink quiet = { show_only_errors, show_no_status, end_no_status };
	const struct replay_opts opts = { .readable = writer->table->shows_stacks };
	struct replay replay;
	int err;

	writer->head = &one->head;
	loud = log__use(&quiet);
	err = replay__begin(&replay, &one->capture, &opts);
	if (!err) {
		err = writer->table->fill(&replay, &writer->sink);
		replay__end(&replay);
	}
	log__use(loud);
	return err;
}

static int send_table(struct batch *batch, const struct fleet_table *table)
{
	struct server *server = batch->database->server;
	struct row_writer writer;
	char into[64];
	int err;

	snprintf(into, sizeof(into), "%s%s", table->name, schema__way_in(batch->database));
	err = row_writer__init(&writer, server, table, into);
	for_each_capture(batch, one) {
		if (err || one->outcome != PUSH_PENDING)
			continue;
		one->was_sent |= table == &fleet_tables[FLEET_CAPTURES];
		err = fill(one, &writer);
		if (err && err != -ENOMEM && !server__failure(server)->has_failed) {
			log_info("%s is not pushed", one->path);
			one->outcome = PUSH_REFUSED;
			err = 0;
		}
	}
	err = err ?: row_writer__finish(&writer);
	/* A query lists a table's parts first, and the captures a moment later. Let it get that far. */
	if (!err && writer.rows > ROWS_PER_PART)
		sleep(1);
	row_writer__clear(&writer);
	return err;
}

int batch__send(struct batch *batch)
{
	int err = batch->count ? skip_those_there(batch) : 0;

	for_each_capture(batch, one) {
		if (!err && one->outcome == PUSH_PENDING)
			err = begin_attempt(batch, one);
	}
	for (enum fleet_table_id id = 0; !err && id < FLEET_TABLES; id++) {
		if (id != FLEET_THREAD_STATES || batch->has_spans)
			err = send_table(batch, &fleet_tables[id]);
	}
	for_each_capture(batch, one) {
		if (!err && one->outcome == PUSH_PENDING)
			one->outcome = PUSH_DONE;
	}
	return err;
}

void batch__close(struct batch *batch, uint64_t counts[static PUSH_OUTCOMES])
{
	for_each_capture(batch, one) {
		counts[one->outcome]++;
		close_capture(one);
	}
	batch->count = 0;
	batch->bytes = 0;
}
