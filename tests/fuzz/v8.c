/*
 * Fuzzes the readers of V8's heap. The process has a small one, in which a function runs in each
 * tier, and an input is damage to that and to the sighting: words, each after where it goes.
 */
#include <string.h>

#include "base/util.h"
#include "fuzz/fuzz.h"
#include "unwind/runtimes/v8/releases.h"

#define BASE	      0x10000
#define HEAP_WORDS    512
#define CLOSURE_SHAPE 0x0203 /* three words, of which the last is a property */
#define INT(number)   ((uint64_t)(number) << 32)
#define OBJECT(type, ...)                                   \
	add_object(type, (const uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((const uint64_t[]){ __VA_ARGS__ }))

enum type {
	TWO_BYTES = 0,
	ONE_BYTE = V8_STRING_ONE_BYTE,
	PAIR = ONE_BYTE | 1,
	SLICE = ONE_BYTE | 3,
	SHARED = V8_STRING_TYPES,
	SCRIPT,
	DEBUG_INFO,
	SCOPE,
	BYTECODE,
	CODE,
	TABLE,
	ARRAY,
	UNCOMPILED,
};

struct __attribute__((packed)) damage {
	uint16_t at;
	uint64_t word;
};

static struct process {
	struct code_place places[V8_TIER_WASM];
	struct wire_excerpt excerpt;
	uint64_t heap[HEAP_WORDS];
} process;

static size_t used;

static struct v8_facts facts = {
	.layout.at = { .function_shared = 8,
		       .code_data = 8,
		       .code_table = 16,
		       .bytecode_positions = 24,
		       .bytecode_start = 32,
		       .module_extra = 8 },
	.layout.types = { .shared = SHARED,
			  .script = SCRIPT,
			  .debug_info = DEBUG_INFO,
			  .scope = SCOPE,
			  .bytecode = BYTECODE,
			  .code = CODE,
			  .table = TABLE },
	.uncompiled_type = UNCOMPILED,
	.sample_address = BASE,
	.translation_operands = { 2, 2 },
	.opcodes = 5,
	.opcode_sizes = { 1, 1, 1, 1, 2, 1, 1, 1, 1, 3, 1, 1, 1, 1, 5 },
};

/* After a map of its own. */
static uint64_t add_object(enum type type, const uint64_t *fields, size_t size)
{
	const uint64_t map = BASE + used * sizeof(uint64_t) + V8_TAG;

	process.heap[used + 1] = INT(type) | CLOSURE_SHAPE;
	process.heap[used + 2] = map;
	memcpy(&process.heap[used + 3], fields, size);
	used += 3 + size / sizeof(uint64_t);
	return map + 2 * sizeof(uint64_t);
}

static uint64_t add_bytes(enum type type, const char *bytes)
{
	uint64_t fields[3] = { INT(strlen(bytes)) };

	memcpy(fields + 1, bytes, MIN(strlen(bytes), sizeof(fields) - sizeof(*fields)));
	return add_object(type, fields, sizeof(fields));
}

static uint64_t add_function(uint64_t name, uint64_t script)
{
	const uint64_t scope = OBJECT(SCOPE, INT(V8_SCOPE_HAS_NAME | V8_SCOPE_HAS_INFERRED_NAME), 0,
				      0, 0, 0, name, 0, INT(9));

	return OBJECT(SHARED, 0, scope, 0, script, 0, INT(1));
}

static void make_heap(void)
{
	const uint64_t text = add_bytes(ONE_BYTE, "a.js\n\r\nb\nc");
	const uint64_t source = OBJECT(PAIR, INT(11), text, OBJECT(TWO_BYTES, INT(1), '\n'));
	const uint64_t script = OBJECT(SCRIPT, source, OBJECT(SLICE, INT(4), text, 0), 0, 0, 0, 0,
				       0, INT(7));
	const uint64_t outer = add_function(add_bytes(ONE_BYTE, "outer"), script);
	const uint64_t inner = add_function(add_bytes(ONE_BYTE, "inner"),
					    OBJECT(DEBUG_INFO, 0, 0, script));
	/* Position 5, on line 2, from the second instruction on. */
	const uint64_t bytecode = OBJECT(BYTECODE, INT(6), 0, add_bytes(TABLE, "\x06\x18"),
					 0x04000004);
	const uint64_t data = OBJECT(ARRAY, INT(8), 0, 0, OBJECT(ARRAY, INT(1), inner | V8_WEAK), 0,
				     0, INT(3), outer, OBJECT(TABLE, INT(16), 12, 0));
	const uint64_t closure = OBJECT(ARRAY, outer, text);
	const uint64_t runs[V8_TIER_WASM] = {
		[V8_TIER_INTERPRETED] = bytecode,
		[V8_TIER_BASELINE] = OBJECT(CODE, bytecode, add_bytes(TABLE, "\x01\x01\x09")),
		/* Position 7, on line 3, of the first inlined call. */
		[V8_TIER_OPTIMIZED] = OBJECT(CODE, data,
					     add_bytes(TABLE, "\x02\xa0\x80\x80\x80\x10")),
	};

	for (uint64_t tier = 0; tier < V8_TIER_WASM; tier++)
		process.places[tier] = (struct code_place){
			closure, 2, { 0, v8_function_id(INT(7), 1), tier | INT(3), runs[tier] }
		};
	process.excerpt = (struct wire_excerpt){ BASE, sizeof(process.heap) };
}

/* Returns the line of the innermost function, or -1. */
static int64_t describe(const struct process *damaged, enum v8_tier tier)
{
	struct runtime_build build = { managed_runtime__named("V8"), .facts = &facts };
	struct process_memory memory = { .excerpts = (const char *)&damaged->excerpt,
					 .excerpts_size = sizeof(damaged->excerpt) +
							  sizeof(damaged->heap) };
	const struct wire_sighting sighting = { .code = damaged->places[tier] };
	struct strbuf name = { 0 };
	struct frame frame;
	int64_t line = -1;

	build.runtime->lay_out(&build, &memory,
			       &(struct runtime_layout){ .bias = sighting.code.place });
	if (build.runtime->describe(&build, &memory, &sighting, &name) && name.size) {
		char *rest = strdup(strbuf__text(&name)), *copy = rest;

		while (code_name__take(&rest, &frame)) {
			REQUIRE(*frame.function);
			line = frame.line;
		}
		REQUIRE(line >= 0);
		free(copy);
	}
	strbuf__free(&name);
	return line;
}

/* Maglev's two tables are taken straight from the input. */
static void read_as_maglev(const uint8_t *data, size_t size)
{
	const struct wire_excerpt excerpt = { BASE, size };
	char *bytes = malloc(sizeof(excerpt) + size);
	struct process_memory memory = { .excerpts = bytes,
					 .excerpts_size = sizeof(excerpt) + size };
	int32_t operands[V8_TRANSLATION_OPCODES];
	struct v8_translated frames[4];

	REQUIRE(bytes);
	memcpy(bytes, &excerpt, sizeof(excerpt));
	memcpy(bytes + sizeof(excerpt), data, size);
	for (int32_t i = 0; i < V8_TRANSLATION_OPCODES; i++)
		operands[i] = (i + 2) % 4;
	REQUIRE(v8_maglev__find_call(&memory, BASE, 2) >= -1);
	REQUIRE(v8_maglev__translate((struct v8_bytes){ (uint8_t *)bytes + sizeof(excerpt), size },
				     size / 2, operands, frames,
				     ARRAY_SIZE(frames)) <= ARRAY_SIZE(frames));
	free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct process damaged;
	struct damage damage;

	if (!used) {
		make_heap();
		REQUIRE(describe(&process, V8_TIER_UNKNOWN) == 0);
		REQUIRE(describe(&process, V8_TIER_INTERPRETED) == 2);
		REQUIRE(describe(&process, V8_TIER_BASELINE) == 2);
		REQUIRE(describe(&process, V8_TIER_OPTIMIZED) == 3);
	}
	read_as_maglev(data, size);
	damaged = process;
	for (; size >= sizeof(damage); data += sizeof(damage), size -= sizeof(damage)) {
		const size_t words = offsetof(struct process, heap) / sizeof(uint64_t) + used;
		uint64_t *word;

		memcpy(&damage, data, sizeof(damage));
		word = (uint64_t *)&damaged + damage.at / 2 % words;
		/* Few words that are made up would point to an object. */
		*word = damage.at % 2 ? *word ^ damage.word : process.heap[damage.word % used];
	}
	for (enum v8_tier tier = 0; tier < V8_TIER_WASM; tier++)
		describe(&damaged, tier);
	return 0;
}
