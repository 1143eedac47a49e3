/* A build's slowest steps and unused CPUs, and its processes in the other commands. */
#include <string.h>

#include "analysis/reports/reports.h"
#include "harness/rows.h"
#include "replay/asking.h"
#include "replay/builds.h"
#include "text/tables/printer.h"

#define MS(n) ((n)*INT64_C(1000000))

enum {
	MAKE = 1,
	SMALL,
	BIG,
	LINK,
	OTHER, /* is no target */
	TIMER_VECTOR = 236,
};

static void hand_over(struct story *s, int ms, unsigned int cpu, task_id_t from, task_id_t to,
		      enum sched_state state)
{
	if (state == SCHED_DEAD)
		story__exit(s, BUILD_AT(ms), cpu, from);
	story__switch(s, BUILD_AT(ms), cpu, from, to, state);
}

/* The step ends, and its parent takes its CPU. */
static void finish(struct story *s, int ms, unsigned int cpu, task_id_t step, task_id_t parent)
{
	story__waking(s, BUILD_AT(ms), cpu, step, parent);
	hand_over(s, ms, cpu, step, parent, SCHED_DEAD);
}

/* Two compiles, until 200 on CPU 0 and until 700 on CPU 1, and then a link until 990 on CPU 1. */
static struct story *two_compiles_and_a_link(unsigned int cpus)
{
	struct story *s = build__new(cpus, 1000, "make -j2");

	build__spawn(s, 10, 0, MAKE, SMALL, "cc1 -O2 small.c -o /tmp/ccAAAAAA.s");
	build__spawn(s, 10, 0, MAKE, BIG, "cc1 -O2 big.c -o /tmp/ccBBBBBB.s");
	hand_over(s, 11, 0, MAKE, SMALL, SCHED_SLEEP);
	hand_over(s, 11, 1, IDLE, BIG, SCHED_RUNNABLE);
	finish(s, 200, 0, SMALL, MAKE);
	hand_over(s, 201, 0, MAKE, IDLE, SCHED_SLEEP);
	finish(s, 700, 1, BIG, MAKE);
	build__spawn(s, 701, 1, MAKE, LINK, "ld -o app small.o big.o");
	hand_over(s, 702, 1, MAKE, LINK, SCHED_SLEEP);
	finish(s, 990, 1, LINK, MAKE);
	hand_over(s, 1000, 1, MAKE, IDLE, SCHED_DEAD);
	return s;
}

/* With its lines joined, since a sentence may be broken anywhere. */
static const char *words_of(const struct command *command)
{
	char *text = test__format("%s", command->out);

	for (char *c = text; (c = strchr(c, '\n'));)
		*c = ' ';
	return text;
}

TEST(the_slowest_step_is_not_the_parent_that_waits_for_it)
{
	json_t *steps, *big;

	story__write(two_compiles_and_a_link(2), "weft.data");
	steps = WEFT_ROWS("steps");
	big = rows__at(steps, 0);
	EXPECT_STREQ("cc1 big.c", row__str(big, "name"));
	EXPECT_EQ(MS(690), row__int(big, "total_ns"));
	EXPECT_EQ(MS(689), row__int(big, "cpu_ns"));
	EXPECT_EQ(MS(499), row__int(big, "alone_ns"));
	EXPECT_STREQ("ld -o app", row__str(rows__at(steps, 1), "name"));
	EXPECT_EQ(MS(24), row__int(rows__find_str(steps, "name", "make"), "total_ns"));
	EXPECT_EQ(2, rows__count(WEFT_ROWS("steps", "--comm", "cc1")));
	EXPECT_CONTAINS("is 808ms (81%): cc1 big.c for 499ms, ld -o app for 288ms.",
			words_of(WEFT_OK("steps")));
}

TEST(a_stretch_names_the_steps_that_an_unused_cpu_waited_for)
{
	json_t *tail, *awaited;

	story__write(two_compiles_and_a_link(2), "weft.data");
	tail = rows__find_int(WEFT_ROWS("steps", "--idle"), "start_ns", BUILD_AT(201));
	awaited = row__get(tail, "waited_for");
	EXPECT_EQ(BUILD_AT(1000), row__int(tail, "end_ns"));
	EXPECT_EQ(MS(798), row__int(tail, "unused_ns"));
	EXPECT_STREQ("cc1 big.c", row__str(rows__at(awaited, 0), "name"));
	EXPECT_EQ(MS(499), row__int(rows__at(awaited, 0), "total_ns"));
	EXPECT_STREQ("ld -o app", row__str(rows__at(awaited, 1), "name"));
	/* Without -a, nobody saw what CPU 0 did. */
	EXPECT_TRUE(row__is_null(tail, "idle_ns") && row__is_null(tail, "others_ns"));
}

