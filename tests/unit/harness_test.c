#include <signal.h>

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
