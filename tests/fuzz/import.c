/* Fuzzes weft import perf-script. Whatever it accepts must then be a capture that reads. */
#include "capture/format/chunk.h"
#include "cmd/cmd.h"
#include "fuzz/fuzz.h"
#include "import/perf_script/line.h"

/* A whole import takes as long as thousands of lines, so only one input in so many gets one. */
#define IMPORT_EVERY 32

/* In memory of just its size, so that ASan sees a read beyond either end. */
static void parse_line(const uint8_t *start, size_t size)
{
	char *copy = malloc(size);
	struct perf_line line;

	REQUIRE(copy);
	memcpy(copy, start, size);
	perf_line__parse(&line, (struct slice){ copy, copy + size });
	REQUIRE(line.kind != PERF_LINE_BAD || line.problem);
	free(copy);
}

static void import(const uint8_t *data, size_t size)
{
	static const struct fuzz_command import = { cmd_import, { "import", "perf-script", "in" } };
	static const struct fuzz_command info = { cmd_info, { "info" } };
	static const struct fuzz_command calls = { cmd_calls, { "calls", "--tree" } };

	fuzz__write_file("in", data, size);
	if (fuzz_command__run(&import))
		return;
	REQUIRE(!fuzz_command__run(&info));
	fuzz_command__run(&calls);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t start = 0, end; start < size; start = end + 1) {
		const uint8_t *newline = memchr(data + start, '\n', size - start);

		end = newline ? (size_t)(newline - data) : size;
		parse_line(data + start, end - start);
	}
	if (checksum(data, size) % IMPORT_EVERY == 0)
		import(data, size);
	return 0;
}