TEST(a_cpu_that_runs_another_task_is_not_idle)
{
	struct story *s = two_compiles_and_a_link(2);
	struct ev_task other = story__describe(OTHER, SCHED_RUNNABLE, 0);
	json_t *tail;

	story__info(s)->whole_machine = true;
	other.scope = SCOPE_MACHINE;
	story__dump(s, STORY_START, OTHER, other);
	hand_over(s, 300, 0, IDLE, OTHER, SCHED_RUNNABLE);
	hand_over(s, 600, 0, OTHER, IDLE, SCHED_SLEEP);
	story__write(s, "weft.data");
	tail = rows__find_int(WEFT_ROWS("steps", "--idle"), "start_ns", BUILD_AT(201));
	EXPECT_EQ(MS(498), row__int(tail, "idle_ns"));
	EXPECT_EQ(MS(300), row__int(tail, "others_ns"));
	EXPECT_EQ(4, rows__count(WEFT_ROWS("steps")));
}

static const char *steps_with(const char *affinity, uint64_t quota_ns, uint64_t idle_ns)
{
	struct story *s = two_compiles_and_a_link(8);

	story__info(s)->affinity = affinity;
	story__info(s)->quota_ns = quota_ns;
	story__info(s)->idle_ns = idle_ns;
	story__write(s, "weft.data");
	return words_of(WEFT_OK("steps"));
}

TEST(cpus_that_a_build_may_not_use_are_not_unused)
{
	EXPECT_CONTAINS("left 808ms of CPU time unused", steps_with("0-1", 0, MS(800)));
	EXPECT_CONTAINS("of 2 CPUs on average. Its affinity", steps_with("0-1", 0, MS(800)));
	EXPECT_CONTAINS("other tasks had most of that", steps_with("0-1", 0, MS(50)));
	EXPECT_CONTAINS("of 3 CPUs", steps_with("1,4", 0, 0)); /* it was seen on CPU 0 as well */
	EXPECT_CONTAINS("of 1.5 CPUs on average. A CPU quota", steps_with("0-7", MS(1500), 0));
	EXPECT_CONTAINS("left 404ms of CPU time unused", steps_with("0-7", MS(1500), 0));
	EXPECT_CONTAINS("seldom had work for more than 2 CPUs", steps_with("0-7", 0, 0));
	EXPECT_CONTAINS("of 8 CPUs", steps_with("0-99999", 0, 0));
	EXPECT_CONTAINS("lacks its affinity and quota", steps_with(NULL, 0, 0));
	EXPECT_CONTAINS("left 808ms", words_of(WEFT_OK("steps", "--cpus", "2")));
	EXPECT_EQ(2, WEFT("steps", "--cpus", "nan")->status);
}

TEST(a_step_that_sleeps_holds_the_build_up)
{
	struct story *s = build__new(1, 1000, "make");
	json_t *step;

	story__name(s, NAME_VECTOR, TIMER_VECTOR, "local_timer");
	build__spawn(s, 10, 0, MAKE, 2, "sh wait.sh");
	hand_over(s, 11, 0, MAKE, 2, SCHED_SLEEP);
	hand_over(s, 20, 0, 2, IDLE, SCHED_SLEEP);
	story__event(s, BUILD_AT(900), 0, TASK_IDLE(0), EV_WAKING,
		     .waking = { .target = 2, .context = CONTEXT_VECTOR, .number = TIMER_VECTOR });
	hand_over(s, 900, 0, IDLE, 2, SCHED_RUNNABLE);
	finish(s, 990, 0, 2, MAKE);
	story__write(s, "weft.data");
	step = rows__at(WEFT_ROWS("steps"), 0);
	EXPECT_STREQ("timer", row__str(step, "cause"));
	EXPECT_EQ(MS(880), row__int(step, "wait_ns"));
	EXPECT_STREQ("sh wait.sh", row__str(rows__only(WEFT_ROWS("steps", "--idle")), "name"));
}

TEST(many_brief_steps_go_by_the_script_that_ran_them)
{
	struct story *s = build__new(2, 1000, "make");
	json_t *stretch;

	build__spawn(s, 1, 0, MAKE, 2, "sh configure.sh");
	hand_over(s, 2, 0, MAKE, 2, SCHED_SLEEP);
	for (int i = 0; i < 19; i++) {
		story__fork(s, BUILD_AT(50 * i + 10), 0, 2, 3 + i);
		hand_over(s, 50 * i + 11, 0, 2, 3 + i, SCHED_SLEEP);
		build__exec(s, 50 * i + 12, 0, 3 + i, "cc conftest.c");
		finish(s, 50 * i + 59, 0, 3 + i, 2);
	}
	story__write(s, "weft.data");
	stretch = rows__only(WEFT_ROWS("steps", "--idle"));
	EXPECT_STREQ("sh configure.sh", row__str(stretch, "under"));
	EXPECT_CONTAINS("steps under sh configure.sh", words_of(WEFT_OK("steps")));
	EXPECT_CONTAINS("  weft steps weft.data", WEFT_OK("report")->out);
}

