/* CPython: names a code object, nearly always from the excerpts that came with its sighting. */
#include <stdlib.h>

#include "base/utf8.h"
#include "base/util.h"
#include "unwind/runtimes/python/lines.h"
#include "unwind/runtimes/python/releases.h"

#define LINE_TABLE_MAX (4 * MIB)

/* A byte of a path that is no UTF-8 is kept as one of these. */
#define ESCAPED_BYTES 0xdc80

static int lay_out(struct runtime_build *build, struct process_memory *memory,
		   struct runtime_layout *layout)
{
	(void)memory;
	layout->kind = RUNTIME_CPYTHON;
	layout->python = *(const struct python_layout *)build->facts;
	layout->python.code_type += layout->bias;
	layout->python.evaluator += layout->bias;
	return 0;
}

static bool read_string(const struct python_offsets *at, struct process_memory *memory,
			uint64_t string, struct strbuf *out)
{
	const uint64_t state = memory__number(memory, string + PYTHON_STRING_STATE, 1);
	const uint64_t length = memory__word(memory, string + offsetof(struct python_object, size));
	const uint64_t text = state & PYTHON_STRING_ASCII ? at->ascii_text : at->compact_text;
	const size_t width = PYTHON_STRING_KIND(state);
	const size_t size = MIN(length, PYTHON_STRING_LENGTH_MAX) * width;
	char bytes[PYTHON_STRING_LENGTH_MAX * sizeof(uint32_t)];

	if (!(state & PYTHON_STRING_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    !memory__read(memory, string + text, bytes, size))
		return false;
	for (size_t i = 0; i < size; i += width) {
		uint32_t point = 0;

		memcpy(&point, bytes + i, width);
		if ((point & ~0x7fU) == ESCAPED_BYTES)
			strbuf__putc(out, (char)point);
		else
			strbuf__code_point(out, point);
	}
	return !out->err;
}

static uint32_t find_in_table(struct python_lines lines, struct process_memory *memory,
			      const struct code_place *code)
{
	const uint64_t object = code->checks[PYTHON_CHECK_LINES];
	uint8_t *table = malloc(lines.size + 1);
	uint32_t line = 0;

	lines.table = table;
	if (table && memory__read(memory, object + sizeof(struct python_object), table, lines.size))
		line = python_lines__find(&lines, code->place);
	free(table);
	return line;
}

/* The excerpt has the start of a long table, which may be enough. */
static uint32_t find_line(const struct python_offsets *at, struct process_memory *memory,
			  const struct code_place *code)
{
	const uint64_t size = memory__word(memory, code->checks[PYTHON_CHECK_LINES] +
							   offsetof(struct python_object, size));
	struct python_lines lines = {
		.minor = at->minor,
		.size = MIN(size, EXCERPT_BYTES_MAX - 1 - sizeof(struct python_object)),
		.first_line = (uint32_t)code->checks[PYTHON_CHECK_SHAPE],
	};
	uint32_t line;

	if (code->place == PYTHON_NOT_STARTED)
		return lines.first_line;
	lines.cut = lines.size < size;
	line = find_in_table(lines, memory, code);
	if (line || !lines.cut || size > LINE_TABLE_MAX)
		return line;
	lines.size = size;
	lines.cut = false;
	return find_in_table(lines, memory, code);
}

/* What was read late counts only if the code object is still the one that was sighted. */
static bool is_unchanged(const struct python_offsets *at, struct process_memory *memory,
			 const struct code_place *code)
{
	const size_t fields = at->code_lines + sizeof(uint64_t) - at->code_file;
	char then[UINT8_MAX], now[UINT8_MAX];
	struct python_object object;

	if (!memory->read_live)
		return true;
	memory->read_live = false;
	return memory__read(memory, code->address + at->code_file, then, fields) &&
	       !memory->read_live &&
	       memory__read_live(memory, code->address + at->code_file, now, fields) &&
	       !memcmp(then, now, fields) &&
	       memory__read_live(memory, code->address, &object, sizeof(object)) &&
	       (uint32_t)object.size == code->checks[PYTHON_CHECK_SHAPE] >> 32;
}

static bool describe(const struct runtime_build *build, struct process_memory *memory,
		     const struct wire_sighting *sighting, struct strbuf *name)
{
	const struct python_offsets *at = &((const struct python_layout *)build->facts)->at;
	const struct code_place *code = &sighting->code;
	struct strbuf function = { 0 }, source = { 0 };
	const bool named =
		read_string(at, memory, memory__word(memory, code->address + at->code_name),
			    &function) &&
		read_string(at, memory, memory__word(memory, code->address + at->code_file),
			    &source) &&
		is_unchanged(at, memory, code);

	if (named) {
		struct frame frame = { strbuf__text(&function), strbuf__text(&source) };

		memory->read_live = false;
		frame.line = find_line(at, memory, code);
		if (!is_unchanged(at, memory, code))
			frame.line = 0;
		code_name__add(name, &frame);
	}
	strbuf__free(&function);
	strbuf__free(&source);
	return named;
}

const struct managed_runtime python_runtime = {
	.name = "CPython",
	.versions = "3.9 to 3.14, with the GIL",
	.recognize = python__recognize,
	.lay_out = lay_out,
	.describe = describe,
};
