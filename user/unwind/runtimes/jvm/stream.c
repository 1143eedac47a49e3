#include "unwind/runtimes/jvm/stream.h"

#include "base/util.h"

/* A number has up to five bytes, of which all but the last are this or more. */
#define GOES_ON	   192
#define BYTE_SHIFT 6
#define LAST_SHIFT 24

uint8_t jvm_stream__byte(struct jvm_stream *stream)
{
	if (!stream->failed && stream->taken == stream->count) {
		stream->taken = 0;
		stream->count = MIN(stream->end - stream->next, sizeof(stream->bytes));
		stream->failed = stream->next >= stream->end ||
				 !memory__read(stream->memory, stream->next, stream->bytes,
					       stream->count);
		stream->next += stream->count;
	}
	return stream->failed ? 0 : stream->bytes[stream->taken++];
}

uint32_t jvm_stream__unsigned(struct jvm_stream *stream)
{
	/* From 20 on, no number has a byte of 0. */
	const uint32_t least = stream->facts->major >= 20;
	uint32_t sum = 0;

	for (unsigned int shift = 0;; shift += BYTE_SHIFT) {
		const uint32_t byte = jvm_stream__byte(stream);

		stream->failed |= byte < least;
		if (stream->failed)
			return 0;
		sum += (byte - least) << shift;
		if (byte < GOES_ON || shift == LAST_SHIFT)
			return sum;
	}
}

int32_t jvm_stream__signed(struct jvm_stream *stream)
{
	const uint32_t value = jvm_stream__unsigned(stream);

	return (int32_t)(value >> 1 ^ -(value & 1));
}
