/* What is this capture, and is it whole? */
#include <errno.h>
#include <string.h>

#include "analysis/reports/reports.h"
#include "base/log.h"
#include "query/labels.h"

#define FAMILIES_MAX 16

struct cell_list {
	VEC(struct cell) cells;
};

static const struct column columns[] = {
	{ "target", "target", VALUE_TEXT },
	{ "whole_machine", "whole machine", VALUE_BOOL },
	{ "families", "families", VALUE_LIST, .item = &text_item },
	{ "stacks", "stacks", VALUE_BOOL },
	{ "sample_hz", "samples a second", VALUE_COUNT },
	{ "min_wait_ns", "least wait with a stack", VALUE_DURATION },
	{ "probe_ns", "cost of a traced call", VALUE_DURATION, COLUMN_SPARSE },
	{ "missing", "missing features", VALUE_LIST, .item = &text_item },
	{ "date", "date", VALUE_TEXT },
	{ "start_ns", "start (monotonic ns)", VALUE_NUMBER },
	{ "duration_ns", "duration", VALUE_DURATION },
	{ "events", "events", VALUE_COUNT },
	{ "lost", "lost", VALUE_COUNT },
	{ "attempted", "attempted", VALUE_COUNT },
	{ "unseen_switches", "unseen switches", VALUE_COUNT },
	{ "flight_ns", "flight window", VALUE_DURATION, COLUMN_SPARSE },
	{ "flight_shortened", "shortened by memory", VALUE_BOOL, COLUMN_SPARSE },
	{ "late", "late", VALUE_COUNT },
	{ "recorder_cpu_ns", "recorder's CPU time", VALUE_DURATION },
	{ "bytes", "size", VALUE_SIZE },
	{ "checkpoints", "checkpoints", VALUE_COUNT },
	{ "checkpoint_bytes", NULL, VALUE_SIZE },
	{ "sealed", "sealed", VALUE_BOOL },
	{ "truncated", "truncated", VALUE_BOOL },
	{ "host", "host", VALUE_TEXT },
	{ "kernel", "kernel", VALUE_TEXT },
	{ "cpus", "CPUs", VALUE_COUNT },
	{ "version", "weft version", VALUE_TEXT },
	{ "format", "format version", VALUE_NUMBER },
	{ "steal_ns", "steal time", VALUE_DURATION, COLUMN_SPARSE },
	{ "affinity", "target's CPUs", VALUE_TEXT, COLUMN_SPARSE },
	{ "quota_ns", "its CPU quota a second", VALUE_DURATION, COLUMN_SPARSE },
	{ "idle_ns", "idle time of its CPUs", VALUE_DURATION, COLUMN_SPARSE },
	{ "light", "light", VALUE_BOOL, COLUMN_SPARSE },
	{ "imported", "imported from", VALUE_TEXT, COLUMN_SPARSE },
	{ "labels", "labels", VALUE_LIST, COLUMN_SPARSE, .item = &text_item },
};
const struct table info_table = { TABLE("info", columns), .layout = LAYOUT_CARD };

static struct cell list_families(uint64_t families, struct cell items[FAMILIES_MAX])
{
	size_t count = 0;

	for (unsigned int bit = 0; bit < FAMILIES_MAX; bit++) {
		const char *name = family__name(1U << bit);

		if (name && families >> bit & 1)
			items[count++] = cell__text(name);
	}
	return cell__list(items, count);
}

/* The cells point into the text, which this cuts up. */
static int split(char *text, const char *between, struct cell_list *list)
{
	for (const char *word; (word = strsep(&text, between));) {
		if (*word && vec__push(&list->cells, cell__text(word + strspn(word, " "))))
			return -ENOMEM;
	}
	return 0;
}

static struct cell date_cell(uint64_t wall_ns, struct short_text *date)
{
	const time_t seconds = (time_t)(wall_ns / NSEC_PER_SEC);
	struct tm utc;

	if (!wall_ns || wall_ns == INFO_UNKNOWN || !gmtime_r(&seconds, &utc) ||
	    !strftime(date->text, sizeof(date->text), "%FT%TZ", &utc))
		return CELL_NULL;
	return cell__text(date->text);
}

/* Only a recorder that has finished has counted all that it lost. A pause of perf's loses nothing. */
static struct cell lost_cell(const struct capture_info *info, const struct capture_totals *totals)
{
	const bool is_in_doubt = (totals->has_loss &&
				  !capture_info__import_lacks(info, MISSING_PAUSES)) ||
				 capture_info__import_lacks(info, MISSING_LOSSES);

	return cell__if(totals->lost || !is_in_doubt || info->attempted != INFO_UNKNOWN,
			totals->lost);
}

static int emit(const struct replay *replay, const struct cell_list *missing,
		const struct cell_list *labels, struct sink *sink)
{
	const struct capture_totals *totals = replay->totals;
	const struct capture_info *info = replay->info;
	struct cell families[FAMILIES_MAX];
	struct short_text date;
	const struct cell cells[] = {
		cell__text(info->target),
		cell__number(info->whole_machine),
		list_families(info->families, families),
		cell__number(info->stacks),
		cell__number(info->sample_ns ?
				     (NSEC_PER_SEC + info->sample_ns / 2) / info->sample_ns :
				     0),
		cell__if(info->stacks, info->min_wait_ns),
		cell__unless(info->probe_ns, 0),
		cell__list(missing->cells.items, missing->cells.count),
		date_cell(info->wall_ns, &date),
		cell__number(info->start_ns),
		cell__number(info->end_ns - info->start_ns),
		cell__number(totals->events),
		lost_cell(info, totals),
		cell__unless(info->attempted, INFO_UNKNOWN),
		cell__unless(info->unseen_switches, INFO_UNKNOWN),
		cell__unless(info->flight_ns, 0),
		cell__if(info->flight_ns, info->flight_shortened != 0),
		cell__number(totals->late),
		cell__unless(info->recorder_cpu_ns, INFO_UNKNOWN),
		cell__number(totals->bytes),
		cell__number(totals->checkpoints),
		cell__number(totals->checkpoint_bytes),
		cell__number(totals->sealed),
		cell__number(totals->truncated),
		cell__text(info->host),
		cell__text(info->kernel),
		cell__number(info->cpus),
		cell__text(info->version),
		cell__number(totals->version),
		cell__unless(info->steal_ns, 0),
		cell__text(info->affinity),
		cell__unless(info->quota_ns, 0),
		cell__if(info->affinity && info->idle_ns != INFO_UNKNOWN, info->idle_ns),
		cell__unless(capture_info__is_light(info), false),
		cell__text(info->imported),
		cell__list(labels->cells.items, labels->cells.count),
	};

	return sink__table(sink, &info_table, cells, 1);
}

int tabulate_info(const struct replay *replay, struct sink *sink)
{
	char *features = strdup(replay->info->missing ?: "");
	char *label_lines = strdup(replay->info->labels ?: "");
	struct cell_list missing = { 0 }, labels = { 0 };
	int err = features && label_lines ? split(features, ",", &missing) : -ENOMEM;

	if (!err)
		err = split(label_lines, "\n", &labels);
	if (!err)
		err = emit(replay, &missing, &labels, sink);
	vec__free(&labels.cells);
	vec__free(&missing.cells);
	free(label_lines);
	free(features);
	return err;
}

int analyze_info(struct replay *replay, struct sink *sink)
{
	replay__drop_filter(replay);
	if (replay->totals->lost)
		log_warning("lost %s in this capture; 'weft report' shows what that cost",
			    format_counted(replay->totals->lost, "event").text);
	return tabulate_info(replay, sink);
}
