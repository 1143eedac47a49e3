#include "capture/window.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <zstd.h>

#include "base/log.h"
#include "base/vec.h"
#include "capture/format/merge.h"
#include "capture/format/unpacker.h"

#define BATCH 256

struct kept_chunk {
	struct chunk_header header;
	char packed[];
};

typedef VEC(struct kept_chunk *) chunk_list_t;

struct window {
	unsigned int streams;
	struct names names;
	struct hashmap stale[NAME_KINDS];
	ZSTD_DCtx *context;
	_Atomic uint64_t bytes;

	pthread_mutex_t lock;
	chunk_list_t chunks; /* as they came */
	uint64_t watermark;
};

struct pending_chunk {
	const struct kept_chunk *chunk;
	uint64_t earliest_ns; /* of it and the later ones of its stream */
};

/* How far a reading has got in one stream. */
struct stream_cursor {
	VEC(struct pending_chunk) pending; /* the next one last */
	char *payload;
	struct unpacker *unpacker;
};

struct reading {
	struct window *window;
	struct stream_cursor *cursors;
	struct merge *merge;
	uint64_t from_ns, to_ns;
	struct event batch[BATCH];
};

int window__new(unsigned int streams, struct window **window)
{
	struct window *made = calloc(1, sizeof(*made));

	if (!made)
		return -ENOMEM;
	made->streams = streams;
	pthread_mutex_init(&made->lock, NULL);
	made->context = ZSTD_createDCtx();
	if (!made->context) {
		window__delete(made);
		return -ENOMEM;
	}
	*window = made;
	return 0;
}

void window__delete(struct window *window)
{
	if (!window)
		return;
	vec__for_each(&window->chunks, chunk)
		free(*chunk);
	vec__free(&window->chunks);
	names__clear(&window->names);
	for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
		hashmap__clear(&window->stale[kind], NULL);
	ZSTD_freeDCtx(window->context);
	pthread_mutex_destroy(&window->lock);
	free(window);
}

static size_t size_of(const struct chunk_header *header)
{
	return sizeof(struct kept_chunk) + header->packed_size;
}

int window__add_chunk(struct window *window, const struct chunk_header *header, const void *packed)
{
	struct kept_chunk *chunk = NULL;
	int err = 0;

	if (header->kind == CHUNK_EVENTS) {
		chunk = malloc(size_of(header));
		if (!chunk)
			return -ENOMEM;
		chunk->header = *header;
		memcpy(chunk->packed, packed, header->packed_size);
	}

	pthread_mutex_lock(&window->lock);
	if (chunk)
		err = vec__push(&window->chunks, chunk);
	if (!err) {
		window->bytes += chunk ? size_of(header) : 0;
		window->watermark = header->watermark;
	}
	pthread_mutex_unlock(&window->lock);
	if (err)
		free(chunk);
	return err;
}

int window__add_names(struct window *window, const struct names *names)
{
	int err = 0;

	for (enum name_kind kind = 0; kind < NAME_KINDS; kind++) {
		hashmap__for_each(&names->by_kind[kind], entry) {
			hashmap__remove(&window->stale[kind], entry->key);
			if (!err)
				err = names__set(&window->names, kind, entry->key, entry->value);
		}
	}
	return err;
}

struct names *window__names(struct window *window)
{
	return &window->names;
}

struct hashmap *window__stale_names(struct window *window, enum name_kind kind)
{
	return &window->stale[kind];
}

uint64_t window__watermark(struct window *window)
{
	uint64_t watermark;

	pthread_mutex_lock(&window->lock);
	watermark = window->watermark;
	pthread_mutex_unlock(&window->lock);
	return watermark;
}

uint64_t window__bytes(const struct window *window)
{
	return window->bytes;
}

/* The chunks stay where they are meanwhile, since only this thread drops any. */
static int find_chunks(struct reading *reading)
{
	struct window *window = reading->window;
	int err = 0;

	pthread_mutex_lock(&window->lock);
	for (size_t i = window->chunks.count; !err && i--;) {
		const struct kept_chunk *chunk = window->chunks.items[i];
		struct stream_cursor *cursor = &reading->cursors[chunk->header.stream];
		uint64_t earliest_ns = chunk->header.min_time;

		if (earliest_ns >= reading->to_ns || chunk->header.max_time < reading->from_ns)
			continue;
		if (cursor->pending.count)
			earliest_ns =
				MIN(earliest_ns,
				    cursor->pending.items[cursor->pending.count - 1].earliest_ns);
		err = vec__push(&cursor->pending, (struct pending_chunk){ chunk, earliest_ns });
	}
	pthread_mutex_unlock(&window->lock);
	return err;
}

static void close_chunk(struct stream_cursor *cursor)
{
	unpacker__delete(cursor->unpacker);
	free(cursor->payload);
	cursor->unpacker = NULL;
	cursor->payload = NULL;
}

