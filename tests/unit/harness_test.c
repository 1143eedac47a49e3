#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "harness/rows.h"

TEST(comparisons_ignore_the_types_of_their_operands)
{
	EXPECT_LT(-1, 0u);
	EXPECT_NE(UINT64_MAX, UINT64_MAX - 1);
	EXPECT_GT(0.5, 0);
	EXPECT_NE(NULL, test__dir());
}

TEST(a_command_yields_its_output_and_status)
{
	const struct command *command = RUN("sh", "-c", "echo out; echo err >&2; exit 3");

	EXPECT_EQ(3, command->status);
	EXPECT_STREQ("out\n", command->out);
	EXPECT_STREQ("err\n", command->err);
	EXPECT_EQ(-SIGKILL, RUN("sh", "-c", "kill -9 $$")->status);
}

TEST(json_lines_parse_into_rows)
{
	json_t *rows = rows__parse("{\"n\":1,\"s\":\"a\"}\n{\"n\":2,\"s\":null}\n");
	int64_t sum = 0;

	rows__for_each(row, rows)
		sum += row__int(row, "n");
	EXPECT_EQ(3, sum);
	EXPECT_EQ(1, row__int(rows__find_str(rows, "s", "a"), "n"));
	EXPECT_TRUE(row__is_null(rows__find_int(rows, "n", 2), "s"));
}

static void misbehave(const char *how)
{
	if (!strcmp(how, "expect"))
		EXPECT_EQ(1, 2);
	else if (!strcmp(how, "crash"))
		raise(SIGKILL);
	else if (!strcmp(how, "skip"))
		SKIP("on request");
}

static const struct command *run_misbehaving(const char *how)
{
	ASSERT_EQ(0, setenv("MISBEHAVE", how, true));
	return RUN("/proc/self/exe", "the_runner_reports_failures_and_skips");
}

/* Runs itself again, and has that run go wrong. */
TEST(the_runner_reports_failures_and_skips)
{
	const char *how = getenv("MISBEHAVE");
	const struct command *runner;

	if (how) {
		misbehave(how);
		return;
	}
	runner = run_misbehaving("expect");
	ASSERT_TRUE(runner->status == 1);
	EXPECT_CONTAINS("expected 1 == 2", runner->out);
	EXPECT_CONTAINS("\nnot ok 1 ", run_misbehaving("crash")->out);
	runner = run_misbehaving("skip");
	EXPECT_EQ(4, runner->status);
	EXPECT_CONTAINS("# SKIP on request", runner->out);
}
