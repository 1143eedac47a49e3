#include "capture/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/vec.h"
#include "capture/format/address_chunks.h"
#include "capture/format/compressor.h"
#include "capture/format/metadata.h"
#include "capture/format/packer.h"
#include "capture/format/stack_chunks.h"

/* A raw chunk is small, because its ring fills while it is compressed. */
#define RAW_CHUNK_RECORDS    (16 * 1024)
#define SEALED_CHUNK_RECORDS (64 * 1024)

/*
 * A checkpoint is at most a 22nd of the bytes since the one before. Its size is known only once it
 * is made, so the next try waits for enough bytes that a model which has grown a little still fits.
 */
#define CHECKPOINT_SPACING     22
#define CHECKPOINT_TRY_SPACING 23

struct capture_stream {
	struct capture_writer *writer;
	struct packer *packer; /* NULL while the stream is idle */
	bool has_events;
	uint32_t late;
	uint64_t watermark;

	/* Under the writer's lock. */
	uint64_t written_watermark;
	uint64_t round; /* the last that the stream took part in */
};

struct capture_writer {
	struct capture_writer_opts opts; /* with a path of its own */
	uint32_t chunk_records;
	struct capture_stream *streams;
	atomic_int err;
	_Atomic uint64_t bytes;

	/* As many as threads have compressed at once, however many streams there are. */
	pthread_mutex_t pool_lock;
	VEC(struct compressor *) pool;

	pthread_mutex_t lock; /* over the file and what follows */
	uint32_t sequence;
	uint64_t preceding;
	uint64_t latest;
	uint64_t watermark;
	uint64_t round;
	unsigned int streams_in_round;

	/* Of a sealed file. */
	VEC(struct chunk_header) index;
	uint64_t checkpoint_end; /* the offset after the last one */
	uint64_t checkpoint_due; /* the size of the file at which to try the next */
};

static int first_error(const struct capture_writer *writer)
{
	return atomic_load_explicit(&writer->err, memory_order_relaxed);
}

/* Keeps and reports the first failure only, and returns that one. */
static int fail(struct capture_writer *writer, int err)
{
	int earlier = 0;

	if (!atomic_compare_exchange_strong(&writer->err, &earlier, err))
		return earlier;
	if (err == -ENOSPC || err == -EDQUOT || err == -EFBIG)
		return log_error(err, "cannot write %s: %m. Free some space, or use another disk.",
				 writer->opts.path);
	if (err == -E2BIG)
		return log_error(err, "cannot write %s: a text is longer than the format allows",
				 writer->opts.path);
	if (err == -ENOMEM || err == CAPTURE_FULL)
		return err;
	return log_error(err, "cannot write %s: %m", writer->opts.path);
}

static int write_all(struct capture_writer *writer, const void *data, size_t size)
{
	const struct capture_output *output = &writer->opts.output;
	int err = first_error(writer);

	if (err || !size)
		return err;
	if (output->write)
		err = output->write(output->ctx, data, size);
	else
		err = write_whole(writer->opts.fd, data, size);
	if (err)
		return fail(writer, err);
	writer->bytes += size;
	return 0;
}

int capture_writer__sync(struct capture_writer *writer)
{
	const struct capture_output *output = &writer->opts.output;
	const int err = output->sync ? output->sync(output->ctx) : 0;

	return err ? fail(writer, err) : 0;
}

/*
 * The file's watermark is the least of its streams'. It is worked out once every stream has had
 * its turn, so that a round costs time in proportion to the streams. Returns whether it moved.
 */
static bool take_watermark(struct capture_writer *writer, struct capture_stream *stream)
{
	const uint64_t before = writer->watermark;

	stream->written_watermark = stream->watermark;
	if (stream->round == writer->round)
		return false;
	stream->round = writer->round;
	if (++writer->streams_in_round < writer->opts.streams)
		return false;

	writer->round++;
	writer->streams_in_round = 0;
	writer->watermark = UINT64_MAX;
	for (unsigned int i = 0; i < writer->opts.streams; i++)
		writer->watermark = MIN(writer->watermark, writer->streams[i].written_watermark);
	return writer->watermark != before;
}

