/* weft import, of perf script's samples and tracepoints, and of one run in both of perf's forms. */
#include <stdio.h>
#include <string.h>

#include "base/strbuf.h"
#include "base/util.h"
#include "harness/rows.h"

#define US 1000LL

#define CHAIN                                                   \
	"\tffffffff81000010 do_read+0x10 ([kernel.kallsyms])\n" \
	"\t            2004 ns::get(int) const+0x4 (inlined)\n" \
	"\t            2004 work+0x4 (/opt/my app/a (1))\n"     \
	"\t            3000 [unknown] (/lib/libz.so.1)\n"       \
	"\tffffffffffffffff [unknown] ([unknown])\n\n"
#define SAMPLE(thread, time) thread " " time ": 250000 cpu-clock:ppp: \n" CHAIN
#define SAMPLES		     SAMPLE("pool-1-thread-2 8", "1.000000") SAMPLE("pool-1-thread-2 8", "1.000250")

#define SWITCH(prev, tid, state, next, next_tid)                                         \
	": sched:sched_switch: prev_comm=" prev " prev_pid=" #tid                        \
	" prev_prio=120 prev_state=" state " ==> next_comm=" next " next_pid=" #next_tid \
	" next_prio=120\n"

static struct command *import(const char *text)
{
	test__write_file("in", text, strlen(text));
	return WEFT("import", "in");
}

static const char *stacks_of(const char *text)
{
	command__require_success(import(text));
	return json__text(WEFT_ROWS(
		"sql",
		"select comm, ended, frames from samples join stacks using (stack) join tasks using (task)"));
}

TEST(a_samples_frames_keep_their_names_files_and_kinds)
{
	const json_t *frames;

	EXPECT_CONTAINS("it tells which functions ran\n",
			command__require_success(import(SAMPLES))->err);
	frames = WEFT_ROWS("sql", "select * from frames order by depth");
	ASSERT_EQ(4, rows__count(frames));
	EXPECT_TRUE(row__int(rows__find_str(frames, "function", "do_read"), "kernel"));
	EXPECT_TRUE(row__int(rows__find_str(frames, "function", "ns::get(int) const"), "inlined"));
	EXPECT_STREQ("/opt/my app/a (1)",
		     row__str(rows__find_str(frames, "function", "work"), "binary"));
	EXPECT_STREQ("[libz.so.1]", row__str(rows__at(frames, 3), "function"));
	EXPECT_STREQ("untold",
		     row__str(rows__only(WEFT_ROWS("sql", "select * from stacks")), "ended"));
	EXPECT_TRUE(row__is_null(rows__only(WEFT_ROWS("report", "--by", "thread")), "pid"));
}

TEST(samples_alone_give_an_estimate_of_cpu_time_and_say_so)
{
	command__require_success(import(SAMPLES));
	EXPECT_EQ(500 * US, rows__sum(WEFT_ROWS("stacks"), "total_ns"));
	EXPECT_CONTAINS("estimates: each sample stands for 250us", WEFT_OK("stacks")->err);
	EXPECT_CONTAINS("Only samples tell how long they ran", WEFT_OK("report")->out);
	EXPECT_EQ(250 * US,
		  row__int(rows__only(WEFT_ROWS("report", "--by", "thread")), "unknown_ns"));
	EXPECT_CONTAINS("(? CPUs", WEFT_OK("report")->out);
	EXPECT_CONTAINS("only with --show-lost-events", WEFT_OK("report")->out);
	EXPECT_FALSE(strstr(WEFT_OK("ps")->out, "alive"));
	WEFT_OK("export", "-o", "out.svg");
	EXPECT_CONTAINS("Time on a CPU: ", test__read_file("out.svg", NULL));
	WEFT_OK("export", "-o", "out.speedscope.json");
	EXPECT_CONTAINS("250000,250000", test__read_file("out.speedscope.json", NULL));
}

