/*
 * Puts the events of several streams, each nearly in order, into the order of (time, stream,
 * sequence). An event comes out once the watermarks say that none can precede it. Does no I/O.
 */
#ifndef WEFT_CAPTURE_FORMAT_MERGE_H
#define WEFT_CAPTURE_FORMAT_MERGE_H

#include "capture/event.h"

#define MERGE_ENDED UINT64_MAX /* the watermark of a stream that has no more events */

struct merge;

/* Needs at least one stream. Returns NULL without memory. */
struct merge *merge__new(unsigned int streams);
void merge__delete(struct merge *merge);

/*
 * Copies the events with their text. One that is behind its stream's watermark is raised to it,
 * and counts as late. Returns 0, -ENOMEM, or -EBADMSG if the streams are far from in order.
 */
int merge__push(struct merge *merge, unsigned int stream, const struct event *events, size_t count);

/* Promises that no event still to be pushed to the stream is earlier. */
void merge__advance(struct merge *merge, unsigned int stream, uint64_t watermark);

/* Writes the events that are ready, and returns how many. Their text lasts until the next call. */
size_t merge__pop(struct merge *merge, struct event *events, size_t capacity);

/* When nothing is ready: the stream that must advance first, or -1 if all have ended. */
int merge__laggard(const struct merge *merge);

uint64_t merge__late(const struct merge *merge);

/* The size of the events that wait, with their text. */
uint64_t merge__bytes(const struct merge *merge);

#endif
