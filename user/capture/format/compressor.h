/* Compresses the payloads of chunks. One thread at a time may use each. */
#ifndef WEFT_CAPTURE_FORMAT_COMPRESSOR_H
#define WEFT_CAPTURE_FORMAT_COMPRESSOR_H

#include <sys/uio.h>

#include "capture/format/chunk.h"

struct compressor;

/* Returns NULL without memory. */
struct compressor *compressor__new(void);
void compressor__delete(struct compressor *compressor);

/* Whether a chunk can hold a payload of this size. */
bool compressor__takes(size_t size);

/*
 * Joins the parts, sets the header's sizes and payload_crc, and points packed at the result, which
 * lasts until the next call. Returns 0, -ENOMEM, or -E2BIG if that is more than a chunk may hold.
 */
int compressor__run(struct compressor *compressor, const struct iovec *parts, size_t count,
		    struct chunk_header *header, const void **packed);

#endif