TEST(cycles_stand_for_the_commonest_time_between_them_and_other_events_for_none)
{
	const struct command *run = command__require_success(
		import("a 8 1.000000: 1 cycles:u: 10 f+0x1 (/a)\n"
		       "a 8 1.000001: 9 cpu_core/cycles/u: 10 f+0x1 (/a) 0x10/0x20/P/-/-/0/\n"
		       "a 8 1.001001: 900 cycles:u: 10 f+0x1 (/a)\n"
		       "a 8 1.001500: 7 cache-misses:u: 20 g+0x1 (/a)\n"
		       "a 8 1.001600: 250000 cpu-clock: 20 g+0x1 (/a)\n"
		       "a 8 1.002001: 900 cycles:u: 10 f+0x1 (/a)\n"
		       "a 8 1.900000: 900 cycles:u: 10 f+0x1 (/a)\n"));

	EXPECT_CONTAINS("2 other events skipped", run->err);
	EXPECT_EQ(5000 * US, row__int(rows__only(WEFT_ROWS("stacks")), "total_ns"));
	EXPECT_CONTAINS("Sample cycles or cpu-clock",
			import("a 8 1.0: 7 cache-misses: 20 g (/a)\n")->err);
}

static void import_samples_of(const char *first, const char *second)
{
	command__require_success(import(test__format("a 8 1.000: 1000000 %s: 10 f+0x1 (/a)\n"
						     "a 8 1.001: 1000000 %s: 10 f+0x1 (/a)\n",
						     first, second)));
}

TEST(an_events_modifiers_tell_which_code_was_not_sampled)
{
	static const struct {
		const char *first, *second, *unsampled;
		int samples;
	} cases[] = {
		{ "cycles:u", "cycles:u", "the kernel", 2 },
		{ "cpu-clock:uhpppH", "cpu-clock:uhpppH", "the kernel", 2 },
		{ "cpu_core/cycles/Pu", "cpu_atom/cycles:u/", "the kernel", 2 },
		{ "cpu-clock/period=9/k", "cpu-clock:k", "user space", 2 },
		{ "cycles:u", "cycles", "the kernel", 1 },
		{ "cycles", "cycles:k", NULL, 1 },
		{ "cycles:u", "cycles:k", "the kernel", 1 },
		{ "cpu-clock:u", "cpu-clock:k", NULL, 2 },
		{ "cpu-clock", "cpu-clock:uk", NULL, 2 },
		{ "cpu_core/cycles:P/", "cpu/cpu-cycles/", NULL, 2 },
		{ "task-clock/call-graph=no/", "task-clock:ppp", NULL, 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *said;

		import_samples_of(cases[i].first, cases[i].second);
		EXPECT_EQ(cases[i].samples, rows__count(WEFT_ROWS("sql", "select * from samples")));
		said = strstr(WEFT_OK("report")->out, "The samples leave out ");
		if (cases[i].unsampled)
			EXPECT_CONTAINS(cases[i].unsampled, said ?: "");
		else
			EXPECT_FALSE(said);
	}
}

TEST(samples_of_the_kernel_with_another_period_are_skipped)
{
	EXPECT_CONTAINS("1 other event skipped",
			import("a 8 1.000: 1000000 cpu-clock:u: 10 f+0x1 (/a)\n"
			       "a 8 1.001: 250000 cpu-clock:k: 10 g+0x1 (/a)\n")
				->err);
	EXPECT_EQ(1000 * US, rows__sum(WEFT_ROWS("stacks"), "total_ns"));
}

#define TICK(time)	  "a 8 [000] " time ": 1000000 cpu-clock: 10 f+0x1 (/a)\n"
#define OWN(time, record) "a 8 [000] " time ": PERF_RECORD_" record "\n"

#define LEAVE(time, state) "a 8 [000] " time SWITCH("a", 8, state, "b", 9)

static void import_lines(const char *const *lines)
{
	struct strbuf text = { 0 };

	for (; *lines; lines++)
		strbuf__puts(&text, *lines);
	command__require_success(import(strbuf__text(&text)));
	strbuf__free(&text);
}

#define IMPORT(...) import_lines((const char *const[]){ __VA_ARGS__, NULL })

static long long time_of(int tid, const char *state)
{
	return row__int(rows__find_int(WEFT_ROWS("report", "--by", "thread"), "tid", tid), state);
}

TEST(a_sample_begins_a_stay_on_a_cpu_whose_start_no_switch_has_told)
{
	IMPORT(TICK("1.001"), TICK("1.002"), OWN("1.003", "SWITCH OUT"), OWN("1.009", "SWITCH IN"));
	EXPECT_EQ(2000 * US, time_of(8, "running_ns"));
	EXPECT_EQ(2000 * US, rows__sum(WEFT_ROWS("stacks", "--on-cpu"), "total_ns"));
}

/* An NMI can come between the record of a switch and the switch itself. */
TEST(a_sample_just_after_a_switch_does_not_undo_it)
{
	IMPORT(OWN("1.000", "SWITCH IN"), OWN("1.001", "SWITCH OUT"), TICK("1.001001"),
	       "b 9 [001] 2.000: PERF_RECORD_SWITCH IN\n");
	EXPECT_EQ(1000 * US, time_of(8, "running_ns"));
}

TEST(the_record_before_perfs_word_of_a_loss_is_the_first_one_after_it)
{
	IMPORT(OWN("1.000", "SWITCH IN"), TICK("1.001"), TICK("1.050"),
	       OWN("1.050001", "LOST lost 9"), TICK("1.051"), OWN("1.053", "SWITCH OUT"));
	EXPECT_EQ(3000 * US, time_of(8, "running_ns"));
	EXPECT_EQ(50000 * US, time_of(8, "unknown_ns"));
}

/* Without -a, sched_switch tells only when a followed task leaves. */
TEST(nobody_stays_where_a_switch_left_them_if_arrivals_are_missing)
{
	static const char *const signs[] = { TICK("2.000"),
					     "a 8 2.000: PERF_RECORD_EXIT(8:8):(7:7)\n" };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		IMPORT(LEAVE("1.000", "R"), signs[i]);
		EXPECT_EQ(1000000 * US, time_of(8, "unknown_ns"));
		EXPECT_EQ(1000000 * US, time_of(9, "unknown_ns"));
		EXPECT_CONTAINS("and not when they came back", WEFT_OK("report")->out);
	}
}

