/*
 * Fuzzes the readers of HotSpot's structures. They form a graph that mutation would never find, so
 * this has a tiny VM that is whole, and an input is a list of bytes to change in it. What weft has
 * learned of that VM came from the process too, and can be changed as well.
 */
#include <string.h>

#include "fuzz/fuzz.h"
#include "unwind/runtimes/jvm/facts.h"

extern const struct managed_runtime jvm_runtime;

struct symbol {
	struct jvm_symbol head;
	char text[10];
};

/* A Method, its ConstMethod, its pool and its class in one. */
struct method {
	uint64_t self, class_name, fields;
	uint16_t words, unused, code_size, name, flags, source, field_count, more;
	uint8_t code[2], lines[6];
	uint64_t constants[4];
};

struct nmethod {
	struct jvm_block block;
	uint64_t method, scopes_at;
	uint32_t id, metadata_at, places_at, places_end;
	uint64_t metadata[1];
	uint8_t scopes[8];
	struct jvm_place places[2];
};

/* The addresses of the process are offsets in this. */
struct vm {
	uint64_t null;
	struct jvm_facts facts;
	struct code_place interpreted, compiled;

	struct symbol symbols[4];
	struct method method;
	struct nmethod nmethod;
	uint8_t fields[24];
	uint64_t class;

	uint64_t queue_at, queue[3], codelets[3][2];
	uint64_t heaps_at, heaps[2], heap_at, heap[3], code_end;
	uint64_t fields_at, table[3][6], types_at, types[2][5], flags_at, flag[2], flag_count;
	char texts[6][24], beyond[80];
};

#define AT(member)	   offsetof(struct vm, member)
#define IN_METHOD(member)  offsetof(struct method, member)
#define IN_NMETHOD(member) (offsetof(struct nmethod, member) - sizeof(struct jvm_block))
#define NMETHOD		   (AT(nmethod) + sizeof(struct jvm_block))
#define SYMBOL(text)                             \
	{                                        \
		{ 1, 0, sizeof(text) - 1 }, text \
	}
#define STAMP(text) ((uint64_t)(sizeof(text) - 1) << 16)

static const struct vm whole = {
	.facts = {
		.fields_table = AT(fields_at), .types_table = AT(types_at),
		.complete = true, .major = 17,
		.at = {
			.nmethod_method = IN_NMETHOD(method), .nmethod_id = IN_NMETHOD(id),
			.nmethod_places = IN_NMETHOD(places_at),
			.nmethod_places_end = IN_NMETHOD(places_end),
			.const_size = IN_METHOD(code), .const_words = IN_METHOD(words),
			.const_code_size = IN_METHOD(code_size), .const_name = IN_METHOD(name),
			.pool_size = IN_METHOD(constants), .class_name = IN_METHOD(class_name),
			.pool_source = IN_METHOD(source),
		},
		.own = {
			.heap_map = 8, .heap_shift = 16, .list_items = 8,
			.queue_limit = 8, .queue_end = 16, .codelet_description = 8,
			.nmethod_scopes = IN_NMETHOD(scopes_at),
			.nmethod_metadata = IN_NMETHOD(metadata_at),
			.method_flags = IN_METHOD(flags), .const_flags = IN_METHOD(flags),
			.class_fields = IN_METHOD(fields),
			.class_field_count = IN_METHOD(field_count),
			.flag_size = 16, .flag_value = 8,
		},
		.variables = {
			.major = AT(facts.major), .code_start = AT(heap), .code_end = AT(code_end),
			.heaps = AT(heaps_at), .interpreter = AT(queue_at), .call_return = AT(heap),
			.thread_class = AT(class), .string_class = AT(class),
			.flags = AT(flags_at), .flag_count = AT(flag_count),
		},
		.compresses_references = AT(flag_count), .compresses_classes = AT(flag_count),
	},
	.interpreted = { AT(method), 1, { AT(symbols[0]), AT(symbols[1]),
					  STAMP("a/B+0x1") << 32 | STAMP("name"), 0x0400ff0a } },
	.compiled = { NMETHOD, JVM_PLACE_COMPILED | JVM_PLACE_LOOSE | 6, { 7, AT(method) } },

	.symbols = { SYMBOL("a/B+0x1"), SYMBOL("name"), SYMBOL("B.java"), SYMBOL("value") },
	.method = { AT(method), AT(symbols[0]), AT(fields), IN_METHOD(constants) / 8,
		    .code_size = 2, .name = 1, .flags = 1, .source = 2, .field_count = 1,
		    .lines = { 0x0a, 0xff, 0, 4 },
		    .constants = { 0, AT(symbols[1]), AT(symbols[2]), AT(symbols[3]) } },
	.nmethod = { { 1, 1 }, AT(method), AT(nmethod.scopes), 7, IN_NMETHOD(metadata),
		     IN_NMETHOD(places), IN_NMETHOD(places[2]), { AT(method) },
		     { 0, 0, 1, 2, 1, 1, 1 }, { { 4, 4 }, { 8, 4 } } },
	.fields = { 20, 0, 0, 0, 3, 1, 3, 0, 1, 1, 1, 1, 48 },
	.class = AT(method),

	.queue_at = AT(queue), .queue = { AT(codelets), 48, 48 },
	.codelets = { { 16, AT(texts[0]) }, { 16, AT(texts[1]) }, { 16, AT(texts[2]) } },
	.heaps_at = AT(heaps), .heaps = { 1, AT(heap_at) },
	.heap_at = AT(heap), .heap = { 4096, 8192, 7 }, .code_end = 8192,
	.fields_at = AT(table), .table = { { AT(texts[2]), AT(texts[3]), 0, 1, 0, AT(queue_at) },
					   { AT(texts[4]), AT(texts[5]), 0, 0, 8 } },
	.types_at = AT(types), .types = { { AT(texts[4]), 0, 0, 0, 16 } },
	.flags_at = AT(flag), .flag = { AT(texts[5]), AT(flag_count) }, .flag_count = 1,
	.texts = { "return entry points", "method entry point", "AbstractInterpreter", "_code",
		   "JVMFlag", "_addr" },
};

