/* The headers of a capture file and their limits, as docs/format.md specifies them. */
#ifndef WEFT_CAPTURE_FORMAT_CHUNK_H
#define WEFT_CAPTURE_FORMAT_CHUNK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

#define FORMAT_VERSION 1
#define FILE_MAGIC     "\x89weft\r\n\x1a"
#define CHUNK_MAGIC    "\x89wch"

#define STREAMS_MAX	  65536
#define CHUNK_SIZE_MAX	  (32 * MIB) /* packed or not */
#define CHUNK_RECORDS_MAX (1U << 20)
#define EVENT_TEXT_MAX	  (4 * MIB)

/* What a file may make its reader hold: a base, and a multiple of the file's own size. */
#define HELD_BASE     (128 * MIB)
#define HELD_PER_BYTE 1024

struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t flags;
	uint32_t streams;
	uint32_t crc;
};

#define FILE_SEALED (1 << 0)

/* Stored in captures: only grows. */
enum chunk_kind {
	CHUNK_INFO = 1,
	CHUNK_NAMES = 2,
	CHUNK_EVENTS = 3,
	CHUNK_WATERMARK = 4,
	CHUNK_END = 5,
	CHUNK_CHECKPOINT = 6,
	CHUNK_INDEX = 7,
	CHUNK_STACKS = 8,
	CHUNK_ADDRESSES = 9,
	CHUNK_LIVES = 10,
};

struct chunk_header {
	char magic[4];
	uint16_t kind;
	uint16_t stream;
	uint32_t packed_size;
	uint32_t size;

	/* Of this chunk's events. */
	uint32_t records; /* with loss events */
	uint32_t events;  /* without */
	uint64_t lost;
	uint64_t min_time;
	uint64_t max_time; /* with the spans of loss events */
	union {
		uint64_t disorder;     /* the most that an event is behind an earlier one */
		uint64_t index_offset; /* CHUNK_END: of the index, or 0 */
	};
	uint32_t late;

	/* Of the whole file so far, so that a reader can tell what a damaged stretch held. */
	uint32_t sequence;  /* earlier chunks of events */
	uint64_t preceding; /* their events and lost */
	uint64_t latest;    /* their greatest max_time */
	uint64_t watermark; /* no later chunk, of any stream, holds an earlier event */

	uint32_t payload_crc;
	uint32_t crc;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they are");
_Static_assert(sizeof(struct file_header) == 24 && sizeof(struct chunk_header) == 96,
	       "headers have no padding");

uint32_t checksum(const void *data, size_t size);

/* What the crc of each should be. */
uint32_t file_header__checksum(const struct file_header *header);
uint32_t chunk_header__checksum(const struct chunk_header *header);

/* Whether it has its magic and its checksum, and keeps to the limits. */
bool chunk_header__is_valid(const struct chunk_header *header);

#endif