/* Needs the lock. */
static int append_chunk(struct capture_writer *writer, struct chunk_header *header,
			const void *packed)
{
	int err;

	memcpy(header->magic, CHUNK_MAGIC, sizeof(header->magic));
	header->sequence = writer->sequence;
	header->preceding = writer->preceding;
	header->latest = writer->latest;
	header->watermark = writer->watermark;
	header->crc = chunk_header__checksum(header);

	if (writer->opts.max_bytes &&
	    writer->bytes + sizeof(*header) + header->packed_size > writer->opts.max_bytes)
		return fail(writer, CAPTURE_FULL);
	if (writer->opts.sealed && vec__push(&writer->index, *header))
		return fail(writer, -ENOMEM);
	writer->sequence += header->kind == CHUNK_EVENTS;
	writer->preceding += header->events + header->lost;
	writer->latest = MAX(writer->latest, header->max_time);
	if (writer->opts.window)
		return window__add_chunk(writer->opts.window, header, packed) ?
			       fail(writer, -ENOMEM) :
			       0;
	err = write_all(writer, header, sizeof(*header));
	if (err)
		return err;
	return write_all(writer, packed, header->packed_size);
}

static struct compressor *borrow_compressor(struct capture_writer *writer)
{
	struct compressor *compressor = NULL;

	pthread_mutex_lock(&writer->pool_lock);
	if (writer->pool.count)
		compressor = writer->pool.items[--writer->pool.count];
	pthread_mutex_unlock(&writer->pool_lock);
	return compressor ?: compressor__new();
}

static void return_compressor(struct capture_writer *writer, struct compressor *compressor)
{
	pthread_mutex_lock(&writer->pool_lock);
	if (vec__push(&writer->pool, compressor))
		compressor__delete(compressor);
	pthread_mutex_unlock(&writer->pool_lock);
}

/* Sets the time for the next try, and returns whether this one is to be written. */
static bool admit_checkpoint(struct capture_writer *writer, uint64_t size)
{
	const bool fits = size * CHECKPOINT_SPACING <= writer->bytes - writer->checkpoint_end;

	if (fits)
		writer->checkpoint_end = writer->bytes + size;
	writer->checkpoint_due = writer->checkpoint_end + size * CHECKPOINT_TRY_SPACING;
	return fits;
}

static int write_chunk(struct capture_writer *writer, struct chunk_header *header,
		       const struct iovec *parts, size_t count)
{
	struct compressor *compressor = borrow_compressor(writer);
	const void *packed;
	int err;

	if (!compressor)
		return fail(writer, -ENOMEM);
	err = compressor__run(compressor, parts, count, header, &packed);
	if (!err) {
		pthread_mutex_lock(&writer->lock);
		if (header->kind == CHUNK_EVENTS)
			take_watermark(writer, &writer->streams[header->stream]);
		if (header->kind != CHUNK_CHECKPOINT ||
		    admit_checkpoint(writer, sizeof(*header) + header->packed_size))
			err = append_chunk(writer, header, packed);
		pthread_mutex_unlock(&writer->lock);
	}
	return_compressor(writer, compressor);
	return err ? fail(writer, err) : 0;
}

static int write_file_header(struct capture_writer *writer)
{
	struct file_header header = {
		.version = FORMAT_VERSION,
		.flags = writer->opts.sealed ? FILE_SEALED : 0,
		.streams = writer->opts.streams,
	};

	memcpy(header.magic, FILE_MAGIC, sizeof(header.magic));
	header.crc = file_header__checksum(&header);
	return writer->opts.window ? 0 : write_all(writer, &header, sizeof(header));
}

int capture_writer__new(const struct capture_writer_opts *opts, struct capture_writer **writer)
{
	const unsigned int streams = opts->sealed ? 1 : opts->streams;
	struct capture_writer *made;
	int err;

	if (!streams || streams > STREAMS_MAX)
		return log_error(-EINVAL, "cannot write %s: a capture has 1 to %d streams, not %u",
				 opts->path, STREAMS_MAX, streams);
	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	pthread_mutex_init(&made->lock, NULL);
	pthread_mutex_init(&made->pool_lock, NULL);
	made->opts = *opts;
	made->opts.streams = streams;
	made->opts.path = strdup(opts->path);
	made->chunk_records = opts->sealed ? SEALED_CHUNK_RECORDS : RAW_CHUNK_RECORDS;
	made->round = 1;
	made->streams = calloc(streams, sizeof(*made->streams));
	for (unsigned int i = 0; made->streams && i < streams; i++)
		made->streams[i].writer = made;

	/* Only a courtesy to seal, so a file system without locks is no reason to stop. */
	flock(opts->fd, LOCK_EX | LOCK_NB);
	err = made->streams && made->opts.path ? write_file_header(made) : -ENOMEM;
	if (err) {
		capture_writer__delete(made);
		return err;
	}
	*writer = made;
	return 0;
}

