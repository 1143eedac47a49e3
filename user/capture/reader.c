#include "capture/reader.h"

#include <errno.h>

#include "base/log.h"
#include "capture/format/address_chunks.h"
#include "capture/format/catalog.h"
#include "capture/format/merge.h"
#include "capture/format/read_ahead.h"
#include "capture/format/stack_chunks.h"
#include "capture/format/unpacker.h"

/* How far a stream has been read. Only one that is within a chunk holds memory. */
struct stream_position {
	size_t next_chunk;
	uint64_t offset; /* of the open chunk */
	char *payload;
	uint32_t size;
	uint64_t events; /* that it has given */
	struct unpacker *unpacker;
};

struct capture_reader {
	struct chunk_file file;
	int (*check)(void *ctx); /* or NULL */
	void *check_ctx;
	struct catalog catalog;
	struct stream_position *positions;
	struct merge *merge; /* NULL for a sealed file that is whole */
	uint64_t open_size;  /* of all open chunks */
	uint64_t last_time;
	struct read_ahead *ahead; /* or NULL; never beside a merge */
	struct event *batch;	  /* that was read last: the one below, or one of that */
	struct event own_batch[UNPACKER_BATCH];
};

static void close_chunk(struct capture_reader *reader, struct stream_position *position)
{
	if (reader->ahead)
		read_ahead__end(reader->ahead);
	reader->open_size -= position->size;
	position->size = 0;
	unpacker__delete(position->unpacker);
	free(position->payload);
	position->unpacker = NULL;
	position->payload = NULL;
}

static int start_unpacking(struct capture_reader *reader, struct stream_position *position,
			   const struct chunk_header *header)
{
	const int err = unpacker__new(header, position->payload, &position->unpacker);

	if (!err && reader->ahead)
		read_ahead__begin(reader->ahead, position->unpacker);
	return err;
}

static ssize_t unpack(struct capture_reader *reader, struct unpacker *unpacker)
{
	if (reader->ahead)
		return read_ahead__read(reader->ahead, &reader->batch);
	return unpacker__read(unpacker, reader->batch, UNPACKER_BATCH);
}

/* Returns how many events it put in the batch: none, unless they stand for a damaged chunk. */
static ssize_t open_chunk(struct capture_reader *reader, struct stream_position *position,
			  struct chunk_place *place)
{
	struct chunk_header header;
	const int intact = chunk_file__load(&reader->file, place->offset, CHUNK_EVENTS, &header,
					    &position->payload);

	position->offset = place->offset;
	position->events = 0;
	if (intact > 0 && position->payload) {
		position->size = header.size;
		reader->open_size += header.size;
		return start_unpacking(reader, position, &header);
	}
	close_chunk(reader, position);
	if (intact < 0)
		return intact;
	if (!reader->catalog.unchecked)
		return -EBADMSG;
	reader->batch = reader->own_batch;
	catalog__write_off(&reader->catalog, &reader->file, place, reader->batch);
	return LOSS_CLASSES;
}

/* Fills the batch with a stream's next events, as they were written. Returns 0 at its end. */
static ssize_t read_stream(struct capture_reader *reader, unsigned int stream)
{
	const struct chunk_list *list = &reader->catalog.streams[stream];
	struct stream_position *position = &reader->positions[stream];
	ssize_t count = 0;

	while (!count) {
		if (position->unpacker) {
			count = unpack(reader, position->unpacker);
			position->events += (uint64_t)MAX(count, 0);
			if (!count)
				close_chunk(reader, position);
		} else if (position->next_chunk < list->places.count) {
			count = open_chunk(reader, position,
					   &list->places.items[position->next_chunk++]);
		} else {
			return 0;
		}
	}
	return count < 0 ? chunk_file__blame(&reader->file, position->offset, (int)count) : count;
}

/*
 * Tells the merge how early the stream's remaining events can be. Chunk headers say that more
 * closely than the recorder's watermarks did, so few events wait in memory.
 */
static void advance_stream(struct capture_reader *reader, unsigned int stream)
{
	const struct chunk_list *list = &reader->catalog.streams[stream];
	struct stream_position *position = &reader->positions[stream];
	uint64_t watermark = MERGE_ENDED;

	if (position->unpacker)
		watermark = unpacker__watermark(position->unpacker);
	if (watermark == MERGE_ENDED)
		close_chunk(reader, position);
	if (position->next_chunk < list->places.count)
		watermark = MIN(watermark, MIN(list->places.items[position->next_chunk].min_time,
					       MERGE_ENDED - 1));
	merge__advance(reader->merge, stream, watermark);
}

