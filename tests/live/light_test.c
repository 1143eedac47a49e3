/* record --light: what it keeps without the syscall tracepoints, and what it says of the rest. */
#include <string.h>

#include "base/util.h"
#include "live/attach.h"
#include "live/chains.h"

static json_t *events_of_type(const char *type)
{
	return rows__with_str(WEFT_ROWS("dump"), "type", type);
}

static size_t count_glimpses(const char *kind)
{
	return rows__count(rows__with_str(events_of_type("glimpse"), "glimpse", kind));
}

static bool kernel_offers(const char *feature)
{
	return !strstr(json__text(json_object_get(live__info(), "missing")), feature);
}

TEST_HOST(light_knows_each_long_wait_with_its_syscall_and_its_stack)
{
	static const char query[] =
		"SELECT * FROM thread_states WHERE state = 'sleep' AND syscall = 'clock_nanosleep'";
	json_t *naps_by_sql;

	RECORD("--light", "--", live__workload("fidget"), "4");
	naps_by_sql = WEFT_ROWS("sql", query);
	EXPECT_EQ(rows__count(naps_by_sql), naps("main;doze;"));
	EXPECT_EQ(4, rows__count(naps_by_sql));
	EXPECT_EQ(0, rows__count(events_of_type("syscall_enter")));
	EXPECT_EQ(0, rows__count(events_of_type("fault_enter")));
	EXPECT_GT(count_glimpses("wrote"), 0);
	EXPECT_TRUE(row__bool(live__info(), "light"));
	live__expect_whole_capture();
}

/* Under emulation no task is quick enough to count as busy. */
TEST_HOST(light_takes_few_stacks_of_a_busy_task_unless_g_asks_for_all)
{
	json_t *stacks;

	RECORD("--light", "--", live__workload("fidget"), "4");
	stacks = events_of_type("stack");
	EXPECT_LT(rows__count(stacks), rows__count(events_of_type("switch")) / 10);
	EXPECT_GT(rows__count(rows__with_str(stacks, "reason", "asleep")), 0);

	RECORD("--light", "-g", "--", live__workload("fidget"), "1");
	EXPECT_GT(rows__count(events_of_type("stack")), 10000);
}

/* On PREEMPT_RT one nap can be two waits, the other for a lock of its timer. */
static void expect_generated_code(void)
{
	static const char *const ways[] = { "move_and_grow", "attach_segment", "imply_exec",
					    "map_twice",     "map_cache",      "protect_a_piece",
					    "take_over" };

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		EXPECT_GT(naps(test__format("main;generate;%s;run;[jit];nap;", ways[i])), 0);
	if (!kernel_offers("light-mprotect"))
		return;
	EXPECT_GT(naps("protect_in_part;run;[jit];nap;"), 0);
#ifdef __x86_64__
	EXPECT_GT(naps("protect_as_i386;run;[jit];nap;"), 0);
#endif
}

static void expect_glimpses(void)
{
	EXPECT_GT(count_glimpses("wrote"), 0);
	EXPECT_GT(count_glimpses("sought_child"), 0);
	EXPECT_GT(count_glimpses("lock_refused"), 0);
	EXPECT_GT(count_glimpses("lock_changed"), 0);
	EXPECT_GT(count_glimpses("loopback"), 0);
	EXPECT_EQ(kernel_offers("light-sockets"), count_glimpses("received") > 0);
	EXPECT_EQ(kernel_offers("light-sockets"), count_glimpses("sent") > 0);
	EXPECT_CONTAINS("127.0.0.1:", json__text(events_of_type("subject")));
}

/* Each rests on tracepoints that differ between kernels. One recording spares the guests' time. */
TEST(light_sees_code_come_and_go_and_glimpses_polls_and_sockets)
{
	RECORD("--light", "--", "sh", "-c", "$0 generate; $1 child; $1 unlock; $2 server",
	       live__workload("mapper"), live__workload("poller"), live__workload("planted"));
	expect_generated_code();
	expect_glimpses();
	live__expect_whole_capture();
}

TEST_HOST(light_knows_the_waits_that_were_under_way_at_the_attach)
{
	const struct service service = service__start(NULL);
	const char *report;

	RECORD("--light", "-d", "100ms", "-p", attach__id(service.command->pid));
	report = WEFT_OK("report", "--comm", "reader,locker")->out;
	EXPECT_CONTAINS("asleep in read(pipe)", report);
	EXPECT_CONTAINS("asleep in futex(0x", report);
}

TEST_HOST(a_light_flight_recorder_fires_on_a_wait_in_a_syscall)
{
	const json_t *fired;

	RECORD("--light", "--flight", "5s", "--trigger", "syscall:ppoll>50ms", "--",
	       live__workload("hiccup"), "syscall", "100");
	fired = rows__only(events_of_type("trigger"));
	EXPECT_GE(row__int(fired, "span_ns"), 50 * MS);
	EXPECT_CONTAINS("in ppoll", WEFT_OK("why")->out);
}

TEST_HOST(a_light_top_says_in_which_syscall_a_thread_sleeps)
{
	live__require_root();
	EXPECT_CONTAINS(
		"sleep in clock_nanosleep",
		WEFT_OK("top", "--light", "--json", "-i", "100ms", "--", "sleep", "0.5")->out);
}
