/* From an instruction to its position in the source, by V8's tables. */
#ifndef WEFT_UNWIND_RUNTIMES_V8_POSITIONS_H
#define WEFT_UNWIND_RUNTIMES_V8_POSITIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct v8_bytes {
	uint8_t *data;
	size_t size;
};

/* Seven bits in each byte, the lowest first. Moves past it. */
bool v8_bytes__varint(struct v8_bytes bytes, size_t *at, uint64_t *value);

struct v8_position {
	int32_t offset;	  /* in the script; -1 for none */
	int32_t inlining; /* the number of the inlined call that it lies in; -1 for none */
};

struct v8_position v8_position__unpack(uint64_t packed);

/* The place is an offset in bytecode or in optimized code. */
struct v8_position v8_position__find(struct v8_bytes table, int64_t place);

/*
 * Turns an offset in baseline code into one in its bytecode. The sizes are those of each opcode,
 * for each scale of its operands.
 */
bool v8_baseline__find(struct v8_bytes table, struct v8_bytes bytecode, const uint8_t *sizes,
		       uint32_t opcodes, int64_t *place);

#endif