static int push_batch(struct capture_reader *reader, unsigned int stream, size_t count)
{
	const int err = merge__push(reader->merge, stream, reader->batch, count);

	if (err)
		return chunk_file__blame(&reader->file, reader->positions[stream].offset, err);
	return chunk_file__afford(&reader->file, reader->open_size + merge__bytes(reader->merge));
}

static ssize_t read_merged(struct capture_reader *reader)
{
	for (;;) {
		ssize_t count = (ssize_t)merge__pop(reader->merge, reader->batch, UNPACKER_BATCH);
		const int stream = merge__laggard(reader->merge);
		int err;

		if (count || stream < 0)
			return count;
		count = read_stream(reader, (unsigned int)stream);
		if (count < 0)
			return count;
		err = push_batch(reader, (unsigned int)stream, (size_t)count);
		if (err)
			return err;
		advance_stream(reader, (unsigned int)stream);
	}
}

/* The losses that stand for damage are one more stream. */
static int start_merge(struct capture_reader *reader)
{
	const struct catalog *catalog = &reader->catalog;
	const unsigned int streams = catalog->stream_count;

	reader->merge = merge__new(streams + 1);
	if (!reader->merge ||
	    merge__push(reader->merge, streams, catalog->losses.items, catalog->losses.count))
		return -ENOMEM;
	merge__advance(reader->merge, streams, MERGE_ENDED);
	for (unsigned int i = 0; i < streams; i++)
		advance_stream(reader, i);
	return 0;
}

static int start_reading(struct capture_reader *reader)
{
	const struct catalog *catalog = &reader->catalog;

	reader->last_time = catalog->info.start_ns;
	reader->positions = calloc(catalog->stream_count, sizeof(*reader->positions));
	if (!reader->positions)
		return -ENOMEM;
	return catalog__is_plain(catalog) ? 0 : start_merge(reader);
}

static int open_reader(const char *path, enum catalog_source source, struct capture_reader **reader)
{
	struct capture_reader *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->batch = made->own_batch;
	err = chunk_file__open(&made->file, path);
	if (!err)
		err = catalog__build(&made->catalog, &made->file, source);
	if (!err)
		err = start_reading(made);
	if (err) {
		capture_reader__close(made);
		return err;
	}
	*reader = made;
	return 0;
}

int capture_reader__open(const char *path, struct capture_reader **reader)
{
	return open_reader(path, CATALOG_FROM_CHUNKS, reader);
}

int capture_reader__open_lazily(const char *path, struct capture_reader **reader)
{
	return open_reader(path, CATALOG_FROM_INDEX, reader);
}

int capture_reader__fd(const struct capture_reader *reader)
{
	return reader->file.fd;
}

void capture_reader__guard(struct capture_reader *reader, int (*check)(void *ctx), void *ctx)
{
	reader->check = check;
	reader->check_ctx = ctx;
}

void capture_reader__read_ahead(struct capture_reader *reader)
{
	if (!reader->merge && reader->catalog.streams[0].places.count > 1)
		reader->ahead = read_ahead__new();
}

static void stop_reading(struct capture_reader *reader)
{
	for (unsigned int i = 0; reader->positions && i < reader->catalog.stream_count; i++)
		close_chunk(reader, &reader->positions[i]);
	free(reader->positions);
	merge__delete(reader->merge);
	reader->positions = NULL;
	reader->merge = NULL;
}

int capture_reader__rewind(struct capture_reader *reader)
{
	stop_reading(reader);
	return start_reading(reader);
}

size_t capture_reader__checkpoints(const struct capture_reader *reader)
{
	return reader->catalog.checkpoints.count;
}

uint64_t capture_reader__checkpoint_time(const struct capture_reader *reader, size_t index)
{
	return reader->catalog.checkpoints.items[index].time;
}

int capture_reader__seek(struct capture_reader *reader, size_t index, char **checkpoint,
			 size_t *size)
{
	const struct checkpoint_place *place = &reader->catalog.checkpoints.items[index];
	struct chunk_header header;
	const int intact = chunk_file__load(&reader->file, place->offset, CHUNK_CHECKPOINT, &header,
					    checkpoint);

	if (intact < 0)
		return intact;
	if (!intact || !*checkpoint || header.latest + 1 != place->time)
		return -EBADMSG;
	*size = header.size;
	close_chunk(reader, &reader->positions[0]);
	reader->positions[0].next_chunk = place->next_chunk;
	reader->last_time = reader->catalog.info.start_ns;
	return 0;
}

bool capture_reader__place(const struct capture_reader *reader, struct reader_place *place)
{
	const struct stream_position *position = reader->positions;

	if (reader->merge || !position->unpacker)
		return false;
	*place = (struct reader_place){ position->next_chunk - 1, position->events,
					reader->last_time };
	return true;
}