static const json_t *diff_row(const char *before, const char *kind, const char *name)
{
	return rows__find_str(rows__with_str(WEFT_ROWS("diff", before, "weft.data"), "kind", kind),
			      "name", name);
}

TEST(what_one_of_two_ways_to_record_does_not_tell_is_no_change)
{
	IMPORT(OWN("1.000", "SWITCH IN"), TICK("1.001"), OWN("1.002", "SWITCH OUT"),
	       OWN("1.009", "SWITCH IN"));
	RUN_OK("mv", "weft.data", "switches.data");

	IMPORT(TICK("1.001"), LEAVE("1.002", "S"), TICK("1.009"));
	EXPECT_EQ(2000 * US, row__int(diff_row("switches.data", "state", "on_cpu"), "before_ns"));
	EXPECT_TRUE(row__is_null(diff_row("switches.data", "state", "on_cpu"), "after_ns"));

	IMPORT(TICK("1.001"));
	EXPECT_FALSE(strstr(WEFT_OK("diff", "switches.data", "weft.data")->out, "[unknown state]"));
	EXPECT_CONTAINS("'weft import' tells which to enable",
			WEFT("diff", "--fail-above", "1%", "--measure", "cpu", "switches.data",
			     "weft.data")
				->err);
}

TEST(a_trace_of_followed_tasks_tells_waits_only_if_it_has_their_wakeups)
{
	static const char wakeup[] =
		"b 9 [001] 1.005: sched:sched_waking: comm=a pid=8 prio=120 target_cpu=000\n";

	IMPORT(OWN("1.000", "SWITCH IN"), LEAVE("1.001", "S"), wakeup, OWN("1.006", "SWITCH IN"));
	EXPECT_FALSE(strstr(WEFT_OK("report")->out, "lacks wakeups"));
	IMPORT(OWN("1.000", "SWITCH IN"), LEAVE("1.001", "S"), wakeup, OWN("1.006", "SWITCH IN"),
	       LEAVE("1.007", "S"), OWN("1.300", "SWITCH IN"));
	EXPECT_CONTAINS("lacks wakeups", WEFT_OK("report")->out);
}

