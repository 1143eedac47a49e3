/* Fuzzes all that weft asks of a binary: symbols, source lines, and unwinding through it. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/util.h"
#include "fuzz/fuzz.h"
#include "record/calls/sites.h"
#include "symbols/matching.h"
#include "symbols/runtime.h"
#include "unwind/runtimes/managed.h"
#include "unwind/unwinder.h"

#define NUMBER	    2
#define MAPPED_AT   0x10000000
#define STACK_AT    0x7f0000000000
#define STACK_WORDS 128
#define PLACES_MAX  48
#define INLINED_MAX 8

struct places {
	uint64_t offsets[PLACES_MAX];
	size_t count;
};

static void look_up(struct binary *binary, uint64_t address, struct places *places)
{
	struct location locations[INLINED_MAX];
	const int count = binary__find_lines(binary, address, locations, INLINED_MAX);
	struct variable variable;

	REQUIRE(count >= 1 && count <= INLINED_MAX);
	for (int i = 0; i < count; i++)
		printf("%s %s\n", locations[i].function ?: "", locations[i].source ?: "");
	REQUIRE((unsigned int)binary__find_frames(binary,
						  (struct frame_query){ address, address % 2 },
						  locations, INLINED_MAX) <= INLINED_MAX);
	REQUIRE(!binary__find_variable(binary, address, &variable));
	if (places->count < PLACES_MAX)
		places->count += binary__code_offset(binary, address, 1,
						     &places->offsets[places->count]);
}

static void look_up_all(struct binary *binary, size_t size, struct places *places)
{
	struct hashmap matches = { 0 };
	struct strbuf near = { 0 };
	const struct symtab *symtab;
	struct runtime_build build;
	uint64_t address;

	runtime_build__recognize(&build, binary);
	free(build.facts);
	binary__runtime(binary);
	binary__is_library(binary);
	binary__symbol_source(binary);
	binary__mapped_address(binary, 0, size, &address);
	REQUIRE(!binary__symtab(binary, &symtab));
	REQUIRE(symtab__match(symtab, "*e*", &matches) >= 0 &&
		!symtab__suggest(symtab, "main", &near));
	hashmap__clear(&matches, NULL);
	strbuf__free(&near);
	for (size_t i = 0; i < MIN(symtab->symbols.count, PLACES_MAX / 4); i++) {
		const struct symbol *symbol = &symtab->symbols.items[i];

		look_up(binary, symbol->start, places);
		look_up(binary, symbol->start + (symbol->end - symbol->start) / 2, places);
		look_up(binary, symbol->end - 1, places);
	}
	/* A stripped file has code too. */
	for (size_t offset = 0; offset < size; offset += size / (PLACES_MAX / 4) + 1) {
		if (binary__address(binary, offset, &address))
			look_up(binary, address, places);
	}
}

/* Unwinds from each place, over a stack of return addresses and frame pointers. */
static void unwind(const struct arch *arch, struct binaries *binaries, size_t size,
		   const struct places *places)
{
	static struct user_stack stack;
	const struct mapping mapping = { MAPPED_AT, MAPPED_AT + size, 0, NUMBER };
	uint64_t words[STACK_WORDS];
	struct stack_copy copy = { .extent.start = STACK_AT,
				   .bytes = (char *)words,
				   .size = sizeof(words),
				   .state = { .registers.known = REGISTER_BIT(arch->frames->count) -
								 1,
					      .address_mask = UINT64_MAX,
					      .native = true } };
	uint64_t *const values = copy.state.registers.values;
	struct mappings space = { 0 };
	struct unwinder *unwinder;

	for (size_t i = 0; i < STACK_WORDS; i++)
		words[i] = i % 2 ? MAPPED_AT + places->offsets[i / 2 % places->count] :
				   STACK_AT + (i + 4) * sizeof(*words);
	REQUIRE(!unwinder__new(arch, binaries, &unwinder) && mappings__map(&space, &mapping) >= 0);
	for (size_t i = 0; i < places->count; i++) {
		values[arch->frames->link] = words[1 + i % 8 * 2];
		values[arch->frames->ip] = MAPPED_AT + places->offsets[i];
		values[arch->frames->sp] = STACK_AT + (1 + i % 2) * sizeof(*words);
		values[arch->frames->fp] = STACK_AT + 4 * sizeof(*words);
		REQUIRE(!unwinder__walk(unwinder, &space, &copy, &stack));
		REQUIRE(stack.count <= USER_FRAMES_MAX);
		unwinder__walk_cached(unwinder, &space, &copy, &stack);
		if (i % 8 == 1)
			REQUIRE(!unwinder__walk_reference(unwinder, &space, &copy, &stack));
	}
	mappings__clear(&space);
	unwinder__delete(unwinder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mapped_file file = { .number = NUMBER, .size = size };
	struct places places = { 0 };
	struct names names = { 0 };
	struct binaries *binaries;
	struct binary *binary;
	struct stat status;

	fuzz__write_file("binary", data, size);
	REQUIRE(!stat(fuzz__path("binary"), &status));
	file.path = "/binary";
	file.mtime_ns = status.st_mtim.tv_sec * NSEC_PER_SEC + status.st_mtim.tv_nsec;
	/* The paths in the file then lead nowhere outside the target's directory. */
	REQUIRE(!binaries__new(&(struct binaries_opts){ fuzz__path("") }, &binaries));
	REQUIRE(!binaries__hold(binaries, &file, &names));
	binary = binaries__get(binaries, NUMBER);
	if (binary)
		look_up_all(binary, size, &places);
	if (places.count)
		unwind(arch_of_code(binary__elf(binary)) ?: arch__native(), binaries, size,
		       &places);
	binaries__delete(binaries);
	names__clear(&names);
	return 0;
}
