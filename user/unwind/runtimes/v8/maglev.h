/*
 * Maglev's code has no table of positions. But for each call it says how to rebuild the frames of
 * the interpreter there, should it have to give up: a translation.
 */
#ifndef WEFT_UNWIND_RUNTIMES_V8_MAGLEV_H
#define WEFT_UNWIND_RUNTIMES_V8_MAGLEV_H

#include "unwind/runtimes/v8/heap.h"
#include "unwind/runtimes/v8/positions.h"

#define V8_TRANSLATION_OPCODES 40

struct v8_translated {
	int32_t offset;	 /* in the bytecode */
	int32_t literal; /* the function, among the code's literals */
};

/* The number of the call that returns to an offset, by the table that follows the code; or -1. */
int64_t v8_maglev__find_call(struct process_memory *memory, uint64_t table, uint64_t offset);

/*
 * Lists the frames of the translation that begins at an offset, outermost first. The operands are
 * how many each opcode has. Returns their number; 0 for damage, or if there is no room.
 */
size_t v8_maglev__translate(struct v8_bytes translations, size_t start, const int32_t *operands,
			    struct v8_translated *frames, size_t room);

#endif
