/* weft draw. */
#include <string.h>

#include "base/util.h"
#include "harness/rows.h"

#define STACKS \
	"app;main;work 30\napp;main;read;vfs_read_[k] 12\napp;main;work 8\nmy app;a <b>&c 50\n"

static struct command *draw(const char *text)
{
	test__write_file("in", text, strlen(text));
	return WEFT("draw", "-o", "-", "in");
}

TEST(folded_stacks_add_up_by_their_frames_and_stay_text)
{
	const char *svg = command__require_success(draw(STACKS))->out;

	EXPECT_CONTAINS("\nall\napp\nmain\nwork\nread\nvfs_read\nmy app\na &#60;b&#62;&#38;c<",
			svg);
	EXPECT_CONTAINS("\n0 1 100 0 1\n0 2 50 0 1\n1 3 50 0 1\n2 4 38 0 1\n2 5 12 0 1\n", svg);
	EXPECT_CONTAINS("Time on a CPU: in", svg);
	EXPECT_CONTAINS("Time off CPU: waits",
			WEFT_OK("draw", "--off-cpu", "--title", "waits", "-o", "-", "in")->out);
}

TEST(the_way_that_folded_stacks_were_saved_makes_no_difference)
{
	const char *expected = command__require_success(draw("a;b 1\nc 2\n"))->out;

	EXPECT_STREQ(expected, draw("\xef\xbb\xbf"
				    "a;b\t1 \r\n\r\n  c  2")
				       ->out);
}

TEST(what_export_folds_draws_with_the_same_total)
{
	const char *capture = TEST_SOURCE_DIR "/fixtures/v1/sealed.data";
	const int64_t total = rows__sum(WEFT_ROWS("stacks", capture), "total_ns");

	WEFT_OK("export", "-o", "out.folded", capture);
	EXPECT_GT(total, 0);
	EXPECT_CONTAINS(test__format("\n0 1 %lld 0 1\n", (long long)total),
			WEFT_OK("draw", "-o", "-", "out.folded")->out);
}

TEST(what_is_no_folded_stack_is_refused_with_its_line)
{
	static const char *const cases[][2] = {
		{ "", "holds no stacks" },
		{ "a 1\nCode: 60. Table doesn't exist\n", "line 2: expected FRAME" },
		{ "a 1.5\n", "a whole number" },
		{ "7\n", "line 1" },
		{ "a 1\rb 2\r", "CR alone" },
		{ "a 9223372036854775807\nb 1\n", "line 2: the times add up" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct command *run = draw(cases[i][0]);

		EXPECT_EQ(1, run->status);
		EXPECT_CONTAINS(cases[i][1], run->err);
	}
	EXPECT_CONTAINS("is the input", WEFT("draw", "-o", "./in", "in")->err);
}