struct excerpt {
	struct wire_excerpt head;
	struct vm vm;
};

static struct process_memory memory_of(const struct excerpt *excerpt)
{
	return (struct process_memory){ .excerpts = (const char *)excerpt,
					.excerpts_size = sizeof(*excerpt) };
}

/* Returns how many functions it names. */
static int describe(const struct runtime_build *build, const struct excerpt *excerpt,
		    const struct code_place *code)
{
	const struct wire_sighting sighting = { .code = *code };
	struct process_memory memory = memory_of(excerpt);
	struct strbuf name = { 0 };
	struct frame frame;
	int count = 0;

	if (jvm_runtime.describe(build, &memory, &sighting, &name)) {
		char *rest = (char *)strbuf__text(&name);

		for (; code_name__take(&rest, &frame); count++)
			REQUIRE(strlen(frame.function) >= strlen("A.b"));
		REQUIRE(count);
	}
	strbuf__free(&name);
	return count;
}

/* Returns whether all of it was understood. */
static bool read_vm(const struct excerpt *excerpt)
{
	struct jvm_facts facts = excerpt->vm.facts;
	struct runtime_build build = { &jvm_runtime, .facts = &facts };
	struct process_memory memory = memory_of(excerpt);
	struct runtime_layout layout = { 0 };
	const int err = jvm_runtime.lay_out(&build, &memory, &layout);
	const int interpreted = describe(&build, excerpt, &excerpt->vm.interpreted);
	const int compiled = describe(&build, excerpt, &excerpt->vm.compiled);

	return !err && interpreted == 1 && compiled == 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct excerpt excerpt = { { 0, sizeof(whole) }, whole };
	uint8_t *const bytes = (uint8_t *)&excerpt.vm;

	REQUIRE(read_vm(&excerpt));
	for (size_t i = 0; i + 3 <= size; i += 3)
		bytes[(size_t)(data[i] << 8 | data[i + 1]) % sizeof(whole)] = data[i + 2];
	/* These two are weft's own, and have only the values that it gives them. */
	excerpt.vm.facts.complete = !(size % 3);
	excerpt.vm.facts.major = size & 1 ? 21 : 17;
	read_vm(&excerpt);
	return 0;
}
