/* --sort, --limit and the pager, which all tables share. */
#include <string.h>

#include "unit/captures.h"
#include "unit/scene.h"

static void write_scene(void)
{
	struct story *story = scene__new(ARGV("job10", "job9", "idler"), 0);

	scene__wait(story, (struct scene_wait){ 1, 100, 200 });
	for (int at = 100; at < 900; at += 20)
		scene__wait(story, (struct scene_wait){ 2, at, at + 1 + at % 7 + (at == 500) * 9 });
	scene__write(story, "weft.data");
}

static const char *names(const json_t *rows)
{
	const char *text = "";

	rows__for_each(row, (json_t *)rows)
		text = test__format("%s%s ", text, row__str(row, "comm"));
	return text;
}

TEST(rows_are_sorted_by_a_title_or_a_key_in_either_direction)
{
	const struct command *refused;

	write_scene();
	EXPECT_STREQ("job9 job10 idler ", names(WEFT_ROWS("report", "--sort", "blocked")));
	EXPECT_STREQ("idler job10 job9 ", names(WEFT_ROWS("report", "--sort", "blocked_ns:asc")));
	EXPECT_STREQ("idler job9 job10 ", names(WEFT_ROWS("report", "--sort", "COMM")));
	EXPECT_STREQ("job10 ", names(WEFT_ROWS("report", "--sort", "comm:desc", "--limit", "1")));
	refused = WEFT("report", "--sort", "colour");
	EXPECT_EQ(2, refused->status);
	EXPECT_CONTAINS("blocked_ns", refused->err);
	EXPECT_STREQ("", refused->out);
}

TEST(a_limit_gives_the_start_of_the_whole_order_and_counts_the_rest)
{
	write_scene();
	for (const char *const *command =
		     ARGV("why --tid 102 --sort time", "why --tid 102", "dump --sort type",
			  "report --by thread --sort pid:desc");
	     *command; command++) {
		const char *all = SHELL_LINE(test__format("weft %s --json", *command))->out;
		const struct command *some =
			SHELL_LINE(test__format("weft %s --json --limit 2", *command));

		EXPECT_EQ(2, count_lines(some->out));
		EXPECT_EQ(0, strncmp(all, some->out, strlen(some->out)));
		EXPECT_CONTAINS(test__format("2 of %zu rows", count_lines(all)), some->err);
	}
	EXPECT_STREQ(SHELL_LINE("weft dump --json | sort")->out,
		     SHELL_LINE("weft dump --json --sort type | sort")->out);
}

/* script gives the command a terminal. */
static const struct command *on_terminal(const char *settings, const char *arguments)
{
	return RUN("script", "-qec",
		   test__format("env -u SUDO_UID -u WEFT_PAGER TERM=xterm %s '%s' %s", settings,
				test__built("weft"), arguments),
		   "/dev/null");
}

TEST(output_on_a_terminal_goes_through_the_pager)
{
	const char *marking = "PAGER='sed s/^/paged:/'";

	write_scene();
	EXPECT_CONTAINS("paged:Capture", on_terminal(marking, "report")->out);
	EXPECT_CONTAINS("paged:weft: 1 of 3 rows", on_terminal(marking, "report --limit 1")->out);
	EXPECT_FALSE(strstr(on_terminal(marking, "report --no-pager")->out, "paged:"));
	EXPECT_FALSE(strstr(on_terminal(marking, "report | cat")->out, "paged:"));
	EXPECT_CONTAINS("Capture", on_terminal("PAGER=no-such-pager", "report")->out);
	EXPECT_EQ(0, on_terminal("PAGER=true", "dump --json")->status);
	EXPECT_EQ(1, on_terminal(marking, "why --tid 7")->status);
}

TEST(under_sudo_the_pager_offers_no_shell)
{
	static const char less[] = "#!/bin/sh\necho \"secure $LESSSECURE\"; cat\n";

	write_scene();
	test__write_file("less", less, strlen(less));
	RUN_OK("chmod", "+x", "less");
	EXPECT_CONTAINS("secure 1",
			on_terminal("SUDO_UID=1 PAGER=false PATH=\".:$PATH\"", "report")->out);
}