static int open_chunk(const struct window *window, struct stream_cursor *cursor)
{
	const struct kept_chunk *chunk = cursor->pending.items[--cursor->pending.count].chunk;

	cursor->payload = malloc(MAX(chunk->header.size, 1));
	if (!cursor->payload)
		return -ENOMEM;
	if (ZSTD_decompressDCtx(window->context, cursor->payload, chunk->header.size, chunk->packed,
				chunk->header.packed_size) != chunk->header.size)
		return -EBADMSG;
	return unpacker__new(&chunk->header, cursor->payload, &cursor->unpacker);
}

static void advance_stream(struct reading *reading, unsigned int stream)
{
	struct stream_cursor *cursor = &reading->cursors[stream];
	uint64_t watermark = cursor->unpacker ? unpacker__watermark(cursor->unpacker) : MERGE_ENDED;

	if (watermark >= reading->to_ns) {
		close_chunk(cursor);
		watermark = MERGE_ENDED;
	}
	if (cursor->pending.count)
		watermark = MIN(watermark,
				cursor->pending.items[cursor->pending.count - 1].earliest_ns);
	merge__advance(reading->merge, stream, watermark);
}

static int feed_stream(struct reading *reading, unsigned int stream)
{
	struct stream_cursor *cursor = &reading->cursors[stream];
	int err = cursor->unpacker ? 0 : open_chunk(reading->window, cursor);
	const ssize_t count = err ?: unpacker__read(cursor->unpacker, reading->batch, BATCH);
	size_t kept = 0;

	if (count < 0)
		return count == -ENOMEM ? -ENOMEM :
					  log_error((int)count, "a chunk in memory is damaged");
	for (const struct event *event = reading->batch; event < reading->batch + count; event++) {
		if (event->time >= reading->from_ns && event->time < reading->to_ns)
			reading->batch[kept++] = *event;
	}
	err = merge__push(reading->merge, stream, reading->batch, kept);
	advance_stream(reading, stream);
	return err == -EBADMSG ? log_error(err, "the events in memory are too far out of order") :
				 err;
}

static int merge_streams(struct reading *reading, window_reader *read, void *ctx)
{
	int err = find_chunks(reading);

	for (unsigned int stream = 0; stream < reading->window->streams; stream++)
		advance_stream(reading, stream);
	while (!err) {
		const size_t count = merge__pop(reading->merge, reading->batch, BATCH);
		const int stream = merge__laggard(reading->merge);

		if (count)
			err = read(ctx, reading->batch, count);
		else if (stream >= 0)
			err = feed_stream(reading, (unsigned int)stream);
		else
			break;
	}
	return err;
}

int window__read(struct window *window, uint64_t from_ns, uint64_t to_ns, window_reader *read,
		 void *ctx)
{
	struct reading reading = {
		.window = window,
		.cursors = calloc(window->streams, sizeof(*reading.cursors)),
		.merge = merge__new(window->streams),
		.from_ns = from_ns,
		.to_ns = to_ns,
	};
	const int err = reading.cursors && reading.merge ? merge_streams(&reading, read, ctx) :
							   -ENOMEM;

	for (unsigned int stream = 0; reading.cursors && stream < window->streams; stream++) {
		close_chunk(&reading.cursors[stream]);
		vec__free(&reading.cursors[stream].pending);
	}
	free(reading.cursors);
	merge__delete(reading.merge);
	return err;
}

static int latest_first(const void *left, const void *right)
{
	const struct kept_chunk *a = *(struct kept_chunk *const *)left;
	const struct kept_chunk *b = *(struct kept_chunk *const *)right;

	return COMPARE(b->header.max_time, a->header.max_time);
}

int window__time_to_fit(struct window *window, uint64_t bytes, uint64_t *time_ns)
{
	chunk_list_t chunks = { 0 };
	uint64_t used = 0;
	int err = 0;

	*time_ns = 0;
	if (window->bytes <= bytes)
		return 0;
	pthread_mutex_lock(&window->lock);
	vec__for_each(&window->chunks, chunk) {
		if (!err)
			err = vec__push(&chunks, *chunk);
	}
	pthread_mutex_unlock(&window->lock);

	vec__sort(&chunks, latest_first);
	for (size_t i = 0; i < chunks.count && used <= bytes; i++) {
		used += size_of(&chunks.items[i]->header);
		*time_ns = used > bytes ? chunks.items[i]->header.max_time + 1 : 0;
	}
	vec__free(&chunks);
	return err;
}

void window__drop(struct window *window, uint64_t before_ns)
{
	size_t kept = 0;

	pthread_mutex_lock(&window->lock);
	vec__for_each(&window->chunks, chunk) {
		if ((*chunk)->header.max_time >= before_ns) {
			window->chunks.items[kept++] = *chunk;
			continue;
		}
		window->bytes -= size_of(&(*chunk)->header);
		free(*chunk);
	}
	window->chunks.count = kept;
	pthread_mutex_unlock(&window->lock);
}
