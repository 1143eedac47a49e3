/* weft import, through the command line. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "capture/builder/sorter.h"
#include "harness/rows.h"

#define CALL   " call 1010 main+0x10 (/a) => 2000 work+0x0 (/a)"
#define RETURN " return 2020 work+0x20 (/a) => 1015 main+0x15 (/a)"
#define TRACE  "7/8 1.000001:" CALL "\n7/8 1.000004:" RETURN "\n"

static struct command *import(const char *text)
{
	test__write_file("in", text, strlen(text));
	return WEFT("import", "perf-script", "in");
}

static json_t *events_of(const char *text)
{
	command__require_success(import(text));
	return WEFT_ROWS("dump");
}

static json_t *gaps(void)
{
	return rows__with_str(WEFT_ROWS("dump"), "kind", "gap");
}

TEST(an_import_is_a_sealed_capture_of_the_branches)
{
	const json_t *events = events_of(TRACE);
	const json_t *call = rows__find_str(events, "kind", "call");
	const json_t *info = rows__only(WEFT_ROWS("info"));

	EXPECT_EQ(3, rows__count(events));
	EXPECT_EQ(8, row__int(call, "tid"));
	EXPECT_TRUE(row__is_null(call, "cpu"));
	EXPECT_STREQ("main", row__str(call, "from_function"));
	EXPECT_STREQ("work", row__str(call, "to_function"));
	EXPECT_CONTAINS("to_start", json__text(call));
	EXPECT_TRUE(row__bool(info, "sealed"));
	EXPECT_EQ(1000001000, row__int(info, "start_ns"));
	EXPECT_EQ(3000, row__int(info, "duration_ns"));
}

TEST(the_way_that_the_text_was_saved_makes_no_difference)
{
	const char *expected = json__text(events_of(TRACE));

	EXPECT_STREQ(expected, json__text(events_of("\xef\xbb\xbf# ========\r\n#\r\n"
						    "7/8 1.000001000:" CALL "\r\n\r\n"
						    "7/8 1.000002: 9 cycles:u:\r\n"
						    "\t2004 work+0x4 (/a)\r\n"
						    "7/8 1.000004000: 1 branches:u:" RETURN)));
	RUN_OK("sh", "-c", "gzip <in | \"$0\" import perf-script - -o piped", test__built("weft"));
	EXPECT_STREQ(expected, json__text(WEFT_ROWS("dump", "piped")));
}

TEST(threads_get_their_names_and_each_cpu_its_idle_task)
{
	const json_t *events = events_of("   a b 7/8 [002] 1.000001:" CALL "\n"
					 "     c 7/8 [002] 1.000002:" RETURN "\n"
					 "swapper 0/0 [000] 1.000003:" CALL "\n"
					 "swapper 0/0 [001] 1.000004:" CALL "\n"
					 "     d 9/8 [002] 1.000005:" CALL "\n");

	EXPECT_STREQ("a b", row__str(rows__at(rows__with_str(events, "kind", "call"), 0), "comm"));
	EXPECT_STREQ("c", row__str(rows__find_str(events, "kind", "return"), "comm"));
	EXPECT_EQ(1, rows__count(rows__with_str(events, "type", "rename")));
	EXPECT_EQ(2, rows__count(rows__with_str(events, "type", "task")));
	EXPECT_STREQ("idle", row__str(rows__find_int(events, "cpu", 1), "comm"));
}

TEST(a_function_without_a_symbol_is_named_by_its_file_and_address)
{
	const json_t *events =
		events_of("8 1.000001: call 10 [unknown] (/a) => 7f20 [unknown] (/lib/b.so)\n");
	const json_t *call = rows__find_str(events, "kind", "call");

	EXPECT_STREQ("b.so@0x7f20", row__str(call, "to_function"));
	EXPECT_TRUE(row__is_null(call, "from_function"));
}

TEST(a_decoder_error_is_a_gap_in_its_thread)
{
	EXPECT_CONTAINS("1 decoder error",
			import(TRACE
			       "7/9 1.000005:" CALL "\n"
			       " instruction trace error type 1 time 1.000006000 cpu -1 pid 7 "
			       "tid 8 ip 0x1015 code 7: Overflow packet\n")
				->err);
	EXPECT_EQ(8, row__int(rows__only(gaps()), "tid"));
}

TEST(unreadable_lines_are_reported_and_are_gaps)
{
	const struct command *run = import(TRACE "7/9 1.000005:" CALL "\n"
						 "7/9 1.000006: retu\n"
						 "?\n?\n?\n?\n?\n?\n");

	EXPECT_EQ(0, run->status);
	EXPECT_CONTAINS("in: cannot read line 4: ", run->err);
	EXPECT_CONTAINS("in: cannot read line 8: ", run->err);
	EXPECT_CONTAINS("cannot read 2 more", run->err);
	/* A line that names no thread may have been either's. */
	EXPECT_EQ(1, rows__count(rows__with_int(gaps(), "tid", 8)));
	EXPECT_EQ(2, rows__count(rows__with_int(gaps(), "tid", 9)));
}

