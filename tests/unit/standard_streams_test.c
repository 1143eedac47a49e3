/* "-" is the standard input or output, in every command that can take it so. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "harness/rows.h"

#define CAPTURE TEST_SOURCE_DIR "/fixtures/v1/checkpoint.data"
#define TRACE	"8 1.000001: call 1010 main+0x10 (/a) => 2000 work+0x0 (/a)\n"

/* With the capture as "c", and a place for temporary files that must end up empty. */
static void set_up(void)
{
	RUN_OK("cp", CAPTURE, "c");
	ASSERT_EQ(0, mkdir("tmp", 0700) || setenv("TMPDIR", test__path("tmp"), true));
}

static void expect_nothing_left(void)
{
	EXPECT_STREQ("", RUN_OK("find", ".", "-path", "./tmp/*", "-o", "-name", "-")->out);
}

TEST(a_capture_is_read_from_the_standard_input_or_a_pipe)
{
	/* What comes before the command, and the FILE after it. */
	static const char *const ways[][2] = {
		{ "", "- <c" },
		{ "cat c |", "-" },
		{ "gzip <c | gzip -dc |", "/dev/stdin" },
		{ "", "<(cat c)" },
	};
	static const char *const commands[] = {
		"info --json",
		"stacks --from 1.2s",
		"export --format folded -o -",
		"sql 'SELECT count(*) FROM io'",
		"diff --json c",
	};

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *expected =
			command__require_success(SHELL_LINE(test__format("weft %s c", commands[i])))
				->out;

		EXPECT_GT(strlen(expected), 0);
		for (size_t way = 0; way < ARRAY_SIZE(ways); way++)
			EXPECT_STREQ(expected,
				     SHELL_LINE(test__format("%s weft %s %s", ways[way][0],
							     commands[i], ways[way][1]))
					     ->out);
	}
	expect_nothing_left();
}

TEST(endless_input_that_is_no_capture_is_refused_at_once)
{
	set_up();
	EXPECT_CONTAINS("the standard input is not a weft capture",
			SHELL_LINE("ulimit -f 8; yes | weft info -")->err);
	EXPECT_CONTAINS("is a gzip file", SHELL_LINE("gzip <c | weft info -")->err);
	EXPECT_CONTAINS("is empty", WEFT("info", "-")->err);
	EXPECT_CONTAINS("File too large", SHELL_LINE("ulimit -f 8; cat c | weft info -")->err);
	EXPECT_CONTAINS("Set TMPDIR", SHELL_LINE("cat c | TMPDIR=absent weft info -")->err);
	expect_nothing_left();
}

TEST(import_writes_a_capture_to_the_standard_output)
{
	const struct command *failed;

	set_up();
	test__write_file("in", TRACE, strlen(TRACE));
	EXPECT_STREQ("work",
		     row__str(rows__find_int(
				      rows__parse(SHELL_LINE("weft import perf-script - -o - <in | "
							     "weft calls --json -")
							  ->out),
				      "calls", 1),
			      "function"));
	EXPECT_EQ(1, WEFT("import", "perf-script", "absent", "-o", "-")->status);
	EXPECT_CONTAINS("Bad file descriptor",
			SHELL_LINE("weft import perf-script in -o - >&-")->err);
	expect_nothing_left();

	failed = SHELL_LINE("weft import perf-script in -o - >/dev/full");
	EXPECT_EQ(1, failed->status);
	EXPECT_CONTAINS(test__format("the capture stays in %s/weft-", test__path("tmp")),
			failed->err);
	EXPECT_EQ(0, SHELL_LINE("weft info tmp/*")->status);
}

TEST(a_query_may_open_with_a_comment_or_come_from_the_standard_input)
{
	static const char *const lines[] = {
		"weft sql $'-- the disk\\nSELECT count(*) AS n FROM io' --csv c",
		"weft sql --csv $'--\\nSELECT count(*) AS n FROM io' c",
		"weft sql --csv $'--=====\\r\\nSELECT count(*) AS n FROM io\\r\\n' c",
		"weft sql --csv $'--json\\nSELECT count(*) AS n FROM io -- end' c",
		"weft sql --csv --comm $'--a b,io' -- $'-- x\\nSELECT count(*) AS n FROM io' c",
		"printf '\\xef\\xbb\\xbf-- x\\r\\nSELECT count(*) AS n FROM io;\\r\\n' | weft sql --csv - c",
	};

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		EXPECT_STREQ("n\n240\n", SHELL_LINE(lines[i])->out);
	EXPECT_CONTAINS("the query is empty", WEFT("sql", "-- SELECT 1", "c")->err);
	EXPECT_CONTAINS("unknown option '--jsno'", WEFT("sql", "--jsno", "SELECT 1", "c")->err);
	EXPECT_CONTAINS("limit of 1 MiB", SHELL_LINE("yes | weft sql - c")->err);
	EXPECT_CONTAINS("weft sql QUERY -", SHELL_LINE("weft sql - <c")->err);
}

TEST(a_file_with_that_name_is_reached_by_its_directory)
{
	RUN_OK("cp", CAPTURE, "./-");
	WEFT_OK("info", "./-");
	WEFT_OK("seal", "./-");
}
