/* Times as logs have them. */
#include <stdlib.h>
#include <time.h>

#include "base/util.h"
#include "base/wall_clock.h"
#include "unit/scene.h"

#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

static void live_in(const char *zone)
{
	ASSERT_EQ(0, setenv("TZ", zone, 1));
	tzset();
}

static const char *parsed(const char *text, uint64_t near_seconds)
{
	uint64_t ns;

	if (parse_wall_clock(text, near_seconds * NSEC_PER_SEC, &ns))
		return "refused";
	return test__format("%s", format_date_time(ns).text);
}

TEST(every_way_to_write_one_time_of_day_gives_that_time)
{
	const char *const *ways = ARGV("14:03:07.250", "14:03:07,25", "13:03:07.25Z",
				       "2026-01-31T14:03:07.250", "2026-01-31T13:03:07.250Z",
				       "2026-01-31t13:03:07.25z", "2026-01-31 13:03:07.250 UTC",
				       "2026-01-31T08:03:07.25-05:00",
				       "2026-01-31 18:33:07.25 +0530", "1769864587.25",
				       "1769864587250", "1769864587250000", "1769864587250000000");

	live_in(BERLIN);
	for (; *ways; ways++)
		EXPECT_STREQ("2026-01-31T14:03:07.250000000+01:00", parsed(*ways, 1769864587));
}

TEST(a_time_of_day_is_the_nearest_across_midnight_and_a_change_of_the_clocks)
{
	live_in(BERLIN);
	EXPECT_STREQ("2026-01-31T23:59:59.000000000+01:00", parsed("23:59:59", 1769900405));
	EXPECT_STREQ("2026-10-25T02:30:00.000000000+02:00", parsed("02:30:00", 1792888000));
	EXPECT_STREQ("2026-10-25T02:30:00.000000000+01:00", parsed("02:30:00", 1792892000));
}

TEST(what_is_no_time_of_day_is_refused)
{
	const char *const *texts = ARGV("", "14:03", "25:00:00", "14:03:07x", "14:03:07 CET",
					"2026-01-31", "17698645872", "1.5", "2026-02-30T10:00:00Z");

	for (; *texts; texts++)
		EXPECT_STREQ("refused", parsed(*texts, 1769864587));
}

TEST(commands_take_and_print_wall_clock_times)
{
	struct story *s = scene__new(ARGV("db"), 0);

	live_in(BERLIN);
	scene__wait(s, (struct scene_wait){ 1, 250, 750 });
	scene__write(s, "weft.data");
	EXPECT_STREQ("db device 500",
		     scene__causes("1", "14:03:07.250", "2026-01-31T13:03:07.75Z"));
	EXPECT_CONTAINS("blocked", WEFT_OK("state", "--at", "1769864587.5")->out);
	EXPECT_CONTAINS("--from 14:03:07.250000000 --to 14:03:07.750000000",
			WEFT_OK("report", "--wall-clock")->out);
	EXPECT_EQ(1769864587250000000,
		  row__int(rows__only(WEFT_ROWS("report", "--by", "finding", "--wall-clock")),
			   "max_at_ns"));
	EXPECT_CONTAINS("outside the capture, which lasts from 2026-01-31T14:03:07.000000000+01:00",
			WEFT("report", "--from", "13:03:07.5")->err);
}
