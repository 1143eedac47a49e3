#include "unwind/runtimes/v8/positions.h"

#define VARINT_MORE 0x80
#define VARINT_BITS 7

#define POSITION_EXTERNAL 1 /* in V8's own source */
#define OFFSET_BITS	  30
#define INLINING_BITS	  16

/* The first opcodes are prefixes, which scale the operands of the next: by 2, 4, 2 and 4. */
#define PREFIXES 4

/* The place of what a function does before its first instruction. */
#define FUNCTION_ENTRY (-1)

bool v8_bytes__varint(struct v8_bytes bytes, size_t *at, uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; *at < bytes.size && shift < 64; shift += VARINT_BITS) {
		const uint8_t byte = bytes.data[(*at)++];

		*value |= (uint64_t)(byte & (VARINT_MORE - 1)) << shift;
		if (!(byte & VARINT_MORE))
			return true;
	}
	return false;
}

struct v8_position v8_position__unpack(uint64_t packed)
{
	if (packed & POSITION_EXTERNAL)
		return (struct v8_position){ -1, -1 };
	return (struct v8_position){
		(int32_t)(packed >> 1 & ((1U << OFFSET_BITS) - 1)) - 1,
		(int32_t)(packed >> (1 + OFFSET_BITS) & ((1U << INLINING_BITS) - 1)) - 1,
	};
}

/*
 * An entry is two steps, with their signs in the lowest bit. That of the step in the code only says
 * whether a statement begins there.
 */
struct v8_position v8_position__find(struct v8_bytes table, int64_t place)
{
	uint64_t packed = 0, code_step, step;
	int64_t start = FUNCTION_ENTRY;
	size_t at = 0;

	while (at < table.size) {
		if (!v8_bytes__varint(table, &at, &code_step) ||
		    !v8_bytes__varint(table, &at, &step))
			return v8_position__unpack(0);
		start += (uint32_t)(code_step >> 1);
		if (start > place)
			break;
		packed += step & 1 ? ~(step >> 1) : step >> 1;
	}
	return v8_position__unpack(packed);
}

/* 0 for what is no instruction. */
static size_t instruction_size(struct v8_bytes bytecode, size_t at, const uint8_t *sizes,
			       uint32_t opcodes)
{
	const bool has_prefix = at < bytecode.size && bytecode.data[at] < PREFIXES;
	const size_t scale = has_prefix ? 1 + bytecode.data[at] % 2U : 0;

	at += has_prefix;
	if (at >= bytecode.size || bytecode.data[at] >= opcodes)
		return 0;
	return (size_t)has_prefix + sizes[scale * opcodes + bytecode.data[at]];
}

/* The table has the size of the prologue, and then that of the code for each instruction. */
bool v8_baseline__find(struct v8_bytes table, struct v8_bytes bytecode, const uint8_t *sizes,
		       uint32_t opcodes, int64_t *place)
{
	int64_t offset = FUNCTION_ENTRY, end = 0;
	size_t at = 0, size = 1;
	uint64_t length;

	while (size && v8_bytes__varint(table, &at, &length)) {
		end += (uint32_t)length;
		if (end > *place) {
			*place = offset;
			return true;
		}
		offset += (int64_t)size;
		size = instruction_size(bytecode, (size_t)offset, sizes, opcodes);
	}
	return false;
}