TEST(an_endless_line_is_one_unreadable_line)
{
	const char *said = import(test__format("%*s\n" TRACE "?", (int)(3 * MIB), "x"))->err;

	EXPECT_CONTAINS("line 1: it is too long", said);
	EXPECT_CONTAINS("line 4: ", said);
	EXPECT_CONTAINS("2 branches, 1 thread, 2 unreadable lines", said);
}

TEST(input_of_the_wrong_kind_gets_one_error_and_costs_no_earlier_file)
{
	static const char *const cases[][2] = {
		{ "", "holds no branches" },
		{ "ls 8 9 cycles:u: 10 main+0x1 (/a)\n", "holds no branches" },
		{ "to do\nmilk\n", "(line 1: " },
		{ "8 1.000001:" CALL "\r8 1.000002:" RETURN "\r", "not in CR alone" },
		{ "ls 8 1.000001: 1 branches:u: 10 f (/a) => 20 g (/a)\n", "lacks the flags" },
	};

	test__write_file("weft.data", "earlier", strlen("earlier"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct command *run = import(cases[i][0]);

		EXPECT_EQ(1, run->status);
		EXPECT_CONTAINS(cases[i][1], run->err);
		EXPECT_CONTAINS("perf script --ns", run->err);
		EXPECT_STREQ("\n", strchr(run->err, '\n'));
		EXPECT_STREQ("in\nweft.data\n", RUN_OK("ls", "-A")->out);
	}
	command__require_success(import(TRACE));
	EXPECT_STREQ("earlier", test__read_file("weft.data.old", NULL));
	EXPECT_CONTAINS("in is the input", WEFT("import", "perf-script", "in", "-o", "in")->err);
	EXPECT_EQ(2, WEFT("import", "etl", "in")->status);
}

TEST(a_thread_keeps_its_order_when_its_time_goes_back_or_is_missing)
{
	EXPECT_CONTAINS("took its time (1 of",
			import("8 1.000004:" CALL "\n8 1.000001:" RETURN "\n")->err);
	EXPECT_STREQ("return", row__str(rows__at(WEFT_ROWS("dump"), 2), "kind"));
	EXPECT_CONTAINS("count as 1ns each", import("8" CALL "\n8" RETURN "\n")->err);
	EXPECT_EQ(1, row__int(rows__only(WEFT_ROWS("info")), "duration_ns"));
}

/* perf prints a trace that was recorded for each thread one thread after another. */
TEST(threads_that_follow_each_other_keep_their_times)
{
	const unsigned int each = SORTER_BATCH * 2 / 3;
	FILE *out = fopen("in", "w");
	const json_t *first;

	ASSERT_NE(NULL, out);
	for (unsigned int i = 0; i < 3 * each; i++)
		fprintf(out, "%u 1.%09u: jmp %x => 1\n", 8 + i / each, i % each, i % each + 1);
	ASSERT_EQ(0, fclose(out));
	WEFT_OK("import", "perf-script", "in");
	EXPECT_EQ(3 * each + 3, row__int(rows__only(WEFT_ROWS("info")), "events"));
	first = WEFT_ROWS("dump", "--to", "10ns");
	for (int tid = 8; tid <= 10; tid++)
		EXPECT_EQ(1 + 10, rows__count(rows__with_int(first, "tid", tid)));
}
