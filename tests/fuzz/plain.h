/*
 * A capture in a form that survives mutation. After a struct plain_head, each chunk is a header and
 * a payload that is not compressed, and that reaches to the next CHUNK_MAGIC. Sizes and checksums
 * are filled in, and so is an empty index. A header's sequence, preceding, latest and index_offset
 * are added to their right values.
 */
#ifndef WEFT_TESTS_PLAIN_H
#define WEFT_TESTS_PLAIN_H

#include <stdint.h>

enum plain_flag {
	PLAIN_SEALED = 1 << 0,
	PLAIN_VERBATIM = 1 << 1, /* what follows the head is the file itself */
};

struct plain_head {
	uint8_t command; /* which one reads the file */
	uint8_t flags;
	uint8_t streams;
};

#define PLAIN_COMMANDS 35

/* A seed has its checkpoint just before this time, and some commands seek to it. */
#define PLAIN_CHECKPOINT_NS 1000000000000

#endif
