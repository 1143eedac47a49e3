/* What weft diff leads with, what it calls noise, and what --fail-above makes of a build. */
#include <string.h>

#include "analysis/diff/noise.h"
#include "unit/builds.h"

#define BEFORE_RUNS "a0", "a1", "a2"
#define AFTER_RUNS  "b0", "b1", "b2"

static json_t *change(const json_t *rows, const char *kind, const char *name)
{
	return rows__find_str(rows__with_str(rows, "kind", kind), "name", name);
}

static const char *first_line(const char *text)
{
	return test__format("%.*s", (int)strcspn(text, "\n"), text);
}

static const char *lead(void)
{
	return first_line(WEFT_OK("diff", "a", "b")->out);
}

static void write_one_step(const char *path, double ms)
{
	build__write(path, (struct build){ BUILD_STEPS({ "x.c", ms }) });
}

static void write_runs(char side, double first_ms, double second_ms, double third_ms)
{
	write_one_step(test__format("%c0", side), first_ms);
	write_one_step(test__format("%c1", side), second_ms);
	write_one_step(test__format("%c2", side), third_ms);
}

TEST(diff_leads_with_the_slower_file_and_not_with_its_waiting_parent)
{
	json_t *rows;

	build__write("a", (struct build){ BUILD_STEPS({ "x.c", 100 }, { "y.c", 50 }) });
	build__write("b", (struct build){ BUILD_STEPS({ "y.c", 50 }, { "x.c", 400 }) });
	EXPECT_STREQ("Changed most  +300ms in process cc x.c, on the critical path", lead());
	EXPECT_FALSE(strstr(WEFT_OK("diff", "a", "b")->out, "in syscall wait4"));
	EXPECT_CONTAINS("wait4  [off the path]", WEFT_OK("diff", "a", "b")->out);
	rows = WEFT_ROWS("diff", "a", "b");
	EXPECT_STREQ("cc x.c", row__str(rows__find_int(rows, "lead", 1), "name"));
	EXPECT_EQ(0, row__int(change(rows, "process", "cc y.c"), "change_ns"));
	EXPECT_EQ(1, row__int(change(rows, "process", "cc y.c"), "after_count"));
	EXPECT_LT(row__int(change(rows, "process", "make"), "after_ns"), MSEC(1));
	EXPECT_EQ(row__int(change(rows, "range", "wall"), "after_ns"),
		  rows__sum(rows__with_str(rows, "kind", "path"), "after_ns"));
}

/* The path moves from x.c to y.c and z.c, of which neither has changed by as much. */
TEST(a_step_that_only_moves_onto_the_path_does_not_lead)
{
	build__write("a",
		     (struct build){ BUILD_STEPS({ "x.c", 500 }, { "y.c", 50 }, { "z.c", 400 }) });
	build__write("b",
		     (struct build){ BUILD_STEPS({ "x.c", 500 }, { "y.c", 150 }, { "z.c", 400 }) });
	EXPECT_STREQ("Changed most  +100ms in process cc y.c, on the critical path", lead());
}

TEST(a_slower_step_off_the_path_is_named_as_that)
{
	build__write("a", (struct build){ BUILD_STEPS({ "x.c", 500 }, { "y.c", 50 }) });
	build__write("b", (struct build){ BUILD_STEPS({ "x.c", 501 }, { "y.c", 50, 200 }) });
	EXPECT_STREQ("Changed most  +200ms in process cc y.c, off the critical path", lead());
}

TEST(a_slower_step_is_on_the_path_though_it_waited_less_for_a_cpu)
{
	build__write("a", (struct build){ BUILD_STEPS({ "x.c", 100, .starved_ms = 150 }) });
	write_one_step("b", 200);
	EXPECT_CONTAINS("+100ms in process cc x.c, on the critical path",
			WEFT_OK("diff", "a", "b")->out);
}

TEST(where_no_step_is_slower_the_path_leads)
{
	build__write("a", (struct build){ BUILD_STEPS({ "x.c", 100 }, { "y.c", 90 }) });
	build__write("b",
		     (struct build){ BUILD_STEPS({ "x.c", 101 }, { "y.c", 90 }), .serial = true });
	EXPECT_STREQ("Changed most  +91.0ms in the critical path's work", lead());
}

