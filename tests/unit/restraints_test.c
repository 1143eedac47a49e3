/* How the events of imposed waits become causes and findings. */
#include "unit/scene.h"

static void tell(struct story *s, double ms, enum event_type type, enum restraint_kind kind)
{
	scene__event(s, 1, ms, type, .restraint = { SCENE_POD, kind });
}

static const char *summary_of(struct story *s)
{
	return row__str(rows__at(scene__findings(s), 0), "summary");
}

TEST(a_neighbour_is_blamed_only_for_the_wait_after_the_quota_is_back)
{
	struct story *s = scene__new(ARGV("db"), 0);
	const json_t *latency;

	scene__preempt(s, 1, 100, 420);
	tell(s, 100, EV_RESTRAIN, RESTRAINT_QUOTA);
	tell(s, 400, EV_RELEASE, RESTRAINT_QUOTA);
	EXPECT_STREQ("Throttled: db lost 300ms to 1 wait for the CPU quota of the cgroup /pod.",
		     row__str(rows__only(scene__findings(s)), "summary"));
	EXPECT_STREQ("db throttled 300, db cpu-wait 20", scene__causes("1", "100ms", "420ms"));
	EXPECT_STREQ("db throttled 50", scene__causes("1", "200ms", "250ms"));
	latency = rows__only(WEFT_ROWS("report", "--by", "latency"));
	EXPECT_EQ(MSEC(300), row__int(latency, "throttled_ns"));
	EXPECT_EQ(MSEC(20), row__int(latency, "holder_ns"));
}

TEST(all_that_a_task_does_while_it_reclaims_is_reclaim)
{
	static const enum restraint_kind kinds[] = { RESTRAINT_DIRECT_RECLAIM,
						     RESTRAINT_CGROUP_RECLAIM,
						     RESTRAINT_COMPACTION };

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		struct story *s = scene__new(ARGV("db"), 0);

		story__enter(s, scene__time(100), 0, 1, MODE_TRAP, 0);
		tell(s, 110, EV_RESTRAIN, kinds[i]);
		scene__preempt(s, 1, 200, 300);
		tell(s, 500, EV_RELEASE, kinds[i]);
		story__leave(s, scene__time(520), 0, 1, MODE_TRAP, 0);
		EXPECT_STREQ("reclaim", row__str(rows__only(scene__findings(s)), "kind"));
		EXPECT_STREQ("db reclaim 290, db reclaim 100, db faults 30",
			     scene__causes("1", "100ms", "520ms"));
	}
}

TEST(a_sleep_that_is_imposed_is_neither_the_disks_nor_a_timers)
{
	static const struct {
		enum restraint_kind kind;
		const char *cause;
	} cases[] = { { RESTRAINT_SWAP_IN, "reclaim" },		{ RESTRAINT_REFAULT, "reclaim" },
		      { RESTRAINT_MEMORY_PENALTY, "reclaim" },	{ RESTRAINT_IO_LIMIT, "io-limit" },
		      { RESTRAINT_DIRTY_PAGES, "dirty-pages" }, { RESTRAINT_FROZEN, "frozen" } };

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct story *s = scene__new(ARGV("db"), 0);
		const json_t *finding;

		scene__wait(s, (struct scene_wait){ 1, 100, 400 });
		tell(s, 100, EV_RESTRAIN, cases[i].kind);
		finding = rows__only(scene__findings(s));
		EXPECT_STREQ(cases[i].cause, row__str(finding, "kind"));
		EXPECT_STREQ("/pod", row__str(finding, "culprit"));
		EXPECT_STREQ(test__format("db %s 300", cases[i].cause),
			     scene__causes("1", "100ms", "400ms"));
	}
}

TEST(steal_time_is_taken_out_of_the_work_before_it_was_told)
{
	struct story *s = scene__new(ARGV("db"), 0);

	scene__event(s, 1, 500, EV_STEAL, .steal = { MSEC(150) });
	EXPECT_STREQ("Steal time: db lost 150ms to 1 hypervisor pause.", summary_of(s));
	EXPECT_STREQ("db steal 150, db work 50", scene__causes("1", "300ms", "500ms"));
}

TEST(an_oom_kill_comes_first_whatever_else_was_lost)
{
	struct story *s = scene__new(ARGV("db", "web"), 0);

	scene__preempt(s, 2, 100, 900);
	scene__event(s, 1, 500, EV_OOM_KILL, .oom_kill = { SCENE_POD });
	EXPECT_STREQ("OOM kill: db was killed for want of memory in the cgroup /pod.",
		     summary_of(s));
	EXPECT_CONTAINS("db (tid 101) was killed for want of memory in the cgroup /pod.",
			WEFT_OK("why", "--task", "1")->out);
}
