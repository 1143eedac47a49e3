/* What an import that takes long needs and shows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "capture/builder/sorter.h"
#include "harness/rows.h"

#define ERASE_LINE "\r\033[K"

#define LIVE_TASKS    100
#define TURNS_IN_LIFE 4

/* Tasks take turns on one CPU. Each ends after some turns, and a new one takes its place. */
static void write_trace(size_t switches)
{
	FILE *out = fopen("text", "w");

	ASSERT_TRUE(out);
	for (size_t i = 0, prev = 1; i < switches; i++) {
		const size_t life = (i + 1) / LIVE_TASKS / TURNS_IN_LIFE;
		const size_t next = 1 + life * LIVE_TASKS + (i + 1) % LIVE_TASKS;
		const bool is_last = i / LIVE_TASKS % TURNS_IN_LIFE == TURNS_IN_LIFE - 1;

		fprintf(out,
			"a-%zu [000] d..2. %zu.%06zu: sched_switch: prev_comm=a prev_pid=%zu "
			"prev_prio=1 prev_state=%c ==> next_comm=a next_pid=%zu next_prio=1\n",
			prev, 1 + i / 1000000, i % 1000000, prev, is_last ? 'X' : 'R', next);
		prev = next;
	}
	ASSERT_EQ(0, fclose(out));
}

static long peak_kib(size_t switches)
{
	write_trace(switches);
	/* ASan would hold on to what is freed. */
	RUN_OK("env", "ASAN_OPTIONS=quarantine_size_mb=0", "/usr/bin/time", "-f", "%M", "-o",
	       "peak", test__built("weft"), "import", "text");
	return strtol(test__read_file("peak", NULL), NULL, 10);
}

/* Even the short one fills the sorter. */
TEST(an_imports_memory_does_not_grow_with_the_trace)
{
	const long short_kib = peak_kib(SORTER_BATCH);

	EXPECT_LT(peak_kib(4 * SORTER_BATCH), short_kib * 11 / 10);
}

TEST(an_import_shows_its_progress_only_on_a_terminal)
{
	const char *line = test__format("'%s' import text", test__built("weft"));
	const char *shown;

	write_trace(300000);
	/* A slow machine shows the seal's progress between the two. */
	shown = RUN_OK("script", "-qec", line, "/dev/null")->out;
	EXPECT_CONTAINS(ERASE_LINE "weft: importing: 250,000 events" ERASE_LINE, shown);
	EXPECT_CONTAINS(ERASE_LINE "weft: weft.data: ", shown);
	EXPECT_FALSE(strstr(WEFT_OK("import", "text")->err, "importing"));
}
