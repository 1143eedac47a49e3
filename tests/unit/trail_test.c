/* What 'why --goroutine' makes of a goroutine's waits. */
#include "unit/scene.h"

#define STEP(ms, what, ...) \
	scene__event(s, 1, ms, EV_GOROUTINE, .goroutine = { __VA_ARGS__, .step = GOROUTINE_##what })

static void wait_for(struct story *s, uint64_t helper, int from, int to)
{
	STEP(from, PARK, 1);
	STEP(from, RUN, helper);
	STEP(to, READY, 1, helper);
	STEP(to, PARK, helper);
	STEP(to, RUN, 1);
}

TEST(a_cause_of_several_goroutines_says_how_many)
{
	struct story *s = scene__new(ARGV("server"), 0);
	const json_t *cause;

	STEP(1, RUN, 1);
	wait_for(s, 7, 10, 200);
	wait_for(s, 8, 210, 600);
	wait_for(s, 7, 610, 900);
	scene__write(s, "weft.data");
	cause = rows__at(WEFT_ROWS("why", "--goroutine", "1", "--causes"), 0);
	EXPECT_EQ(MSEC(870), row__int(cause, "total_ns"));
	EXPECT_EQ(2, row__int(cause, "goroutines"));
	EXPECT_CONTAINS("goroutine 8 (and 1 more) ran", WEFT_OK("why", "--goroutine", "1")->out);
}
