/* A replay from a waypoint equals one from the file alone. */
#include <stdio.h>

#include "analysis/reports/reports.h"
#include "harness/harness.h"
#include "query/waypoints.h"
#include "text/tables/printer.h"

#define RANGES 7

static void make_waypoints(const struct open_capture *capture, struct waypoints *waypoints)
{
	const uint64_t from_ns = capture->info->start_ns +
				 (capture->info->end_ns - capture->info->start_ns) / 10;
	const struct replay_opts opts = { .from = { "a tenth", from_ns, true } };
	struct waypoint_maker maker = { .events_min = 300, .latest_ns = from_ns };
	struct replay replay;

	ASSERT_EQ(0, replay__begin(&replay, capture, &opts));
	replay__make_waypoints(&replay, &maker);
	ASSERT_EQ(0, replay__run(&replay, NULL, NULL));
	replay__end(&replay);
	for (size_t at = 0; at < maker.made.size;
	     at += waypoint__size((struct waypoint *)(maker.made.data + at)))
		ASSERT_EQ(0, waypoints__add(waypoints, (struct waypoint *)(maker.made.data + at)));
	EXPECT_GT(maker.count, RANGES);
	strbuf__free(&maker.made);
}

static const char *answer(const struct open_capture *capture, uint64_t from_ns, uint64_t to_ns)
{
	static const enum profile_kind kinds[] = { PROFILE_WALL, PROFILE_WAKERS, PROFILE_CALLS };
	const struct replay_opts opts = { { "from", from_ns }, { "to", to_ns } };
	struct replay replay;
	struct sink *sink;
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	ASSERT_EQ(0, printer__new(&(struct printer_opts){ PRINT_JSON, file }, &sink));
	ASSERT_EQ(0, replay__begin(&replay, capture, &opts));
	ASSERT_EQ(0, analyze_threads(&replay, sink) ?: analyze_cpus(&replay, sink));
	ASSERT_EQ(0, analyze_syscalls(&replay, &(struct duration_opts){ 0 }, sink));
	ASSERT_EQ(0, analyze_latency(&replay, &(struct duration_opts){ 0 }, sink));
	ASSERT_EQ(0, analyze_io(&replay, &(struct duration_opts){ 0 }, sink));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct profile profile;

		ASSERT_EQ(0, profile__collect(&profile, &replay, kinds[i]));
		ASSERT_EQ(0, profile__tabulate(&profile, &replay, sink));
		profile__clear(&profile);
	}
	sink__delete(sink);
	replay__end(&replay);
	fclose(file);
	return test__keep(text);
}

TEST(waypoints_change_no_answer)
{
	static const char *const paths[] = { "/../docs/examples/weft.data",
					     "/../docs/examples/build.data",
					     "/../docs/examples/stall.data",
					     "/fixtures/v1/checkpoint.data" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct waypoints waypoints = { 0 };
		struct open_capture capture;
		uint64_t step_ns;

		ASSERT_EQ(0, open_capture__open(&capture,
						test__format("%s%s", TEST_SOURCE_DIR, paths[i]),
						CHECK_AS_READ));
		step_ns = (capture.info->end_ns - capture.info->start_ns) / RANGES;
		make_waypoints(&capture, &waypoints);
		for (uint64_t from_ns = 0; from_ns < RANGES * step_ns; from_ns += step_ns) {
			const char *plain;

			capture.waypoints = NULL;
			plain = answer(&capture, from_ns, from_ns + step_ns);
			capture.waypoints = &waypoints;
			EXPECT_STREQ(plain, answer(&capture, from_ns, from_ns + step_ns));
		}
		waypoints__clear(&waypoints);
		open_capture__close(&capture);
	}
}
