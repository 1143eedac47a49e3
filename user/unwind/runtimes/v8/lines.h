/* From a position in a script to its line. V8 seldom knows that itself, so the source is counted. */
#ifndef WEFT_UNWIND_RUNTIMES_V8_LINES_H
#define WEFT_UNWIND_RUNTIMES_V8_LINES_H

#include "unwind/runtimes/v8/heap.h"

#define V8_BLOCK_UNITS	     4096
#define V8_LINE_CACHE_BITS   14
#define V8_MARKED_BLOCK_BITS 12
#define V8_BLOCKS_A_READ     16

/* What is known of the blocks of sources, which never change. It begins as zeros. */
struct v8_line_cache {
	struct v8_line_count {
		uint64_t key;
		uint32_t lines; /* that end before the block */
	} counts[1 << V8_LINE_CACHE_BITS];

	/* A place in one of these is found without a look at the process. */
	struct v8_marked_block {
		struct v8_line_count start;
		uint64_t ends[V8_BLOCK_UNITS / 64]; /* a bit for each unit that ends a line */
	} marked[1 << V8_MARKED_BLOCK_BITS];

	uint16_t units[V8_BLOCKS_A_READ * V8_BLOCK_UNITS +
		       1]; /* of the blocks at hand, and one more */
};

/* The isolate is any number that no other has. Returns 0 if the line cannot be told. */
uint32_t v8_script__line(const struct v8_object *script, uint64_t isolate, uint32_t position,
			 struct v8_line_cache *cache);

#endif
