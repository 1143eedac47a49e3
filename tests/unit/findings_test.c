/* What weft report finds wrong, and what it leaves alone. */
#include <signal.h>
#include <string.h>

#include "unit/builds.h"

#define WORD 0x5000

TEST(findings_are_ranked_by_the_time_lost)
{
	struct story *s = scene__new(ARGV("db", "web", "heap", "net"), 0);
	const char *text = "";

	scene__wait(s, (struct scene_wait){ 1, 100, 200 });
	scene__wait(s, (struct scene_wait){ 1, 300, 600 });
	scene__preempt(s, 2, 100, 600);
	scene__fault(s, 3, 100, 200);
	scene__fault(s, 3, 300, 400);
	scene__fault(s, 3, 400, 500);
	scene__softirq(s, 4, 100, 300);
	rows__for_each(row, scene__findings(s))
		text = test__format("%s%s %d\n", text, row__str(row, "summary"),
				    (int)(row__int(row, "max_ns") / MSEC(1)));
	EXPECT_STREQ("CPU starvation: web lost 500ms to 1 wait, 100% of it behind hog. 500\n"
		     "Slow I/O: db lost 400ms to 2 waits in fsync(/data/journal) on vda. 300\n"
		     "Page fault storm: heap lost 300ms to 3 faults. 200\n"
		     "Softirq storm: net lost 200ms to 1 softirq, 100% of it NET_RX. 200\n",
		     text);

	text = WEFT_OK("report")->out;
	EXPECT_CONTAINS(
		"on vda.\n     weft why --tid 101 --from 0.300000000 --to 0.600000000 weft.data",
		text);
	EXPECT_CONTAINS("+ 1 more", text);
	EXPECT_CONTAINS("vda", WEFT_OK("why", "--tid", "101", "--from", "0.300000000", "--to",
				       "0.600000000")
				       ->out);
	EXPECT_STREQ("io",
		     row__str(rows__only(WEFT_ROWS("report", "--by", "finding", "--comm", "db")),
			      "kind"));
}

TEST(a_thread_counts_once_though_it_was_delayed_on_both_sides_of_an_exec)
{
	const json_t *finding;

	build__write("weft.data", (struct build){ BUILD_STEPS({ "x.c", 10, .starved_ms = 100 },
							      { "y.c", 20, .starved_ms = 100 }) });
	finding = rows__only(WEFT_ROWS("report", "--by", "finding"));
	EXPECT_EQ(4, row__int(finding, "count"));
	EXPECT_EQ(2, row__int(finding, "threads"));
}

TEST(one_program_is_not_given_what_its_thread_lost_before_the_exec)
{
	build__write("weft.data", (struct build){ BUILD_STEPS({ "x.c", 10, .starved_ms = 100 }) });
	EXPECT_CONTAINS(", with its thread under other names, lost 200ms",
			row__str(rows__only(WEFT_ROWS("report", "--by", "finding")), "summary"));
}

TEST(slowest_does_not_tell_of_one_task_what_befell_several)
{
	build__write("weft.data", (struct build){ BUILD_STEPS({ "x.c", 100 }, { "y.c", 200 }) });
	EXPECT_CONTAINS("2 of the 2 slowest have a like cause. In the first, cc y.c",
			WEFT_OK("why", "--slowest", "2")->out);
}

TEST(interrupts_that_take_much_of_a_thread_are_a_storm)
{
	struct story *s = scene__new(ARGV("net"), 0);

	for (int at = 100; at < 400; at += 3)
		scene__irq(s, 1, at, at + 2);
	EXPECT_STREQ("Interrupt storm: net lost 200ms to 100 interrupts, 100% of it eth0.",
		     row__str(rows__only(scene__findings(s)), "summary"));
}

TEST(small_losses_are_no_findings)
{
	struct story *s = scene__new(ARGV("db"), 0);

	scene__wait(s, (struct scene_wait){ 1, 100, 190 });
	scene__preempt(s, 1, 200, 290);
	scene__fault(s, 1, 300, 500);
	EXPECT_EQ(0, rows__count(scene__findings(s)));
	EXPECT_FALSE(strstr(WEFT_OK("report")->out, "Findings"));
}

TEST(futex_that_is_handed_on_is_a_lock_finding)
{
	struct story *s = scene__new(ARGV("holder", "worker", "worker"), 0);
	const json_t *row;

	for (int at = 0; at < 900; at += 100) {
		scene__wait(s, (struct scene_wait){ 2, at + 10, at + 50, 1, WORD });
		scene__wait(s, (struct scene_wait){ 3, at + 20, at + 70, 2, WORD });
	}
	row = rows__only(scene__findings(s));
	EXPECT_STREQ(
		"Contended lock (inferred): worker x2 lost 810ms to 18 waits in futex(0x5000).",
		row__str(row, "summary"));
	EXPECT_EQ(103, row__int(row, "max_tid"));
}

TEST(idle_workers_are_no_finding)
{
	struct story *s = scene__new(ARGV("producer", "worker", "worker"), 0);

	for (int at = 0; at < 900; at += 100) {
		scene__wait(s, (struct scene_wait){ 2, at + 10, at + 50, 1, WORD });
		scene__wait(s, (struct scene_wait){ 3, at + 20, at + 70, 1, WORD });
	}
	EXPECT_EQ(0, rows__count(scene__findings(s)));
}

