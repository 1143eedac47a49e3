#include "capture/format/catalog.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "arch/arch.h"
#include "base/log.h"
#include "base/units.h"
#include "capture/format/chunk_index.h"
#include "capture/format/metadata.h"

struct scan {
	struct catalog *catalog;
	struct chunk_file *file;
	/* What the chunks so far add up to, as the next header should say too. */
	uint32_t sequence;
	uint64_t preceding;
	uint64_t latest;
	uint64_t watermark;

	uint64_t read_until;  /* the offset at which the last whole chunk ends */
	uint64_t seen_until;  /* the latest time that any chunk speaks of */
	uint64_t tables_size; /* of the info, names and stacks, which a reader keeps whole */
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
static void make_losses(uint64_t from, uint64_t to, uint64_t count,
			struct event losses[LOSS_CLASSES])
{
	for (unsigned int i = 0; i < LOSS_CLASSES; i++) {
		losses[i] = (struct event){ .time = from, .cpu = CPU_NONE, .type = EV_LOSS };
		losses[i].loss.span_ns = MAX(from, to) - from;
		losses[i].loss.count = i == LOSS_MODE ? count : 0;
		losses[i].loss.class = (uint8_t)i;
	}
}

static int add_loss(struct scan *scan, uint64_t from, uint64_t to, uint64_t count)
{
	struct catalog *catalog = scan->catalog;

	if (vec__reserve(&catalog->losses, LOSS_CLASSES))
		return -ENOMEM;
	make_losses(from, to, count, &catalog->losses.items[catalog->losses.count]);
	catalog->losses.count += LOSS_CLASSES;
	catalog->totals.lost += count;
	catalog->totals.has_loss = true;
	scan->damaged_events += count;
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
	scan->latest = MAX(scan->latest, MAX(header->latest, header->max_time));
	scan->watermark = MAX(scan->watermark, header->watermark);
	scan->seen_until = MAX(scan->seen_until, scan->latest);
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

static int take_checkpoint(struct scan *scan, uint64_t offset)
{
	struct catalog *catalog = scan->catalog;
	const struct checkpoint_place place = { offset, scan->latest + 1,
						catalog->streams[0].places.count };

	return place.time ? vec__push(&catalog->checkpoints, place) : 0;
}

static int take_chunk(struct scan *scan, uint64_t offset, const struct chunk_header *header)
{
	struct catalog *catalog = scan->catalog;
	const bool needed = header->kind == CHUNK_INFO || header->kind == CHUNK_NAMES;
	const int intact = catalog->unchecked && !needed ?
				   1 :
				   chunk_file__read(scan->file, offset, header);

	if (intact < 0)
		return intact;
	if (!intact) {
		note_damage(scan, offset);
		if (header->kind != CHUNK_EVENTS)
			return 0;
		return add_loss(scan, header->min_time, header->max_time,
				header->events + header->lost);
	}
	if (needed || header->kind == CHUNK_STACKS || header->kind == CHUNK_ADDRESSES)
		scan->tables_size += header->size;
	if (chunk_file__afford(scan->file, scan->tables_size))
		return -EFBIG;
	catalog->totals.late += header->late;
	switch (header->kind) {
	case CHUNK_INFO:
	case CHUNK_NAMES:
		return take_metadata(scan, offset, header);
	case CHUNK_EVENTS:
		catalog->totals.events += header->events;
		catalog->totals.lost += header->lost;
		catalog->totals.has_loss |= header->records > header->events;
		return vec__push(&catalog->streams[header->stream].places,
				 (struct chunk_place){ offset, header->min_time, header->max_time,
						       header->lost, header->events });
	case CHUNK_CHECKPOINT:
		catalog->totals.checkpoints++;
		catalog->totals.checkpoint_bytes += sizeof(*header) + header->packed_size;
		return take_checkpoint(scan, offset);
	case CHUNK_STACKS:
		return vec__push(&catalog->stack_chunks, offset);
	case CHUNK_ADDRESSES:
		return vec__push(&catalog->address_chunks, offset);
	case CHUNK_LIVES:
		catalog->lives_chunk = offset;
		return 0;
	case CHUNK_END:
		if (header->index_offset)
			catalog->totals.checkpoint_bytes += offset -
							    MIN(header->index_offset, offset);
		catalog->totals.truncated = false;
		return 0;
	default:
		return 0;
	}
}

static int scan_chunks(struct scan *scan)
{
	uint64_t expected = sizeof(struct file_header);

	scan->read_until = expected;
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
		scan->read_until = expected;
		err = follow_header(scan, &header);
		if (!err)
			err = take_chunk(scan, offset, &header);
		if (err)
			return err;
	}
	return 0;
}

/* Takes the headers from the index, and leaves the payloads of events for when they are read. */
static int scan_index(struct scan *scan, const struct chunk_index *index)
{
	uint64_t offset = sizeof(struct file_header);
	int err = 0;

	scan->catalog->unchecked = true;
	scan->read_until = scan->file->size;
	for (size_t i = 0; !err && i < index->count; i++) {
		const struct chunk_header *header = &index->headers[i];

		err = follow_header(scan, header);
		if (!err)
			err = take_chunk(scan, offset, header);
		offset += sizeof(*header) + header->packed_size;
	}
	if (err)
		return err;
	return take_chunk(scan, scan->file->size - sizeof(index->end), &index->end);
}

/* Fills in a catalog of all zeros. */
static int scan_file(struct scan *scan, enum catalog_source source)
{
	struct catalog *catalog = scan->catalog;
	const struct file_header *header = &scan->file->header;
	struct chunk_index index = { 0 };
	int status;

	capture_info__init(&catalog->info);
	catalog->totals = (struct capture_totals){
		.version = header->version,
		.sealed = header->flags & FILE_SEALED,
		.truncated = true,
	};
	catalog->streams = calloc(header->streams, sizeof(*catalog->streams));
	if (!catalog->streams)
		return -ENOMEM;
	catalog->stream_count = header->streams;

	status = source == CATALOG_FROM_INDEX ? chunk_index__load(&index, scan->file) : 0;
	if (status >= 0)
		status = status ? scan_index(scan, &index) : scan_chunks(scan);
	free(index.headers);
	return status;
}

/*
 * If a capture that was cut short is joined to another, the scan takes the seam for damage, and
 * goes on with chunks that are not its own. So it starts over, on the file up to the seam. Returns
 * 1 if there is another capture, 0 if not, or an error.
 */
static int stop_at_next_capture(struct scan *scan)
{
	struct catalog *catalog = scan->catalog;
	struct chunk_file *file = scan->file;
	const uint64_t trouble = scan->damaged_places ? scan->first_damage : scan->read_until;
	/* The other file's first bytes may happen to be just those that a chunk lacked. */
	uint64_t seam = trouble - strlen(FILE_MAGIC);
	const int found = chunk_file__find_capture(file, &seam);
	int err;

	if (found <= 0)
		return found;
	file->size = seam;
	if (seam >= scan->read_until)
		return 1;
	catalog__clear(catalog);
	*catalog = (struct catalog){ 0 };
	*scan = (struct scan){ .catalog = catalog, .file = file };
	err = scan_file(scan, CATALOG_FROM_CHUNKS);
	if (err)
		return err;
	return 1;
}

/* Finds where the capture ends, and warns of whatever the file has beyond that. */
static int settle_size(struct scan *scan)
{
	struct capture_totals *totals = &scan->catalog->totals;
	struct chunk_file *file = scan->file;
	const uint64_t bytes = file->size;
	const int joined = stop_at_next_capture(scan);
	int remnant = 0;
	uint64_t end;

	if (joined < 0)
		return joined;
	if (totals->truncated)
		remnant = chunk_file__ends_in_remnant(file, scan->read_until);
	if (remnant < 0)
		return remnant;
	end = remnant ? file->size : scan->read_until;
	totals->bytes = bytes;
	totals->trailing_bytes = bytes - end;
	if (joined)
		log_warning("%s holds more than one capture, and only the first is read. "
			    "To get the rest: tail -c +%" PRIu64 " FILE >rest.data",
			    file->path, file->size + 1);
	else if (totals->trailing_bytes)
		log_warning("%s goes on for %s after the capture, from byte %" PRIu64
			    "; that part is not read",
			    file->path, format_size(totals->trailing_bytes).text, end);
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

static int compare_losses(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return COMPARE(a->loss.span_ns, b->loss.span_ns) ?: COMPARE(a->loss.class, b->loss.class);
}

int catalog__build(struct catalog *catalog, struct chunk_file *file, enum catalog_source source)
{
	struct scan scan = { .catalog = catalog, .file = file };
	int err = scan_file(&scan, source);

	if (!err)
		err = settle_size(&scan);
	if (err)
		return err;
	if (catalog->info.start_ns == INFO_UNKNOWN)
		return log_error(
			-EINVAL,
			"%s is %s before it says what was recorded. Copy or record it again.",
			file->path, scan.damaged_places ? "damaged" : "cut short");
	if (!arch__named(catalog->info.arch))
		return log_error(
			-ENOTSUP,
			"%s is from an architecture that this weft does not know. Use a newer one",
			file->path);
	catalog->totals.damaged = scan.damaged_places;
	if (scan.damaged_places)
		log_warning("%s is damaged in %s, from byte %" PRIu64
			    " on; the rest is read, with %s counted as lost",
			    file->path, format_counted(scan.damaged_places, "place").text,
			    scan.first_damage, format_counted(scan.damaged_events, "event").text);
	for (unsigned int i = 0; i < catalog->stream_count; i++)
		spread_min_times(&catalog->streams[i]);
	err = settle_end(&scan);
	vec__sort(&catalog->losses, compare_losses);
	if (!catalog__is_plain(catalog))
		vec__free(&catalog->checkpoints);
	return err;
}

void catalog__write_off(struct catalog *catalog, const struct chunk_file *file,
			struct chunk_place *place, struct event losses[LOSS_CLASSES])
{
	make_losses(place->min_time, place->max_time, place->events + place->lost, losses);
	if (place->damaged)
		return;
	place->damaged = true;
	catalog->totals.events -= place->events;
	catalog->totals.lost += place->events;
	catalog->totals.has_loss = true;
	log_warning("%s is damaged in the chunk at byte %" PRIu64
		    "; the rest is read, with %s counted as lost",
		    file->path, place->offset,
		    format_counted(place->events + place->lost, "event").text);
}

void catalog__clear(struct catalog *catalog)
{
	for (unsigned int i = 0; i < catalog->stream_count; i++)
		vec__free(&catalog->streams[i].places);
	free(catalog->streams);
	vec__free(&catalog->losses);
	vec__free(&catalog->stack_chunks);
	vec__free(&catalog->address_chunks);
	vec__free(&catalog->checkpoints);
	names__clear(&catalog->names);
	capture_info__clear(&catalog->info);
}