/* A chunk can be unpacked only from its start, and always comes in the same batches. */
int capture_reader__go_to(struct capture_reader *reader, struct reader_place place)
{
	ssize_t count = 1;

	close_chunk(reader, reader->positions);
	reader->positions->next_chunk = place.chunk;
	reader->last_time = place.last_ns;
	for (uint64_t passed = 0; count > 0 && passed < place.events; passed += (uint64_t)count)
		count = read_stream(reader, 0);
	return (int)MIN(count, 0);
}

/* The table is one of stacks or of addresses, as the kind says. */
static int load_table_chunk(struct capture_reader *reader, enum chunk_kind kind, uint32_t index,
			    void *table)
{
	const bool of_stacks = kind == CHUNK_STACKS;
	const uint64_t offset = of_stacks ? reader->catalog.stack_chunks.items[index] :
					    reader->catalog.address_chunks.items[index];
	struct chunk_header header;
	char *payload;
	int err = chunk_file__load(&reader->file, offset, kind, &header, &payload);

	if (err > 0 && payload)
		err = of_stacks ? stack_table__decode(table, index, payload, header.size) :
				  address_table__decode(table, index, payload, header.size);
	else if (err >= 0)
		err = -ENOENT;
	free(payload);
	return chunk_file__blame(&reader->file, offset, err);
}

int capture_reader__load_stacks(struct capture_reader *reader, struct stack_table **table)
{
	int err = stack_table__new(table);

	for (uint32_t i = 0; !err && i < reader->catalog.stack_chunks.count; i++)
		err = load_table_chunk(reader, CHUNK_STACKS, i, *table);
	if (err != -ENOENT)
		return err;
	log_warning("%s is damaged in its table of stacks, so stacks are missing",
		    reader->file.path);
	return 0;
}

bool capture_reader__has_addresses(const struct capture_reader *reader)
{
	return reader->catalog.address_chunks.count;
}

int capture_reader__load_addresses(struct capture_reader *reader, struct address_table *table)
{
	int err = 0;

	for (uint32_t i = 0; !err && i < reader->catalog.address_chunks.count; i++)
		err = load_table_chunk(reader, CHUNK_ADDRESSES, i, table);
	if (err != -ENOENT)
		return err;
	log_warning("%s is damaged in its table of addresses, so some frames lack theirs",
		    reader->file.path);
	return 0;
}

int capture_reader__load_lives(struct capture_reader *reader, life_list_t *lives)
{
	const uint64_t offset = reader->catalog.lives_chunk;
	struct chunk_header header;
	char *payload;
	int intact;

	if (!offset || !catalog__is_plain(&reader->catalog))
		return 0;
	intact = chunk_file__load(&reader->file, offset, CHUNK_LIVES, &header, &payload);
	lives->items = (struct life_entry *)payload;
	if (intact > 0 && payload)
		lives->count = lives->capacity = header.size / sizeof(*lives->items);
	lives__unpack(lives);
	return chunk_file__blame(&reader->file, offset, MIN(intact, 0));
}

void capture_reader__close(struct capture_reader *reader)
{
	if (!reader)
		return;
	stop_reading(reader);
	read_ahead__delete(reader->ahead);
	catalog__clear(&reader->catalog);
	chunk_file__close(&reader->file);
	free(reader);
}

const struct capture_info *capture_reader__info(const struct capture_reader *reader)
{
	return &reader->catalog.info;
}

const struct capture_totals *capture_reader__totals(const struct capture_reader *reader)
{
	return &reader->catalog.totals;
}

const struct names *capture_reader__names(const struct capture_reader *reader)
{
	return &reader->catalog.names;
}

/* Keeps the promises of capture_reader__read(), whatever the file says. */
static void confine_batch(struct capture_reader *reader, size_t count)
{
	const uint64_t end = reader->catalog.info.end_ns;
	const uint64_t cpus = reader->catalog.info.cpus;
	uint64_t last_time = reader->last_time;

	for (struct event *event = reader->batch; event < reader->batch + count; event++) {
		if (event->time < last_time || event->time > end || event->type == EV_LOSS)
			event__confine(event, last_time, end);
		if (event->cpu >= cpus)
			event->cpu = CPU_NONE;
		last_time = event->time;
	}
	reader->last_time = last_time;
}

ssize_t capture_reader__read(struct capture_reader *reader, const struct event **events)
{
	ssize_t count = reader->check ? reader->check(reader->check_ctx) : 0;

	if (!count)
		count = reader->merge ? read_merged(reader) : read_stream(reader, 0);
	if (count > 0)
		confine_batch(reader, (size_t)count);
	*events = reader->batch;
	return count;
}