TEST(barrier_is_no_finding)
{
	struct story *s = scene__new(ARGV("worker", "worker", "worker"), 0);

	for (int round = 0; round < 9; round++) {
		const task_id_t last = 1 + round % 3;
		const int at = 100 * round;

		scene__futex_call(s, last, at + 49, at + 51);
		scene__wait(s, (struct scene_wait){ 1 + last % 3, at + 10, at + 50, last, WORD });
		scene__wait(s, (struct scene_wait){ 1 + (last + 1) % 3, at + 10, at + 50, last,
						    WORD });
	}
	EXPECT_EQ(0, rows__count(scene__findings(s)));
}

TEST(a_short_wait_does_not_lend_its_stack_to_a_long_one)
{
	struct story *s = scene__new(ARGV("db"), 0);

	scene__wait(s, (struct scene_wait){ 1, 100, 800 });
	scene__wait(s, (struct scene_wait){ 1, 850, 900, .function = "brief" });
	scene__write(s, "weft.data");
	EXPECT_FALSE(strstr(WEFT_OK("why", "--task", "1")->out, "brief"));
	EXPECT_CONTAINS("at brief", WEFT_OK("why", "--task", "1", "--from", "820ms")->out);
}

TEST(a_condition_variable_that_two_threads_share_is_no_lock)
{
	struct story *s = scene__new(ARGV("servant", "master"), 0);

	for (int at = 0; at < 900; at += 100) {
		scene__wait(s, (struct scene_wait){ 1, at + 12, at + 100, 2, WORD });
		scene__wait(s, (struct scene_wait){ 2, at + 1, at + 11, 1, WORD + 4 });
	}
	EXPECT_EQ(0, rows__count(scene__findings(s)));
	EXPECT_CONTAINS("Nothing looks wrong", WEFT_OK("report")->out);
}

static const char *report_after_deaths(uint8_t signal)
{
	struct story *s = scene__new(ARGV("db", "web"), 0);

	scene__event(s, 2, 500, EV_EXIT, .exit = { .signal = signal });
	scene__event(s, 1, 600, EV_EXIT, .exit = { .signal = signal });
	scene__write(s, "weft.data");
	return WEFT_OK("report")->out;
}

TEST(all_clear_is_not_given_after_a_crash)
{
	const char *report = report_after_deaths(SIGSEGV);

	EXPECT_CONTAINS(
		"Crash     db (pid 101) died of SIGSEGV at 500ms.\nVerdict   No thread lost",
		report);
	EXPECT_CONTAINS("Crash     web", WEFT_OK("report", "--comm", "web")->out);
	EXPECT_FALSE(strstr(WEFT_OK("report", "--to", "400ms")->out, "Crash"));
	EXPECT_FALSE(strstr(WEFT_OK("report", "--from", "700ms")->out, "Crash"));
	EXPECT_CONTAINS("Nothing looks wrong", report_after_deaths(SIGTERM));
}

TEST(a_report_names_the_first_crash_and_counts_the_later_ones)
{
	struct story *s = scene__new(ARGV("parent"), 0);
	static const uint8_t signals[] = { [2] = SIGKILL, SIGABRT, SIGBUS, SIGSEGV };

	for (task_id_t task = 2; task < sizeof(signals); task++) {
		story__dump(s, scene__time(0), task, story__describe(task, SCHED_ON_CPU, task - 1));
		scene__event(s, task, 100.0 * task, EV_EXIT, .exit = { .signal = signals[task] });
	}
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("died of SIGABRT at 300ms.\n          2 more crashed later",
			WEFT_OK("report")->out);
}

TEST(all_clear_is_not_given_for_threads_that_never_woke)
{
	struct story *s = scene__new(ARGV("db"), 0);

	story__dump(s, scene__time(0), 2, story__describe(2, SCHED_SLEEP, 1));
	EXPECT_EQ(0, rows__count(scene__findings(s)));
	EXPECT_CONTAINS("never woke: the capture cannot tell idle from stuck",
			WEFT_OK("report")->out);
}

TEST(all_clear_is_not_given_for_a_thread_that_is_stopped_throughout)
{
	struct story *s = scene__new(ARGV("client"), 0);

	story__dump(s, scene__time(0), 2, story__describe(2, SCHED_STOPPED, 1));
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("Threads were stopped by a signal, a debugger or a freezer, for 1.00s",
			WEFT_OK("report")->out);
}

static json_t *findings_of_brief_waits(int every)
{
	struct story *s = scene__new(ARGV("db"), 0);

	for (int at = 0; at < 990; at += every) {
		scene__wait(s, (struct scene_wait){ 1, at, at + 1 });
		scene__call(s, (struct scene_call){ 1, at + 1, at + every, SCENE_NANOSLEEP,
						    SCENE_TIMER });
	}
	return scene__findings(s);
}

TEST(brief_waits_are_a_finding_only_if_they_add_up)
{
	EXPECT_EQ(0, rows__count(findings_of_brief_waits(20)));
	EXPECT_STREQ("io", row__str(rows__only(findings_of_brief_waits(5)), "kind"));
}

TEST(slowest_suggests_a_kindred_syscall_that_was_made)
{
	struct story *story = scene__new(ARGV("db"), 0);

	scene__wait(story, (struct scene_wait){ 1, 100, 200 });
	scene__write(story, "weft.data");
	EXPECT_CONTAINS("Did you mean --syscall fsync?",
			WEFT("why", "--syscall", "fdatasync")->err);
	EXPECT_CONTAINS("Did you mean --syscall fsync?", WEFT("why", "--syscall", "sync")->err);
	EXPECT_CONTAINS("lists them", WEFT("why", "--syscall", "read")->err);
}
