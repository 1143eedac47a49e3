/* Takes numbers off bytes of either order. Beyond their end it gives zeros, and remembers that. */
#ifndef WEFT_IMPORT_PERF_DATA_BYTES_H
#define WEFT_IMPORT_PERF_DATA_BYTES_H

#include "base/slice.h"

struct bytes {
	struct slice left;
	bool is_big_endian;
	bool is_short;
};

static inline struct bytes bytes__take(struct bytes *bytes, uint64_t size)
{
	const char *start = bytes->left.start;

	bytes->is_short |= size > slice__size(bytes->left);
	bytes->left.start = bytes->is_short ? bytes->left.end : start + size;
	return (struct bytes){ { start, bytes->is_short ? start : bytes->left.start },
			       bytes->is_big_endian,
			       bytes->is_short };
}

/* The count comes from the input, and may be any. */
static inline struct bytes bytes__take_array(struct bytes *bytes, uint64_t count, size_t each)
{
	return bytes__take(bytes, count > UINT32_MAX ? UINT64_MAX : count * each);
}

static inline uint64_t bytes__number(struct bytes *bytes, size_t size)
{
	const struct bytes taken = bytes__take(bytes, size);
	uint64_t number = 0;

	for (size_t i = 0; !taken.is_short && i < size; i++)
		number = number << 8 |
			 (uint8_t)taken.left.start[bytes->is_big_endian ? i : size - 1 - i];
	return number;
}

static inline uint16_t bytes__u16(struct bytes *bytes)
{
	return (uint16_t)bytes__number(bytes, sizeof(uint16_t));
}

static inline uint32_t bytes__u32(struct bytes *bytes)
{
	return (uint32_t)bytes__number(bytes, sizeof(uint32_t));
}

static inline uint64_t bytes__u64(struct bytes *bytes)
{
	return bytes__number(bytes, sizeof(uint64_t));
}

/* Of a word that they held. Compilers for big-endian machines lay bit fields out from the top. */
static inline unsigned int bytes__field(const struct bytes *bytes, uint64_t word,
					unsigned int first, unsigned int width)
{
	return (unsigned int)(word >> (bytes->is_big_endian ? 64 - first - width : first)) &
	       ((1U << width) - 1);
}

/* What comes before the first NUL, or all that is left. */
static inline struct slice bytes__text(struct bytes bytes)
{
	const struct slice left = bytes.left;

	return (struct slice){ left.start,
			       slice__is_empty(left) ?
				       left.end :
				       left.start + strnlen(left.start, slice__size(left)) };
}

#endif
