/* Which release of V8 a binary has, and where that keeps things. */
#ifndef WEFT_UNWIND_RUNTIMES_V8_RELEASES_H
#define WEFT_UNWIND_RUNTIMES_V8_RELEASES_H

#include "unwind/runtimes/managed.h"
#include "unwind/runtimes/v8/lines.h"
#include "unwind/runtimes/v8/maglev.h"

#define V8_OPERAND_SCALES 3
#define V8_OPCODES_MAX	  256

struct v8_facts {
	struct v8_layout layout; /* with the file's own addresses */
	uint16_t
		uncompiled_type; /* the first of those that a function has for data before it runs */

	/* Some bytes of its code, by which the binary itself is told from a copy of its builtins. */
	uint64_t sample_address;
	uint8_t sample[16];

	uint32_t opcodes;
	uint8_t opcode_sizes[V8_OPERAND_SCALES *
			     V8_OPCODES_MAX]; /* all for one scale, then the next */

	int32_t translation_operands[V8_TRANSLATION_OPCODES]; /* zeros if they are not known */

	struct v8_line_cache lines; /* the only part that changes */
};

/* As a runtime's recognize. */
int v8__recognize(struct binary *binary, struct runtime_build *build);

#endif