TEST(idle_threads_do_not_make_up_for_a_missing_wakeup)
{
	static const char *const steps[] = {
		"i %1$d [001] 1.000: PERF_RECORD_SWITCH IN\ni %1$d [001] 1.000: PERF_RECORD_SWITCH OUT\n",
		"b 9 [001] 2.000: sched:sched_waking: comm=i pid=%1$d prio=120 target_cpu=001\n",
		"i %1$d [001] 2.000: PERF_RECORD_SWITCH IN\ni %1$d [001] 2.000: PERF_RECORD_SWITCH OUT\n",
	};
	struct strbuf idle = { 0 };

	for (size_t step = 0; step < ARRAY_SIZE(steps); step++) {
		for (int tid = 100; tid < 120; tid++)
			strbuf__printf(&idle, steps[step], tid);
	}
	IMPORT(strbuf__text(&idle));
	EXPECT_FALSE(strstr(WEFT_OK("report")->out, "lacks wakeups"));
	IMPORT(OWN("0.999", "SWITCH IN"), LEAVE("1.000", "S"), strbuf__text(&idle),
	       OWN("2.000", "SWITCH IN"));
	EXPECT_CONTAINS("lacks wakeups", WEFT_OK("report")->out);
	strbuf__free(&idle);
}

TEST(a_wait_with_a_loss_in_it_is_not_told)
{
	IMPORT(OWN("1.000", "SWITCH IN"), LEAVE("1.001", "S"), OWN("1.500", "LOST lost 9"),
	       "b 9 [001] 1.505: sched:sched_waking: comm=a pid=8 prio=120 target_cpu=000\n",
	       OWN("1.506", "SWITCH IN"));
	EXPECT_CONTAINS("lacks wakeups", WEFT_OK("report")->out);
}

TEST(a_loss_does_not_prove_a_wait_if_arrivals_are_missing)
{
	IMPORT(LEAVE("1.000", "R"), LEAVE("1.001", "R"), LEAVE("1.002", "S"),
	       "c 7 [001] 1.500" SWITCH("c", 7, "S", "b", 9),
	       "c 7 [001] 1.600" SWITCH("c", 7, "S", "b", 9),
	       "c 7 [001] 1.601" SWITCH("c", 7, "S", "b", 9),
	       "c 7 [001] 1.700: PERF_RECORD_LOST lost 9\n",
	       "c 7 [001] 1.800: sched:sched_waking: comm=c pid=6 prio=120 target_cpu=000\n");
	EXPECT_EQ(0, time_of(8, "sleep_ns"));
	EXPECT_CONTAINS("does not tell how long tasks waited",
			WEFT_OK("import", "-o", "again.data", "in")->err);
}

TEST(a_process_has_no_life_if_its_fork_or_exit_may_be_lost)
{
	static const struct {
		int pid;
		bool has_life;
		const char *status;
	} expected[] = { { 7, false, NULL }, { 8, true, "alive" }, { 6, false, "ended" } };

	IMPORT("a 8/8 [000] 1.000: PERF_RECORD_SWITCH IN\n",
	       "a 8/8 [000] 1.001: PERF_RECORD_FORK(7:7):(8:8)\n",
	       "a 8/8 [000] 1.500: PERF_RECORD_LOST lost 9\n",
	       "c 6/6 [001] 1.600: PERF_RECORD_SWITCH IN\n",
	       "c 6/6 [001] 1.700: PERF_RECORD_EXIT(6:6):(8:8)\n",
	       "a 8/8 [000] 1.800: PERF_RECORD_SWITCH OUT\n");
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		const json_t *row = rows__find_int(WEFT_ROWS("ps", "--flat"), "pid",
						   expected[i].pid);
		const json_t *step = rows__find_int(WEFT_ROWS("steps"), "pid", expected[i].pid);

		EXPECT_EQ(!expected[i].has_life, row__is_null(row, "life_ns"));
		EXPECT_EQ(!expected[i].has_life, row__is_null(step, "life_ns"));
		if (expected[i].status)
			EXPECT_STREQ(expected[i].status, row__str(row, "status"));
		else
			EXPECT_TRUE(row__is_null(row, "status"));
	}
	EXPECT_CONTAINS("1.00ms       -       0       0  -", WEFT_OK("ps")->out);
}

