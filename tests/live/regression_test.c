/* weft diff on real recordings of a make with one new step. */
#include <string.h>

#include "live/live.h"

#define MAKEFILE "all: one two\none two:\n\t@sh $@.sh\n"

static void write_text(const char *path, const char *text)
{
	test__write_file(path, text, strlen(text));
}

TEST_HOST(diff_matches_the_steps_of_a_make_and_finds_the_new_one)
{
	const json_t *step;
	json_t *rows;

	write_text("Makefile", MAKEFILE);
	write_text("one.sh", "true\n");
	write_text("two.sh", "true\n");
	RECORD("-o", "before.data", "--", "make", "-s");
	write_text("two.sh", "exec sleep 0.5\n");
	RECORD("--", "make", "-s");
	rows = rows__with_str(WEFT_ROWS("diff", "before.data", CAPTURE), "kind", "process");
	EXPECT_EQ(1, row__int(rows__find_str(rows, "name", "sh one.sh"), "before_count"));
	EXPECT_EQ(1, row__int(rows__find_str(rows, "name", "sh one.sh"), "after_count"));
	step = rows__find_str(rows, "name", "sleep");
	EXPECT_EQ(0, row__int(step, "before_ns"));
	EXPECT_GT(row__int(step, "after_ns"), 0);
	EXPECT_GT(row__int(step, "after_path_ns"), 0);
}
