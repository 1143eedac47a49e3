/* Fuzzes the reader of Python's code objects. An input is a release, a place and its memory. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "unwind/runtimes/python/releases.h"

/* Small numbers are addresses here, so that mutation finds them. */
#define PART	 256
#define MEMORY	 (4 * PART)
#define RELEASES 6

extern const struct managed_runtime python_runtime;

struct input {
	uint8_t release;
	uint8_t place;
	char memory[MEMORY];
};

static void set_word(char *memory, size_t at, uint64_t word)
{
	memcpy(memory + at, &word, sizeof(word));
}

/* Most inputs are made to look like a code object, two strings and a table, to get further. */
static void shape(char *memory, const struct python_offsets *at)
{
	set_word(memory, at->code_name, PART);
	set_word(memory, at->code_file, 2 * (uint64_t)PART);
	for (size_t object = PART; object < MEMORY; object += PART) {
		const size_t size = object + offsetof(struct python_object, size);

		set_word(memory, size, (uint8_t)memory[size]);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct {
		struct wire_excerpt head;
		char bytes[MEMORY];
	} excerpt = { { 0, MEMORY } };
	struct process_memory memory = { .excerpts = (const char *)&excerpt,
					 .excerpts_size = sizeof(excerpt) };
	struct wire_sighting sighting = { .code.checks[PYTHON_CHECK_LINES] = 3 * (uint64_t)PART };
	struct python_layout facts = { 0 };
	struct strbuf name = { 0 };
	struct input input = { 0 };
	struct frame frame;

	memcpy(&input, data, size < sizeof(input) ? size : sizeof(input));
	facts.at = *python__offsets(9 + input.release % RELEASES);
	sighting.code.place = input.place;
	memcpy(excerpt.bytes, input.memory, MEMORY);
	if (input.release < 200)
		shape(excerpt.bytes, &facts.at);
	if (python_runtime.describe(&(struct runtime_build){ .facts = &facts }, &memory, &sighting,
				    &name)) {
		char *rest = (char *)strbuf__text(&name);

		REQUIRE(strlen(rest) == name.size);
		REQUIRE(code_name__take(&rest, &frame) && frame.line <= INT32_MAX);
		REQUIRE(!code_name__take(&rest, &frame));
	}
	strbuf__free(&name);
	return 0;
}
