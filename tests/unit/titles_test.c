/* Processes go by the titles that they give themselves. */
#include <string.h>

#include "unit/scene.h"

static void retitle(struct story *s, double ms, const char *title)
{
	scene__event(s, 1, ms, EV_TITLE, .text = title, .text_size = strlen(title) + 1);
}

TEST(a_title_keeps_the_words_that_stay_and_filters_match_it)
{
	struct story *s = scene__new(ARGV("db", "helper"), 0);

	retitle(s, 10, "db: walwriter idle");
	retitle(s, 20, "db: walwriter flushing   ");
	scene__wait(s, (struct scene_wait){ 1, 100, 800 });
	EXPECT_STREQ("db: walwriter", row__str(rows__only(scene__findings(s)), "max_title"));
	EXPECT_CONTAINS("db: walwriter (tid 101) waited",
			WEFT_OK("why", "--comm", "walwriter")->out);
	EXPECT_STREQ("db", row__str(rows__only(WEFT_ROWS("report", "--by", "thread", "--comm",
							 "db: wal*")),
				    "comm"));
	EXPECT_NE(0, WEFT("why", "--comm", "walwr")->status);
}

TEST(a_title_cannot_write_to_the_terminal)
{
	struct story *s = scene__new(ARGV("db"), 0);

	retitle(s, 10, "db: \033[2J\nx");
	scene__wait(s, (struct scene_wait){ 1, 100, 800 });
	scene__write(s, "weft.data");
	EXPECT_FALSE(strchr(WEFT_OK("report")->out, '\033'));
	EXPECT_FALSE(strchr(WEFT_OK("why", "--task", "1")->out, '\033'));
	EXPECT_FALSE(strchr(WEFT_OK("why", "--task", "1", "--causes")->out, '\033'));
	EXPECT_FALSE(strchr(WEFT_OK("report", "--by", "thread")->out, '\033'));
}

TEST(a_row_of_several_tasks_does_not_go_by_one_tid)
{
	struct story *s = scene__new(ARGV("waiter", "worker", "worker"), 0);

	scene__wait(s, (struct scene_wait){ 1, 100, 300, 2, 0x5000 });
	scene__wait(s, (struct scene_wait){ 1, 300, 600, 3, 0x5000 });
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("worker (2 tasks; tid 103 for 300ms) ran",
			WEFT_OK("why", "--task", "1", "--from", "100ms", "--to", "600ms")->out);
}

static const char *title_of(const char *comm)
{
	const json_t *row = rows__only(WEFT_ROWS("report", "--by", "thread", "--comm", comm));

	return row__is_null(row, "title") ? "" : row__str(row, "title");
}

TEST(a_thread_has_its_whole_name_while_the_kernel_has_the_start_of_it)
{
	static const char first[] = "http-nio-8080-exec-1", second[] = "scheduled-worker-2";
	struct story *s = scene__new(ARGV("java"), 0);

	story__clone(s, scene__time(1), 0, 1, 2);
	story__clone(s, scene__time(2), 0, 1, 3);
	story__rename(s, scene__time(3), 0, 2, "http-nio-8080-e");
	story__rename(s, scene__time(4), 0, 3, "scheduled-worke");
	story__event(s, scene__time(5), 0, 2, EV_TITLE, .text = first, .text_size = sizeof(first));
	story__event(s, scene__time(6), 0, 3, EV_TITLE, .text = second,
		     .text_size = sizeof(second));
	story__rename(s, scene__time(7), 0, 3, "renamed");
	scene__write(s, "weft.data");
	EXPECT_STREQ(first, title_of("*-exec-1"));
	EXPECT_STREQ("", title_of("renamed"));
	EXPECT_STREQ("", title_of("java"));
	EXPECT_STREQ(first, title_of(first));
	EXPECT_EQ(0, rows__count(WEFT_ROWS("report", "--by", "thread", "--comm",
					   "http-nio-8080-exec-2")));
}