void capture_writer__delete(struct capture_writer *writer)
{
	if (!writer)
		return;
	/*
	 * What came before a failure is worth having, and whoever takes the lock next expects it.
	 */
	capture_writer__sync(writer);
	flock(writer->opts.fd, LOCK_UN);
	for (unsigned int i = 0; writer->streams && i < writer->opts.streams; i++)
		packer__delete(writer->streams[i].packer);
	vec__for_each(&writer->pool, compressor)
		compressor__delete(*compressor);
	vec__free(&writer->pool);
	vec__free(&writer->index);
	pthread_mutex_destroy(&writer->pool_lock);
	pthread_mutex_destroy(&writer->lock);
	free(writer->streams);
	free((char *)writer->opts.path);
	free(writer);
}

/* Writes whichever of the two is not NULL. */
static int write_metadata(struct capture_writer *writer, const struct capture_info *info,
			  const struct names *names)
{
	struct chunk_header header = { .kind = info ? CHUNK_INFO : CHUNK_NAMES };
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int err;

	if (!out)
		return fail(writer, -ENOMEM);
	if (info)
		capture_info__encode(info, out);
	else
		names__encode(names, out);
	err = ferror(out);
	if (fclose(out) || err)
		err = fail(writer, -ENOMEM);
	else
		err = write_chunk(writer, &header, &(struct iovec){ text, size }, 1);
	free(text);
	return err;
}

int capture_writer__add_info(struct capture_writer *writer, const struct capture_info *info)
{
	return write_metadata(writer, info, NULL);
}

int capture_writer__add_names(struct capture_writer *writer, const struct names *names)
{
	if (writer->opts.window)
		return window__add_names(writer->opts.window, names);
	return write_metadata(writer, NULL, names);
}

static int write_stacks(void *writer, const void *payload, size_t size)
{
	return write_chunk(writer, &(struct chunk_header){ .kind = CHUNK_STACKS },
			   &(struct iovec){ (void *)payload, size }, 1);
}

int capture_writer__add_stacks(struct capture_writer *writer, const struct stack_table *table)
{
	return stack_table__encode(table, write_stacks, writer);
}

static int write_addresses(void *writer, const void *payload, size_t size)
{
	return write_chunk(writer, &(struct chunk_header){ .kind = CHUNK_ADDRESSES },
			   &(struct iovec){ (void *)payload, size }, 1);
}

int capture_writer__add_addresses(struct capture_writer *writer, const struct address_table *table)
{
	return address_table__encode(table, write_addresses, writer);
}

int capture_writer__add_lives(struct capture_writer *writer, life_list_t *lives)
{
	/* With one chunk of events there is nothing to skip. */
	if (!writer->sequence)
		return 0;
	lives__pack(lives);
	return write_chunk(writer, &(struct chunk_header){ .kind = CHUNK_LIVES },
			   &(struct iovec){ lives->items, lives->count * sizeof(*lives->items) },
			   1);
}

bool capture_writer__wants_checkpoint(const struct capture_writer *writer)
{
	return !writer->streams[0].has_events && writer->opts.sealed &&
	       writer->bytes >= writer->checkpoint_due;
}

int capture_writer__add_checkpoint(struct capture_writer *writer, const void *data, size_t size)
{
	if (!compressor__takes(size)) {
		writer->checkpoint_due = writer->bytes + size * CHECKPOINT_TRY_SPACING;
		return 0;
	}
	return write_chunk(writer, &(struct chunk_header){ .kind = CHUNK_CHECKPOINT },
			   &(struct iovec){ (void *)data, size }, 1);
}

/* With one chunk of events there is nothing to skip. A reader can do without an index. */
static int write_index(struct capture_writer *writer, struct chunk_header *end)
{
	const struct iovec headers = { writer->index.items,
				       writer->index.count * sizeof(*writer->index.items) };

	if (!writer->opts.sealed || writer->sequence < 2 || !compressor__takes(headers.iov_len))
		return 0;
	end->index_offset = writer->bytes;
	return write_chunk(writer, &(struct chunk_header){ .kind = CHUNK_INDEX }, &headers, 1);
}