TEST(the_time_before_sampling_began_is_not_shared_among_the_samples)
{
	IMPORT(OWN("1.000", "SWITCH IN"), TICK("1.010"), TICK("1.011"), OWN("1.012", "SWITCH OUT"));
	EXPECT_EQ(12000 * US, rows__sum(WEFT_ROWS("stacks", "--on-cpu"), "total_ns"));

	IMPORT(OWN("1.000", "SWITCH IN"), TICK("1.500"), TICK("1.501"), OWN("1.502", "SWITCH OUT"));
	EXPECT_EQ(502000 * US, time_of(8, "running_ns"));
	EXPECT_EQ(2000 * US, rows__sum(WEFT_ROWS("stacks", "--on-cpu"), "total_ns"));
	EXPECT_CONTAINS("leave out a part of the run", WEFT_OK("report")->out);
}

TEST(the_time_after_sampling_ended_is_not_shared_among_the_samples)
{
	IMPORT(OWN("1.000", "SWITCH IN"), TICK("1.001"), TICK("1.002"), OWN("1.050", "SWITCH OUT"),
	       OWN("1.051", "SWITCH IN"), OWN("1.100", "SWITCH OUT"));
	EXPECT_EQ(2000 * US, rows__sum(WEFT_ROWS("stacks", "--on-cpu"), "total_ns"));
}

TEST(the_time_that_samples_leave_out_is_not_shared_among_them)
{
	command__require_success(import("swapper 0 [000] 1.000" SWITCH(
		"swapper", 0, "R", "a", 8) "a 8 [000] 1.001: 1000000 cpu-clock:u: 10 f+0x1 (/a)\n"
					   "a 8 [000] 1.002: 1000000 cpu-clock:u: 10 f+0x1 (/a)\n"
					   "a 8 [000] 1.050" SWITCH("a", 8, "S", "swapper", 0)));
	EXPECT_EQ(50000 * US, row__int(rows__only(WEFT_ROWS("ps")), "cpu_ns"));
	EXPECT_EQ(2000 * US, rows__sum(WEFT_ROWS("stacks", "--on-cpu"), "total_ns"));
	EXPECT_CONTAINS("The samples leave out the kernel", WEFT_OK("why", "--tid", "8")->out);
	WEFT_OK("export", "--on-cpu", "-o", "out.speedscope.json");
	EXPECT_CONTAINS("[1000000,1000000]", test__read_file("out.speedscope.json", NULL));
}

TEST(functions_are_not_compared_with_samples_that_leave_out_the_kernel)
{
	const char *cause = "the stacks of weft.data leave out the kernel";
	const json_t *function;

	import_samples_of("cpu-clock", "cpu-clock");
	ASSERT_EQ(0, rename("weft.data", "all.data"));
	import_samples_of("cpu-clock:u", "cpu-clock:u");
	EXPECT_CONTAINS("the samples leave out the kernel", WEFT_OK("stacks")->err);
	EXPECT_CONTAINS(cause, WEFT_OK("diff", "all.data", "weft.data")->out);
	function = rows__find_str(WEFT_ROWS("diff", "all.data", "weft.data"), "kind", "function");
	EXPECT_EQ(2000 * US, row__int(function, "before_ns"));
	EXPECT_TRUE(row__is_null(function, "after_ns"));
	EXPECT_CONTAINS(cause, WEFT("diff", "--svg", "out.svg", "weft.data", "all.data")->err);
	EXPECT_CONTAINS(cause, WEFT("diff", "--fail-above", "1%", "--measure", "function:f",
				    "all.data", "weft.data")
				       ->err);
	function = rows__find_str(WEFT_ROWS("diff", "weft.data", "weft.data"), "kind", "function");
	EXPECT_EQ(2000 * US, row__int(function, "after_ns"));
}

