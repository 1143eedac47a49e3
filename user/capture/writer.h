/* Appends events to a capture file. docs/format.md specifies the file. */
#ifndef WEFT_CAPTURE_WRITER_H
#define WEFT_CAPTURE_WRITER_H

#include <errno.h>
#include <sys/types.h>

#include "capture/addresses.h"
#include "capture/event.h"
#include "capture/info.h"
#include "capture/lives.h"
#include "capture/stacks.h"
#include "capture/window.h"

struct capture_writer;

/* A sequence of events, nearly in time order. One thread at a time may use each. */
struct capture_stream;

/* The failure of a writer whose next chunk would pass max_bytes. It alone is not reported. */
#define CAPTURE_FULL (-EOVERFLOW)

/* Takes the place of write() on the file. Both return 0 or a negative errno, and report nothing. */
struct capture_output {
	int (*write)(void *ctx, const void *data, size_t size);
	int (*sync)(void *ctx); /* returns once all that it was given has been written */
	void *ctx;
};

struct capture_writer_opts {
	int fd;		  /* empty and open for writing; stays the caller's */
	const char *path; /* for messages */
	unsigned int streams;
	bool sealed;		      /* then there is one stream, and it is in time order */
	uint64_t late;		      /* of the capture that this one is made from */
	uint64_t max_bytes;	      /* 0 for no bound */
	struct window *window;	      /* takes the chunks in place of a file; then fd is -1 */
	struct capture_output output; /* or all zeros */
};

/*
 * Writes the file's header, and holds a flock() on it until it is finished or the writer deleted.
 * The first failure of any call is reported, and sticks.
 */
int capture_writer__new(const struct capture_writer_opts *opts, struct capture_writer **writer);
void capture_writer__delete(struct capture_writer *writer);

/* The info comes before any event. Both may come again later; the last word counts. */
int capture_writer__add_info(struct capture_writer *writer, const struct capture_info *info);
int capture_writer__add_names(struct capture_writer *writer, const struct names *names);

/* Once, for a sealed file, or for an import whose frames come with their names. */
int capture_writer__add_stacks(struct capture_writer *writer, const struct stack_table *table);
int capture_writer__add_addresses(struct capture_writer *writer, const struct address_table *table);

/* After the events of a sealed capture. It spoils the list. */
int capture_writer__add_lives(struct capture_writer *writer, life_list_t *lives);

/*
 * A sealed file takes checkpoints between its chunks, as often as their share of its size allows.
 * Ask after each capture_stream__add_some(). One that is then added stands for all events so far;
 * the writer does not look into it, and leaves it out if it is too big after all.
 */
bool capture_writer__wants_checkpoint(const struct capture_writer *writer);
int capture_writer__add_checkpoint(struct capture_writer *writer, const void *data, size_t size);

/* Flushes every stream, and writes the final info, a sealed file's index, and the end marker. */
int capture_writer__finish(struct capture_writer *writer, const struct capture_info *info);

/* Waits until the file has every chunk so far, as it has at once without an output. */
int capture_writer__sync(struct capture_writer *writer);

/* Any thread may ask. */
uint64_t capture_writer__bytes(const struct capture_writer *writer);

struct capture_stream *capture_writer__stream(struct capture_writer *writer, unsigned int index);

/*
 * Copies the events, which costs far less for each if they are many. Writes the chunks that fill.
 */
int capture_stream__add_many(struct capture_stream *stream, const struct event *events,
			     size_t count);

/* The same for one event or more, but it stops at least where a chunk ends. Returns how many. */
ssize_t capture_stream__add_some(struct capture_stream *stream, const struct event *events,
				 size_t count);

static inline int capture_stream__add(struct capture_stream *stream, const struct event *event)
{
	return capture_stream__add_many(stream, event, 1);
}

/*
 * Promises that no event still to be added is earlier. One that is counts as late, and is raised
 * to the watermark. The next chunk carries the promise.
 */
void capture_stream__advance(struct capture_stream *stream, uint64_t watermark);

/*
 * Writes what the stream holds, and frees its memory. A file that is cut short is trusted up to
 * the least watermark of the last round in which every stream was flushed, so flush idle ones too:
 * that costs one small chunk for the whole round.
 */
int capture_stream__flush(struct capture_stream *stream);

#endif
