/* Fuzzes weft import, of text. Whatever it accepts must then be a capture that reads. */
#include "capture/format/chunk.h"
#include "cmd/cmd.h"
#include "fuzz/fuzz.h"
#include "import/ftrace/fields.h"
#include "import/ftrace/line.h"
#include "import/perf_script/line.h"

/* A whole import takes as long as thousands of lines, so only one input in so many gets one. */
#define IMPORT_EVERY 32

static void parse_ftrace(struct slice text)
{
	struct field_value fields[ROLES];
	const struct tracepoint *tracepoint;
	struct ftrace_line line;

	ftrace_line__parse(&line, text);
	REQUIRE(line.kind != FTRACE_LINE_BAD || line.problem);
	tracepoint = line.kind == FTRACE_LINE_EVENT ? tracepoint__find(line.event) : NULL;
	if (tracepoint)
		ftrace_fields__parse(tracepoint, line.fields, fields);
}

/* In memory of just its size, so that ASan sees a read beyond either end. */
static void parse_line(const uint8_t *start, size_t size)
{
	char *copy = malloc(size);
	struct perf_line line;

	REQUIRE(copy);
	memcpy(copy, start, size);
	perf_line__parse(&line, (struct slice){ copy, copy + size });
	REQUIRE(line.kind != PERF_LINE_BAD || line.problem);
	perf_place__parse(&line.branch.from, (struct slice){ copy, copy + size });
	parse_ftrace((struct slice){ copy, copy + size });
	free(copy);
}

static void import(const uint8_t *data, size_t size)
{
	static const struct fuzz_command import = { cmd_import, { "import", "in" } };
	static const struct fuzz_command draw = { cmd_draw, { "draw", "-o", "-", "in" } };
	static const struct fuzz_command info = { cmd_info, { "info" } };
	static const struct fuzz_command calls = { cmd_calls, { "calls", "--tree" } };
	static const struct fuzz_command report = { cmd_report, { "report" } };

	fuzz__write_file("in", data, size);
	fuzz_command__run(&draw);
	if (fuzz_command__run(&import))
		return;
	REQUIRE(!fuzz_command__run(&info));
	fuzz_command__run(&calls);
	fuzz_command__run(&report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t start = 0, end; start < size; start = end + 1) {
		const uint8_t *newline = memchr(data + start, '\n', size - start);

		end = newline ? (size_t)(newline - data) : size;
		parse_line(data + start, end - start);
	}
	/* weft would run its helper in this process's place. */
	if (checksum(data, size) % IMPORT_EVERY == 0 && !memmem(data, size, "PERFILE2", 8) &&
	    !memmem(data, size, "2ELIFREP", 8) &&
	    !memmem(data, size, "\x44tracing", strlen("\x44tracing")))
		import(data, size);
	return 0;
}
