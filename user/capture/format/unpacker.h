/* Turns the payload of one chunk back into events, a few at a time. */
#ifndef WEFT_CAPTURE_FORMAT_UNPACKER_H
#define WEFT_CAPTURE_FORMAT_UNPACKER_H

#include <sys/types.h>

#include "capture/event.h"
#include "capture/format/chunk.h"

/* Few enough that a batch is still in the first-level cache when the caller reads it. */
#define UNPACKER_BATCH 256

struct unpacker;

/* The payload must outlive the unpacker and its events. Returns 0, -EBADMSG or -ENOMEM. */
int unpacker__new(const struct chunk_header *header, const void *payload,
		  struct unpacker **unpacker);
void unpacker__delete(struct unpacker *unpacker);

/* Returns how many events it wrote, 0 at the end, or -EBADMSG. Skips unknown types. */
ssize_t unpacker__read(struct unpacker *unpacker, struct event *events, size_t capacity);

/* No event still to be read is earlier. UINT64_MAX at the end. */
uint64_t unpacker__watermark(const struct unpacker *unpacker);

#endif