/* From the tables of Student's distribution. */
TEST(student_quantiles_are_those_of_the_tables)
{
	static const struct {
		unsigned int freedom;
		double chance, t;
	} known[] = { { 1, 0.05, 12.706 }, { 2, 0.05, 4.303 },	{ 3, 0.01, 5.841 },
		      { 4, 0.001, 8.610 }, { 9, 0.05, 2.262 },	{ 30, 0.01, 2.750 },
		      { 5, 0.02, 3.365 },  { 120, 0.05, 1.980 } };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		EXPECT_LT(fabs(student_quantile(known[i].freedom, known[i].chance) - known[i].t),
			  0.001);
}

TEST(repeated_runs_tell_noise_from_a_change)
{
	const json_t *wall;

	write_runs('a', 90, 100, 110);
	write_runs('b', 105, 115, 125);
	wall = change(WEFT_ROWS("diff", BEFORE_RUNS, "--vs", AFTER_RUNS), "range", "wall");
	EXPECT_EQ(MSEC(15), row__int(wall, "change_ns"));
	/* 3.495 deviations of a difference, which is 10 ms * sqrt(2 / 3). */
	EXPECT_EQ(285, row__int(wall, "noise_ns") / 100000);
	EXPECT_FALSE(row__bool(wall, "beyond_noise"));
	EXPECT_CONTAINS("stands out from the noise",
			first_line(WEFT_OK("diff", BEFORE_RUNS, "--vs", AFTER_RUNS)->out));
	EXPECT_EQ(4, WEFT("diff", BEFORE_RUNS, "--vs", AFTER_RUNS, "--fail-above", "10%")->status);
	EXPECT_EQ(0, WEFT("diff", BEFORE_RUNS, "--vs", AFTER_RUNS, "--fail-above", "20%")->status);
	EXPECT_TRUE(
		row__is_null(change(WEFT_ROWS("diff", "a0", "b0"), "range", "wall"), "noise_ns"));

	write_runs('b', 190, 200, 210);
	EXPECT_CONTAINS("+100ms in process cc x.c", WEFT_OK("diff", "a0", "--wall", "a1", "a2",
							    "--vs", "b0", "--native", "b1", "b2")
							    ->out);
	EXPECT_EQ(3, WEFT("diff", "--fail-above", "10%", BEFORE_RUNS, "--vs", AFTER_RUNS)->status);
	EXPECT_EQ(3, WEFT("diff", "--fail-above", "10%", BEFORE_RUNS, "--vs", "b1")->status);
}

/* The noise is 28.5 ms, and the limit 20. */
TEST(a_pass_is_in_doubt_only_where_the_noise_reaches_over_the_limit)
{
	write_runs('a', 190, 200, 210);
	write_runs('b', 190, 200, 210);
	EXPECT_CONTAINS("hide",
			WEFT_OK("diff", BEFORE_RUNS, "--vs", AFTER_RUNS, "--fail-above=10%")->out);
	write_runs('b', 90, 100, 110);
	EXPECT_FALSE(strstr(
		WEFT_OK("diff", BEFORE_RUNS, "--vs", AFTER_RUNS, "--fail-above=10%")->out, "hide"));
}

TEST(runs_that_agree_on_one_timeslice_are_no_change)
{
	static const char *const paths[] = { BEFORE_RUNS, AFTER_RUNS };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		build__write(paths[i], (struct build){ BUILD_STEPS({ "x.c", 90 },
								   { "y.c", i < 3 ? 1 : 5 }) });
	EXPECT_FALSE(row__bool(change(WEFT_ROWS("diff", BEFORE_RUNS, "--vs", AFTER_RUNS), "process",
				      "cc y.c"),
			       "beyond_noise"));
}

/* Alone, each step is a change one time in forty; with 150 of them, some step nearly always is. */
TEST(many_steps_that_vary_alike_raise_no_alarm)
{
	enum {
		STEPS = 150,
		RUNS = 6,
		TRIALS = 8
	};
	static const char *const paths[RUNS] = { BEFORE_RUNS, AFTER_RUNS };
	struct build_step steps[STEPS + 1] = { 0 };
	unsigned short seed[3] = { 1, 2, 3 };
	int alarms = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		bool alarm = false;

		for (int run = 0; run < RUNS; run++) {
			for (int i = 0; i < STEPS; i++)
				steps[i] = (struct build_step){ test__format("f%d.c", i),
								50 + 50 * (erand48(seed) +
									   erand48(seed)) };
			build__write(paths[run], (struct build){ steps, .serial = true });
		}
		rows__for_each(row, WEFT_ROWS("diff", BEFORE_RUNS, "--vs", AFTER_RUNS))
			alarm |= json_is_true(row__get(row, "beyond_noise"));
		alarms += alarm;
	}
	EXPECT_LE(alarms, 1);
}

