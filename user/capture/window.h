/*
 * A raw capture that is kept in memory, as its compressed chunks, and can be read while it grows.
 * Any thread may add chunks. One thread does all the rest.
 */
#ifndef WEFT_CAPTURE_WINDOW_H
#define WEFT_CAPTURE_WINDOW_H

#include "capture/event.h"
#include "capture/format/chunk.h"

struct window;

int window__new(unsigned int streams, struct window **window);
void window__delete(struct window *window);

/* For the writer. Both copy what they are given. */
int window__add_chunk(struct window *window, const struct chunk_header *header, const void *packed);
int window__add_names(struct window *window, const struct names *names);

struct names *window__names(struct window *window);

/* For the caller: numbers whose names it means to forget. One that is added again leaves the set. */
struct hashmap *window__stale_names(struct window *window, enum name_kind kind);

/* Every event before this time is in. UINT64_MAX once the writer has finished. */
uint64_t window__watermark(struct window *window);

/* The memory that its chunks take. Any thread may ask. */
uint64_t window__bytes(const struct window *window);

/* An error ends the reading. The events are valid during the call. */
typedef int window_reader(void *ctx, const struct event *events, size_t count);

/* Gives the events from from_ns to before to_ns, in order. to_ns is not past the watermark. */
int window__read(struct window *window, uint64_t from_ns, uint64_t to_ns, window_reader *read,
		 void *ctx);

/* The earliest time for which the chunks that reach it fit in so many bytes. */
int window__time_to_fit(struct window *window, uint64_t bytes, uint64_t *time_ns);

/* Frees the chunks that hold only earlier events. */
void window__drop(struct window *window, uint64_t before_ns);

#endif
