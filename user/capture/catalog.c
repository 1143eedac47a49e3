#include "capture/catalog.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"
#include "capture/metadata.h"

struct scan {
	struct catalog *catalog;
	struct chunk_file *file;
	/* What the chunks so far add up to, as the next header should say too. */
	uint32_t sequence;
	uint64_t preceding;
	uint64_t watermark;

	uint64_t seen_until; /* the latest time that any chunk speaks of */
	uint64_t damaged_places;
	uint64_t first_damage;
	uint64_t damaged_events;
};

static void note_damage(struct scan *scan, uint64_t offset)
{
	if (!scan->damaged_places++)
		scan->first_damage = offset;
}

/* Events of any class may be missing. Their count goes to one, so that counts still add up. */
static int add_loss(struct scan *scan, uint64_t from, uint64_t to, uint64_t count)
{
	scan->damaged_events += count;
	scan->catalog->totals.lost += count;
	for (int class = 0; class < LOSS_CLASSES; class ++) {
		struct event event = { .time = from, .cpu = CPU_NONE, .type = EV_LOSS };

		event.loss.span_ns = MAX(from, to) - from;
		event.loss.count = class == LOSS_MODE ? count : 0;
		event.loss.class = (uint8_t) class;
		if (vec__push(&scan->catalog->losses, event))
			return -ENOMEM;
	}
	return 0;
}

/* Accounts for any chunks of events that have gone missing before this one, then for this one. */
static int follow_header(struct scan *scan, const struct chunk_header *header)
{
	int err = 0;

	if (header->sequence != scan->sequence)
		err = add_loss(scan, scan->watermark, header->latest,
			       header->preceding - MIN(header->preceding, scan->preceding));
	scan->sequence = header->sequence + (header->kind == CHUNK_EVENTS);
	scan->preceding = header->preceding + header->events + header->lost;
	scan->watermark = MAX(scan->watermark, header->watermark);
	scan->seen_until = MAX(scan->seen_until, MAX(header->latest, header->max_time));
	if (header->watermark != UINT64_MAX)
		scan->seen_until = MAX(scan->seen_until, header->watermark);
	return err;
}

static int take_metadata(struct scan *scan, uint64_t offset, const struct chunk_header *header)
{
	char *payload;
	int err = chunk_file__expand(scan->file, header, &payload);

	if (!err && header->kind == CHUNK_INFO)
		err = capture_info__decode(&scan->catalog->info, payload, header->size);
	else if (!err)
		err = names__decode(&scan->catalog->names, payload, header->size);
	free(payload);
	return chunk_file__blame(scan->file, offset, err);
}

static int take_chunk(struct scan *scan, uint64_t offset, const struct chunk_header *header)
{
	struct catalog *catalog = scan->catalog;
	const int intact = chunk_file__read(scan->file, offset, header);

	if (intact < 0)
		return intact;
	if (!intact) {
		note_damage(scan, offset);
		if (header->kind != CHUNK_EVENTS)
			return 0;
		return add_loss(scan, header->min_time, header->max_time,
				header->events + header->lost);
	}
	catalog->totals.late += header->late;
	switch (header->kind) {
	case CHUNK_INFO:
	case CHUNK_NAMES:
		return take_metadata(scan, offset, header);
	case CHUNK_EVENTS:
		catalog->totals.events += header->events;
		catalog->totals.lost += header->lost;
		return vec__push(&catalog->streams[header->stream].places,
				 (struct chunk_place){ offset, header->min_time });
	case CHUNK_END:
		catalog->totals.truncated = false;
		return 0;
	default:
		return 0;
	}
}

static int scan_chunks(struct scan *scan)
{
	uint64_t expected = sizeof(struct file_header);

	while (scan->catalog->totals.truncated) {
		struct chunk_header header;
		uint64_t offset = expected;
		int err = chunk_file__find(scan->file, &offset, &header);

		if (err <= 0)
			return err;
		if (offset != expected || header.sequence != scan->sequence)
			note_damage(scan, expected);
		expected = offset + sizeof(header) + header.packed_size;
		if (expected > scan->file->size)
			return 0;
		err = follow_header(scan, &header) ?: take_chunk(scan, offset, &header);
		if (err)
			return err;
	}
	return 0;
}

static void spread_min_times(struct chunk_list *list)
{
	struct chunk_place *places = list->places.items;

	for (size_t i = list->places.count; i > 1; i--)
		places[i - 2].min_time = MIN(places[i - 2].min_time, places[i - 1].min_time);
}

/*
 * The streams of a file that was cut short end at different times. Every event is kept, and the
 * time beyond the last watermark is loss, since any stream may have had more to say about it.
 */
static int settle_end(struct scan *scan)
{
	struct capture_info *info = &scan->catalog->info;
	const uint64_t trusted = MAX(scan->watermark, info->start_ns);
	const char *path = scan->file->path;

	if (info->end_ns == INFO_UNKNOWN)
		info->end_ns = MIN(scan->seen_until, INFO_UNKNOWN - 1);
	info->end_ns = MAX(info->end_ns, info->start_ns);
	if (!scan->catalog->totals.truncated)
		return 0;
	if (trusted >= info->end_ns) {
		log_warning("%s is cut short, and is read up to its last whole chunk", path);
		return 0;
	}
	log_warning(
		"%s is cut short, and is read up to its last whole chunk; its last %s may lack events, and count as loss",
		path, format_duration(info->end_ns - trusted).text);
	return add_loss(scan, trusted, info->end_ns, 0);
}

int catalog__build(struct catalog *catalog, struct chunk_file *file)
{
	struct scan scan = { .catalog = catalog, .file = file };
	int err;

	capture_info__init(&catalog->info);
	catalog->totals = (struct capture_totals){
		.bytes = file->size,
		.version = file->header.version,
		.sealed = file->header.flags & FILE_SEALED,
		.truncated = true,
	};
	catalog->streams = calloc(file->header.streams, sizeof(*catalog->streams));
	if (!catalog->streams)
		return -ENOMEM;
	catalog->stream_count = file->header.streams;

	err = scan_chunks(&scan);
	if (err)
		return err;
	if (catalog->info.start_ns == INFO_UNKNOWN)
		return log_error(
			-EINVAL,
			"%s is %s before it says what was recorded. Copy or record it again.",
			file->path, scan.damaged_places ? "damaged" : "cut short");
	if (scan.damaged_places)
		log_warning("%s is damaged in %s %s, from byte %" PRIu64
			    " on; the rest is read, and %s events count as lost",
			    file->path, format_count(scan.damaged_places).text,
			    scan.damaged_places == 1 ? "place" : "places", scan.first_damage,
			    format_count(scan.damaged_events).text);
	for (unsigned int i = 0; i < catalog->stream_count; i++)
		spread_min_times(&catalog->streams[i]);
	return settle_end(&scan);
}

void catalog__clear(struct catalog *catalog)
{
	for (unsigned int i = 0; i < catalog->stream_count; i++)
		vec__free(&catalog->streams[i].places);
	free(catalog->streams);
	vec__free(&catalog->losses);
	names__clear(&catalog->names);
	capture_info__clear(&catalog->info);
}