TEST(the_way_that_samples_were_passed_on_makes_no_difference)
{
	const char *expected = stacks_of(SAMPLES);

	test__write_file("clean", SAMPLES, strlen(SAMPLES));
	EXPECT_STREQ(expected, stacks_of("\xef\xbb\xbf# ========\n# cmdline : perf\n#\n" SAMPLES));
	EXPECT_STREQ(expected, stacks_of(RUN_OK("sed", "s/$/\\r/", "clean")->out));
	EXPECT_STREQ(expected, stacks_of(RUN_OK("sed", "s/^\\s*//; /^$/d", "clean")->out));
	EXPECT_STREQ(expected, stacks_of(RUN_OK("sed", "s/^\\t.*/&\\n  a.c:12/", "clean")->out));
	EXPECT_STREQ(expected, stacks_of(RUN_OK("head", "-c", "-2", "clean")->out));
	EXPECT_STREQ(expected,
		     stacks_of("\t3000 main+0x1 (/a)\n\n" SAMPLES "pool-1-thread-2 8 1.0005"));
}

TEST(a_frame_that_was_cut_is_left_out_and_its_stack_is_truncated)
{
	EXPECT_CONTAINS("\"truncated\",\"frames\":\"[\\\"f\\\"]\"",
			stacks_of(SAMPLES "a 9 1.1: 250000 cpu-clock:\n\t10 f+0x1 (/a)\n\t20 mai"));
}