static struct command *gate(const char *measure)
{
	return WEFT("diff", "a", "b", "--fail-above", "10%", "--measure", measure);
}

TEST(fail_above_exits_with_3_if_the_measure_grew_by_more)
{
	const struct command *weft;

	build__write("a", (struct build){ BUILD_STEPS({ "x.c", 100 }, { "y.c", 20 }) });
	build__write("b", (struct build){ BUILD_STEPS({ "x.c", 109 }, { "y.c", 40 }) });
	EXPECT_CONTAINS("Passed        wall +9.00ms (+9.0%)",
			command__require_success(gate("wall"))->out);
	EXPECT_EQ(3, WEFT("diff", "a", "b", "--fail-above", "8.5%")->status);
	EXPECT_EQ(0, WEFT("diff", "b", "a", "--fail-above", "0%")->status);
	EXPECT_EQ(3, gate("cpu")->status);
	EXPECT_EQ(0, gate("process:cc x.c")->status);
	EXPECT_EQ(3, gate("process:cc y.c")->status);
	EXPECT_CONTAINS("FAILED        process:cc * +29.0ms", gate("process:cc *")->out);
	EXPECT_EQ(0, gate("syscall:wait4")->status);

	weft = WEFT("diff", "a", "b", "--fail-above=10%", "--measure=cpu", "--measure=wall",
		    "--json");
	EXPECT_EQ(3, weft->status);
	EXPECT_CONTAINS("cpu +29.0ms", weft->err);
	EXPECT_STREQ("fail", row__str(change(rows__parse(weft->out), "measure", "cpu"), "outcome"));
	EXPECT_STREQ("pass",
		     row__str(change(rows__parse(weft->out), "measure", "wall"), "outcome"));
}

static void expect_unknown(const char *measure, const char *why)
{
	const struct command *weft = gate(measure);

	EXPECT_EQ(1, weft->status);
	EXPECT_CONTAINS(why, weft->err);
}

TEST(a_measure_that_is_unknown_never_passes)
{
	const struct build_step *faster = BUILD_STEPS({ "x.c", 50 });

	build__write("a", (struct build){ BUILD_STEPS({ "x.c", 100 }, { "y.c", 20 }) });
	build__write("b", (struct build){ faster });
	expect_unknown("process:cc y.c", "unknown in b: nothing there has that name");
	expect_unknown("syscall:fsync", "no capture has any");
	expect_unknown("function:main", "record with -g");
	expect_unknown("p99", "no capture has any");
	expect_unknown("call:main", "no capture has any");

	build__write("b", (struct build){ faster, .exit_code = 2 });
	expect_unknown("wall", "ended differently");
	EXPECT_CONTAINS("ended differently", WEFT_OK("diff", "a", "b")->err);

	build__write("b", (struct build){ faster, .unfinished = true });
	expect_unknown("wall", "unknown in b: it has no command that begins and ends");
	expect_unknown("cpu", "differ in length");

	build__write("b", (struct build){ faster, .loses_events = true });
	expect_unknown("cpu", "unknown in b: events were lost");
	EXPECT_CONTAINS("Lost events   in b", command__require_success(gate("wall"))->out);

	build__write("b", (struct build){ BUILD_STEPS({ "x.c", 50, .unknown_ms = 200 }) });
	expect_unknown("cpu", "unknown state");
	expect_unknown("process:cc x.c", "unknown state");
}

TEST(diff_refuses_groups_limits_and_measures_that_make_no_sense)
{
	static const char *const cases[] = {
		"a --vs",
		"--vs a b",
		"a --vs b --vs c",
		"a ./a --vs b",
		"- a --vs -",
		"a b --per minute",
		"a b --fail-above 10",
		"a b --fail-above -1%",
		"a b --fail-above nan%",
		"a b --fail-above %",
		"a b --measure cpu",
		"a b --fail-above 1% --measure syscall",
		"a b --fail-above 1% --measure cpu:x",
		"a b --fail-above 1% --measure p99:",
		"a b --fail-above 1% --per second",
		"a b --svg d.svg --fail-above 1%",
		"a b --vs c --svg d.svg",
	};

	write_one_step("a", 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_EQ(2, SHELL_LINE(test__format("weft diff %s", cases[i]))->status);
}
