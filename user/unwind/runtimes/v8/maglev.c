#include "unwind/runtimes/v8/maglev.h"

#include <stdlib.h>
#include <string.h>

#define CALLS_MAX (1 << 16)

/* The bits of a table's format: whether it has translations, and the sizes of three fields. */
#define HAS_TRANSLATIONS  1
#define REGISTERS_SIZE(f) ((f) >> 1 & 7)
#define OFFSET_SIZE(f)	  ((f) >> 4 & 7)
#define NUMBER_SIZE(f)	  ((f) >> 7 & 7)

enum opcode {
	OP_LAST_INTERPRETED_FRAME = 1,
	OP_BEGIN = 12,				/* and the next */
	OP_REPEAT = V8_TRANSLATION_OPCODES - 1, /* those above it have their count in them */
};

struct table_header {
	uint32_t count, format;
	uint32_t slots[2];
};

struct operation {
	uint8_t opcode;
	uint64_t operands[2]; /* the first ones */
};

struct cursor {
	struct v8_bytes bytes;
	const int32_t *operands;
	size_t at;
};

static uint64_t take_number(const uint8_t **at, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, *at, size);
	*at += size;
	return number;
}

/* Once the code has been given up, its calls return to a second place. */
int64_t v8_maglev__find_call(struct process_memory *memory, uint64_t table, uint64_t offset)
{
	struct table_header header;
	int64_t found = -1;
	uint8_t *entries;
	size_t size;

	if (!memory__read(memory, table, &header, sizeof(header)) ||
	    !(header.format & HAS_TRANSLATIONS) || !header.count || header.count > CALLS_MAX)
		return -1;
	size = 2 * OFFSET_SIZE(header.format) + NUMBER_SIZE(header.format) + 1 +
	       REGISTERS_SIZE(header.format);
	entries = malloc(header.count * size);
	if (!entries || !memory__read(memory, table + sizeof(header), entries, header.count * size))
		header.count = 0;
	for (size_t i = 0; found < 0 && i < header.count; i++) {
		const uint8_t *at = entries + i * size;
		const uint64_t first = take_number(&at, OFFSET_SIZE(header.format));
		const uint64_t number = take_number(&at, NUMBER_SIZE(header.format));
		const uint64_t second = take_number(&at, OFFSET_SIZE(header.format));

		/* The last two count from 1. */
		if (first == offset || second == offset + 1)
			found = (int64_t)number - 1;
	}
	free(entries);
	return found;
}

static bool take_operation(struct cursor *cursor, struct operation *operation)
{
	if (cursor->at >= cursor->bytes.size)
		return false;
	*operation = (struct operation){ cursor->bytes.data[cursor->at++] };
	if (operation->opcode > OP_REPEAT) {
		*operation = (struct operation){ OP_REPEAT,
						 { operation->opcode - V8_TRANSLATION_OPCODES } };
		return true;
	}
	for (int32_t i = 0; i < cursor->operands[operation->opcode]; i++) {
		uint64_t operand;

		if (!v8_bytes__varint(cursor->bytes, &cursor->at, &operand))
			return false;
		if (i < 2)
			operation->operands[i] = operand;
	}
	return true;
}

static bool begins(const struct operation *operation)
{
	return operation->opcode == OP_BEGIN || operation->opcode == OP_BEGIN + 1;
}

static int32_t with_sign(uint64_t operand)
{
	const int32_t size = (int32_t)(operand >> 1 & INT32_MAX);

	return operand & 1 ? -size : size;
}

/* A translation names an earlier one, and may repeat what that has at the same place. */
size_t v8_maglev__translate(struct v8_bytes translations, size_t start, const int32_t *operands,
			    struct v8_translated *frames, size_t room)
{
	struct cursor own = { translations, operands, start }, basis = own;
	struct operation operation, earlier;
	uint64_t repeats = 0;
	size_t count = 0;

	if (!take_operation(&own, &operation) || !begins(&operation))
		return 0;
	basis.at -= operation.operands[0];
	take_operation(&basis, &earlier);
	while (repeats || (take_operation(&own, &operation) && !begins(&operation))) {
		const bool has_earlier = take_operation(&basis, &earlier);

		if (!repeats && operation.opcode == OP_REPEAT)
			repeats = operation.operands[0];
		if (repeats) {
			if (!has_earlier)
				return 0;
			operation = earlier;
			repeats--;
		}
		if (operation.opcode > OP_LAST_INTERPRETED_FRAME)
			continue;
		if (count == room)
			return 0;
		frames[count++] = (struct v8_translated){ with_sign(operation.operands[0]),
							  with_sign(operation.operands[1]) };
	}
	return count;
}