TEST(lost_time_is_not_called_unused)
{
	struct story *s = two_compiles_and_a_link(2);

	story__loss(s, BUILD_AT(300), 1, LOSS_SCHED, BUILD_AT(400));
	story__write(s, "weft.data");
	EXPECT_CONTAINS("the build used at least", words_of(WEFT_OK("steps")));
	EXPECT_CONTAINS("more is unknown", words_of(WEFT_OK("steps")));
	EXPECT_LT(rows__sum(WEFT_ROWS("steps", "--idle"), "unused_ns"), MS(500));
	EXPECT_GE(row__int(rows__find_str(WEFT_ROWS("steps"), "name", "cc1 big.c"), "unknown_ns"),
		  MS(100));
}

TEST(ps_has_the_cpu_time_of_a_process_and_of_its_tree)
{
	json_t *flat, *make;

	story__write(two_compiles_and_a_link(2), "weft.data");
	flat = WEFT_ROWS("ps", "--flat");
	EXPECT_STREQ("cc1 big.c", row__str(rows__at(flat, 0), "name"));
	EXPECT_EQ(MS(690), row__int(rows__at(flat, 0), "life_ns"));
	EXPECT_STREQ("make", row__str(rows__only(WEFT_ROWS("ps", "--sort", "life", "--limit", "1")),
				      "name"));
	/* A filter chooses rows, and takes nothing from their sums. */
	make = rows__only(WEFT_ROWS("ps", "--comm", "make"));
	EXPECT_EQ(MS(24), row__int(make, "cpu_ns"));
	EXPECT_EQ(rows__sum(flat, "cpu_ns"), row__int(make, "tree_cpu_ns"));
	EXPECT_CONTAINS("1.00s  24.0ms   1.19s  exit 0     make -j2\n", WEFT_OK("ps")->out);
	EXPECT_EQ(MS(288),
		  row__int(rows__only(WEFT_ROWS(
				   "sql",
				   "SELECT cpu_ns FROM tasks WHERE process_name = 'ld -o app'")),
			   "cpu_ns"));
}

TEST(a_command_that_is_too_long_for_the_terminal_gives_way_to_its_name)
{
	const struct printer_opts opts = { PRINT_TEXT, fopen("out", "we") };
	struct replay replay;
	struct sink *sink;

	story__write(two_compiles_and_a_link(2), "weft.data");
	ask(&replay, "weft.data");
	ASSERT_EQ(0, printer__new(&opts, &sink));
	ASSERT_EQ(0, analyze_process_tree(&replay, 80, sink));
	sink__delete(sink);
	fclose(opts.file);
	stop_asking(&replay);
	EXPECT_CONTAINS("├─ cc1 big.c ...\n", test__read_file("out", NULL));
	EXPECT_CONTAINS("└─ ld -o app small.o big.o\n", test__read_file("out", NULL));
}

TEST(without_scheduling_events_cpu_time_is_unknown)
{
	struct story *s = build__new(1, 100, "make");

	story__info(s)->families = FAMILY_SYSCALL;
	story__write(s, "weft.data");
	EXPECT_TRUE(row__is_null(rows__only(WEFT_ROWS("ps", "--flat")), "cpu_ns"));
	EXPECT_CONTAINS("no scheduling events", WEFT("steps")->err);
}

TEST(why_and_the_summary_name_a_compile_by_its_source)
{
	json_t *slowest;

	story__write(two_compiles_and_a_link(2), "weft.data");
	EXPECT_CONTAINS("cc1 big.c (tid 103) ran on a CPU", WEFT_OK("why")->out);
	EXPECT_CONTAINS("103  cc1 big.c\n", WEFT_OK("why")->out);
	EXPECT_CONTAINS("\ncc1 big.c ", WEFT_OK("report")->out);
	slowest = rows__at(WEFT_ROWS("why", "--slowest"), 0);
	EXPECT_STREQ("cc1 big.c", row__str(slowest, "name"));
	EXPECT_STREQ("cc1", row__str(slowest, "comm"));
	EXPECT_EQ(MS(690), row__int(slowest, "total_ns"));
}

TEST(a_part_of_a_commands_run_is_not_what_it_took)
{
	static const char part[] = "of the command's run that this range has";

	story__write(two_compiles_and_a_link(2), "weft.data");
	EXPECT_CONTAINS("that the command took", words_of(WEFT_OK("why")));
	EXPECT_CONTAINS(part, words_of(WEFT_OK("why", "--to", "500ms")));
	EXPECT_CONTAINS(part, words_of(WEFT_OK("why", "--from", "500ms")));
}

TEST(the_name_of_a_step_cannot_write_to_the_terminal)
{
	struct story *s = build__new(2, 1000, "make");

	build__spawn(s, 10, 0, MAKE, 2, "cc \033[2J.c");
	hand_over(s, 11, 0, MAKE, 2, SCHED_SLEEP);
	finish(s, 990, 0, 2, MAKE);
	story__write(s, "weft.data");
	for (const char *const *line = ARGV("steps", "steps --all", "steps --idle", "ps --flat",
					    "why", "why --slowest", "report");
	     *line; line++) {
		const char *out = SHELL_LINE(test__format("weft %s", *line))->out;

		EXPECT_CONTAINS("cc \\x1b[2J.c", out);
		EXPECT_FALSE(strchr(out, '\033'));
	}
}