TEST(a_line_among_samples_that_cannot_be_read_is_refused_with_its_number)
{
	static const char *const cases[][2] = {
		{ SAMPLES "Warning: lost 3 chunks!\n", "line 15: expected a thread's id" },
		{ SAMPLES "a 8 [000] 1.1: sched:sched_switch: prev_comm=a\n",
		  "line 15: the fields" },
		{ SAMPLES "a 8 1.1" SWITCH("a", 8, "S", "b", 9), "-F +cpu" },
		{ SAMPLES "a 8 1.1: PERF_RECORD_FORK(9)\n", "line 15: its record" },
		{ SAMPLE("a 8", "3.0") SAMPLES, "line 8: its time goes back" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct command *run = import(cases[i][0]);

		EXPECT_EQ(1, run->status);
		EXPECT_CONTAINS(cases[i][1], run->err);
	}
}

TEST(perfs_own_lines_give_processes_programs_and_losses)
{
	command__require_success(import(
		"perf-exec 0 0.000000: PERF_RECORD_COMM: perf-exec:7/7\n"
		"sh 7 1.000000: PERF_RECORD_FORK(8:8):(7:7)\n" SAMPLE("sh 8", "1.000100") "a:b 8 1.000200: PERF_RECORD_COMM exec: a:b:8/8\n" SAMPLE(
			"a:b 8", "1.000350") "a:b 8 1.000400: PERF_RECORD_LOST lost 12\n"
					     "a:b 8 1.000500: PERF_RECORD_EXIT(8:8):(7:7)\n"));
	EXPECT_EQ(1, rows__sum(rows__with_str(WEFT_ROWS("stacks"), "comm", "sh"), "count"));
	EXPECT_EQ(1, rows__sum(rows__with_str(WEFT_ROWS("stacks"), "comm", "a:b"), "count"));
	EXPECT_EQ(7, row__int(rows__find_int(WEFT_ROWS("ps"), "pid", 8), "ppid"));
	EXPECT_EQ(12, row__int(rows__only(WEFT_ROWS("info")), "lost"));
	EXPECT_EQ(500 * US, row__int(rows__only(WEFT_ROWS("info")), "duration_ns"));
}

TEST(a_wait_whose_waker_is_missing_is_still_told_as_a_wait)
{
	command__require_success(
		import("b 9 [000] 1.000000" SWITCH("b", 9, "R", "a", 8) "a 8 [000] 1.001000" SWITCH(
			"a", 8, "S", "b",
			9) "b 9 [000] 1.100000: sched:sched_wakeup: comm=a pid=8 prio=120 target_cpu=000\n"
			   "b 9 [000] 1.101000" SWITCH("b", 9, "R", "a", 8)));
	EXPECT_CONTAINS("a (tid 8) waited, and what woke it was not seen",
			WEFT_OK("why", "--tid", "8")->out);
}

TEST(in_a_pid_namespace_only_the_kernels_ids_count)
{
	const struct command *run = command__require_success(import("a 2 [000] 1.000000" SWITCH(
		"a", 708, "S", "b", 709) "b 3 [000] 1.000001: 250000 cpu-clock: 10 f (/a)\n"
					 "b 3 [000] 1.000010" SWITCH("b", 709, "S", "a", 708)));

	EXPECT_CONTAINS("pid namespace", run->err);
	EXPECT_EQ(708 + 709, rows__sum(WEFT_ROWS("report", "--by", "thread"), "tid"));
}

static void import_fixtures(void)
{
	WEFT_OK("import", fixture__unpack("perf", "perf.data"), "--kallsyms",
		fixture__unpack("perf", "kallsyms"), "-o", "of-data");
	WEFT_OK("import", fixture__unpack("perf", "script.txt"), "-o", "of-text");
}

/* Of the tasks that began and ended in it, since perf counts no time before a CPU's first switch. */
TEST(cpu_times_and_switches_are_those_of_perf_sched_timehist)
{
	char *lines = strstr(test__read_file(fixture__unpack("perf", "timehist.txt"), NULL),
			     "Terminated tasks:");
	size_t tasks = 0;

	import_fixtures();
	for (const char *line; (line = strsep(&lines, "\n")) && *line;) {
		const char *ids = strchr(line, '[');
		char *rest;
		long tid, switches;
		double ms;

		if (!ids)
			continue;
		tid = strtol(ids + 1, &rest, 10);
		strtol(rest + 1, &rest, 10);
		switches = strtol(rest, &rest, 10);
		ms = strtod(rest, NULL);
		/* perf leaves out the last stay of a task that was reaped before it had left its CPU. */
		if (!RUN("grep", test__format("^:-1 .* prev_pid=%ld ", tid), "script.txt")->status)
			continue;
		for (int text = 0; text < 2; text++) {
			const json_t *thread = rows__find_int(
				WEFT_ROWS("report", "--by", "thread", text ? "of-text" : "of-data"),
				"tid", tid);

			EXPECT_NEAR(ms * 1e6,
				    row__int(thread, "running_ns") + row__int(thread, "kernel_ns"),
				    1000);
			EXPECT_EQ(switches,
				  row__int(thread, "voluntary") + row__int(thread, "involuntary"));
		}
		tasks++;
	}
	EXPECT_GE(tasks, 3);
}

TEST(a_perf_data_and_its_text_tell_the_same)
{
	static const char *const queries[] = {
		"select tid, time_ns - (select min(time_ns) from samples), (select group_concat(function) from frames where stack = samples.stack and kernel) from samples join tasks using (task) order by time_ns",
		"select tid, state, duration_ns, (select group_concat(function) from frames where stack = thread_states.stack and kernel) from thread_states join tasks using (task) where comm in ('sleep', 'dd', 'md5sum') and state in ('sleep', 'blocked') order by thread_states.start_ns",
		"select op, bytes, duration_ns from io order by start_ns",
	};

	import_fixtures();
	for (size_t i = 0; i < sizeof(queries) / sizeof(*queries); i++) {
		const json_t *rows = WEFT_ROWS("sql", queries[i], "of-data");

		EXPECT_GE(rows__count(rows), 3);
		EXPECT_STREQ(json__text(WEFT_ROWS("sql", queries[i], "of-text")), json__text(rows));
	}
	EXPECT_FALSE(strstr(WEFT_OK("report", "of-data")->out, "\nkthreadd "));
	EXPECT_CONTAINS("do_nanosleep",
			WEFT_OK("stacks", "--off-cpu", "--comm", "sleep", "of-data")->out);
	EXPECT_CONTAINS("dd (tid", WEFT_OK("why", "--comm", "md5sum", "of-data")->out);
}