int capture_writer__finish(struct capture_writer *writer, const struct capture_info *info)
{
	struct chunk_header end = { .kind = CHUNK_END, .late = MIN(writer->opts.late, UINT32_MAX) };
	int err = 0;

	for (unsigned int i = 0; i < writer->opts.streams && !err; i++)
		err = capture_stream__flush(&writer->streams[i]);
	/* No other thread writes any more. */
	writer->watermark = UINT64_MAX;
	if (!err)
		err = capture_writer__add_info(writer, info);
	if (!err)
		err = write_index(writer, &end);
	if (!err)
		err = append_chunk(writer, &end, NULL);
	if (!err)
		err = capture_writer__sync(writer);
	flock(writer->opts.fd, LOCK_UN);
	return err;
}

uint64_t capture_writer__bytes(const struct capture_writer *writer)
{
	return writer->bytes;
}

struct capture_stream *capture_writer__stream(struct capture_writer *writer, unsigned int index)
{
	return &writer->streams[index];
}

static int write_events(struct capture_stream *stream)
{
	struct capture_writer *writer = stream->writer;
	struct chunk_header header;
	const struct iovec *parts;
	const ssize_t count = packer__finish(stream->packer, &header, &parts);
	int err;

	if (count < 0)
		return fail(writer, (int)count);
	header.stream = (uint16_t)(stream - writer->streams);
	header.late = stream->late;
	err = write_chunk(writer, &header, parts, (size_t)count);
	packer__reset(stream->packer);
	stream->has_events = false;
	stream->late = 0;
	return err;
}

static int write_watermark(struct capture_stream *stream)
{
	struct capture_writer *writer = stream->writer;
	int err = 0;

	pthread_mutex_lock(&writer->lock);
	if (take_watermark(writer, stream))
		err = append_chunk(writer, &(struct chunk_header){ .kind = CHUNK_WATERMARK }, NULL);
	pthread_mutex_unlock(&writer->lock);
	return err;
}

/* The events are valid, and none is late. Returns how many it has taken. */
static ssize_t pack(struct capture_stream *stream, const struct event *events, size_t count)
{
	struct capture_writer *writer = stream->writer;
	ssize_t taken = -ENOMEM;

	if (!stream->packer)
		stream->packer = packer__new();
	if (stream->packer)
		taken = packer__add(stream->packer, events, count, writer->chunk_records);
	if (taken < 0)
		return fail(writer, (int)taken);
	stream->has_events = true;
	if (writer->opts.sealed)
		stream->watermark = events[taken - 1].time;
	if (packer__room(stream->packer, writer->chunk_records))
		return taken;
	return write_events(stream) ?: taken;
}

static ssize_t pack_late(struct capture_stream *stream, struct event event)
{
	event__confine(&event, stream->watermark, UINT64_MAX);
	stream->late++;
	return pack(stream, &event, 1);
}

ssize_t capture_stream__add_some(struct capture_stream *stream, const struct event *events,
				 size_t count)
{
	struct capture_writer *writer = stream->writer;
	const bool sealed = writer->opts.sealed;
	uint64_t watermark = stream->watermark;
	size_t timely;

	if (first_error(writer))
		return first_error(writer);
	for (timely = 0; timely < count; timely++) {
		const struct event *event = &events[timely];

		if (!event->type || event->type >= EV_TYPES)
			return fail(writer, -EINVAL);
		if (event->text_size > EVENT_TEXT_MAX)
			return fail(writer, -E2BIG);
		if (event->time < watermark)
			break;
		if (sealed)
			watermark = event->time;
	}
	return timely ? pack(stream, events, timely) : pack_late(stream, *events);
}

int capture_stream__add_many(struct capture_stream *stream, const struct event *events,
			     size_t count)
{
	for (size_t added = 0; added < count;) {
		const ssize_t taken = capture_stream__add_some(stream, events + added,
							       count - added);

		if (taken < 0)
			return (int)taken;
		added += (size_t)taken;
	}
	return 0;
}

void capture_stream__advance(struct capture_stream *stream, uint64_t watermark)
{
	stream->watermark = MAX(stream->watermark, watermark);
}

int capture_stream__flush(struct capture_stream *stream)
{
	int err = first_error(stream->writer);

	if (!err)
		err = stream->has_events ? write_events(stream) : write_watermark(stream);
	packer__delete(stream->packer);
	stream->packer = NULL;
	return err;
}
