/* weft import, of ftrace's text and of trace-cmd's files. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "harness/rows.h"

#define US 1000LL

#define SWITCH(prev, tid, state, next, next_tid)                                               \
	": sched_switch: prev_comm=" prev " prev_pid=" #tid " prev_prio=120 prev_state=" state \
	" ==> next_comm=" next " next_pid=" #next_tid " next_prio=120\n"
#define WAKING(name, tid) ": sched_waking: comm=" name " pid=" #tid " prio=120 target_cpu=000\n"

/* The reader runs for 10 us, sleeps for 100 until the writer wakes it, and waits 5 for the CPU. */
#define STORY(idle, reader, writer, flags)                                               \
	idle " [000] " flags " 1.000000" SWITCH("swapper/0", 0, "R", "reader", 7) reader \
		" [000] " flags " 1.000010" SWITCH("reader", 7, "S", "writer", 8) writer \
		" [000] " flags " 1.000110" WAKING("reader", 7) writer                   \
		" [000] " flags " 1.000115" SWITCH("writer", 8, "D", "reader", 7) reader \
		" [000] " flags " 1.000120" SWITCH("reader", 7, "X", "swapper/0", 0)
#define PLAIN STORY("<idle>-0", "reader-7", "writer-8", "d..2.")

static struct command *import(const char *text)
{
	test__write_file("in", text, strlen(text));
	return WEFT("import", "ftrace", "in");
}

static const char *events_of(const char *text)
{
	command__require_success(import(text));
	return json__text(WEFT_ROWS("dump"));
}

static json_t *thread(int tid)
{
	return rows__find_int(WEFT_ROWS("report", "--by", "thread"), "tid", tid);
}

static json_t *query(const char *text)
{
	return WEFT_ROWS("sql", text);
}

TEST(a_text_gives_states_and_wakers_and_says_what_it_lacks)
{
	const struct command *run = command__require_success(import(PLAIN));

	EXPECT_EQ(15 * US, row__int(thread(7), "running_ns"));
	EXPECT_EQ(100 * US, row__int(thread(7), "sleep_ns"));
	EXPECT_EQ(5 * US, row__int(thread(7), "runnable_ns"));
	EXPECT_EQ(5 * US, row__int(thread(8), "blocked_ns"));
	EXPECT_EQ(8, row__int(rows__only(query("select waker_tid from wakeups")), "waker_tid"));
	EXPECT_STREQ("ftrace", row__str(rows__only(WEFT_ROWS("info")), "imported"));
	EXPECT_CONTAINS("it tells who ran, how long tasks waited, who woke them\n", run->err);
	EXPECT_CONTAINS("what syscalls took. Unless there was none of that, enable raw_syscalls",
			run->err);
}

TEST(the_way_that_ftraces_text_was_passed_on_makes_no_difference)
{
	const char *expected = events_of(PLAIN);

	EXPECT_STREQ(expected, events_of("\xef\xbb\xbf# tracer: nop\n#\ncpus=1\n" PLAIN "\n"));
	EXPECT_STREQ(expected,
		     events_of(STORY("   <idle>-0   ", "<...>-7", "a b-1 [2]-8", "....")));
	EXPECT_STREQ(expected, events_of(STORY("<idle>-0 (-----)", "reader-7 (-------)",
					       "writer-8 (-----)", "d...1..")));
	EXPECT_STREQ(expected,
		     events_of("<!DOCTYPE html>\n<script>x-1 [0] 1.0: y</script>\n<script>\n"
			       "# tracer: nop\n" PLAIN "  </script>\n</html>"));
	EXPECT_STREQ(expected,
		     events_of(PLAIN "<idle>-0 [000] d..2. 1.000130: sched_waking: comm=a pid=1"));
	EXPECT_STREQ(
		expected,
		events_of(
			PLAIN
			"<idle>-0 [000] d..2. 1.000130: sched_waking: comm=a pid=1 prio=1 target_cpu=0"));
	EXPECT_STREQ(expected,
		     events_of(PLAIN "a-1 [000] ..... 1.000130: tracing_mark_write: one\ntwo\n"));
	events_of(PLAIN);
	SHELL_LINE("sed 's/$/\\r/' in | head -c -2 | gzip | weft import - -o piped");
	EXPECT_STREQ(expected, json__text(WEFT_ROWS("dump", "piped")));
}

TEST(waits_that_one_trace_does_not_tell_are_no_change)
{
	const json_t *states, *threads;

	events_of(PLAIN);
	SHELL_LINE("grep -v sched_waking in | weft import ftrace - -o blind.data");
	states = rows__with_str(WEFT_ROWS("diff", "weft.data", "blind.data"), "kind", "state");
	threads = rows__with_str(WEFT_ROWS("diff", "weft.data", "blind.data"), "kind", "thread");
	EXPECT_EQ(100 * US, row__int(rows__find_str(states, "name", "sleep"), "before_ns"));
	EXPECT_TRUE(row__is_null(rows__find_str(states, "name", "sleep"), "after_ns"));
	EXPECT_TRUE(row__is_null(rows__find_str(states, "name", "unknown"), "change_ns"));
	EXPECT_TRUE(row__is_null(rows__find_str(threads, "name", "runnable"), "after_ns"));
	EXPECT_EQ(0, row__int(rows__find_str(states, "name", "on_cpu"), "change_ns"));
	EXPECT_CONTAINS("unknown in blind.data: its trace does not tell waits",
			WEFT_OK("diff", "weft.data", "blind.data")->out);
	EXPECT_CONTAINS("does not tell waits", WEFT("diff", "--fail-above", "1%", "--measure",
						    "state:sleep", "weft.data", "blind.data")
						       ->err);

	/* Between two of its kind, that is all there is to compare. */
	states = rows__with_str(WEFT_ROWS("diff", "blind.data", "blind.data"), "kind", "state");
	EXPECT_EQ(0, row__int(rows__find_str(states, "name", "unknown"), "change_ns"));
}

TEST(a_name_that_looks_like_fields_stays_a_name)
{
	events_of("a-1 [0] 1.0: x:-7 [000] d..2. 1.000000" SWITCH(
		"a prev_pid=1 b", 7, "S", "c next_pid=2",
		8) "c-8 [000] d..2. 1.000010" WAKING("a pid=1 prio=2 ", 9));
	EXPECT_STREQ("a prev_pid=1 b", row__str(thread(7), "comm"));
	EXPECT_STREQ("c next_pid=2", row__str(thread(8), "comm"));
	EXPECT_EQ(3, rows__count(query("select * from tasks where tid > 0")));
}

TEST(the_letters_of_a_state_are_those_of_any_kernel)
{
	static const char *const cases[][2] = {
		{ "R", "runnable" },   { "R+", "runnable" }, { "S", "sleep" },
		{ "D", "blocked" },    { "D|K", "blocked" }, { "D|N", "sleep" },
		{ "I", "sleep" },      { "P", "sleep" },     { "T", "stopped" },
		{ "t|K", "stopped" },  { "x", "dead" },	     { "Z", "dead" },
		{ "256", "runnable" }, { "1026", "sleep" },  { "0x82", "blocked" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		events_of(test__format("a-7 [000] 1.000000" SWITCH("a", 7, "%s", "b", 8),
				       cases[i][0]));
		EXPECT_STREQ(cases[i][1],
			     row__str(rows__find_str(WEFT_ROWS("dump"), "type", "switch"),
				      "state"));
	}
}

/* An interrupt lands on any task, and only the flags or its own events tell of it. */
TEST(a_waker_is_never_guessed)
{
	static const char sql[] = "select count(waker_tid) as known, count(*) as all_ from wakeups";

	EXPECT_CONTAINS("does not tell who woke them",
			import(STORY("<idle>-0", "reader-7", "writer-8", ""))->err);
	EXPECT_EQ(0, row__int(rows__only(query(sql)), "known"));
	EXPECT_STREQ("unknown",
		     row__str(rows__at(WEFT_ROWS("why", "--tid", "7", "--causes"), 0), "cause"));
	EXPECT_TRUE(row__is_null(rows__only(query("select context from wakeups")), "context"));
	events_of(STORY("<idle>-0", "reader-7", "writer-8", "d.h2."));
	EXPECT_EQ(0, row__int(rows__only(query(sql)), "known"));
	EXPECT_EQ(1, row__int(rows__only(query(sql)), "all_"));
}

TEST(a_report_says_that_a_trace_has_no_wakeups)
{
	events_of("a-7 [000] 1.000000" SWITCH("a", 7, "S", "b",
					      8) "b-8 [000] 1.000100" SWITCH("b", 8, "S", "a", 7));
	EXPECT_EQ(100 * US, row__int(thread(7), "unknown_ns"));
	EXPECT_CONTAINS("The trace lacks wakeups", WEFT_OK("report")->out);
}

TEST(a_wakeup_on_another_cpu_than_its_waking_is_a_migration)
{
	events_of("a-7 [000] d..2. 1.000000" WAKING(
		"b",
		8) "a-7 [000] d..2. 1.000001: sched_wakeup: comm=b pid=8 prio=120 target_cpu=002\n");
	EXPECT_EQ(2, row__int(rows__find_str(WEFT_ROWS("dump"), "type", "migrate"), "to_cpu"));
}

TEST(a_tid_that_comes_again_is_another_task)
{
	events_of(PLAIN "<idle>-0 [000] d..2. 1.000200" SWITCH("swapper/0", 0, "R", "other", 7));
	EXPECT_EQ(2, rows__count(query("select * from tasks where tid = 7")));
}

TEST(the_tracers_lost_events_hide_what_they_fall_into)
{
	static const char *const forms[] = { "CPU:0 [LOST 45 EVENTS]",
					     "CPU:0 [45 EVENTS DROPPED]" };

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		events_of(test__format("a-7 [000] 1.000000" SWITCH("a", 7, "S", "b",
								   8) "%s\n"
								      "b-8 [000] 1.000100" SWITCH(
									      "b", 8, "S", "a", 7),
				       forms[i]));
		EXPECT_EQ(45, row__int(rows__only(WEFT_ROWS("info")), "lost"));
		EXPECT_EQ(100 * US, row__int(thread(7), "unknown_ns"));
		EXPECT_EQ(100 * US, row__int(thread(8), "unknown_ns"));
	}
	EXPECT_CONTAINS("1 of 2 switches do not follow",
			import("a-7 [000] 1.000000" SWITCH(
				       "a", 7, "S", "b", 8) "c-9 [000] 1.000100" SWITCH("c", 9, "S",
											"a", 7))
				->err);
	EXPECT_EQ(100 * US, row__int(thread(8), "unknown_ns"));
}

#define REQUEST(time, step, rest) "a-7 [000] 1.0000" time ": block_rq_" step ": 8,0 " rest "\n"

TEST(an_old_kernels_empty_write_is_a_flush)
{
	events_of(REQUEST("10", "issue", "FWS 0 () 0 + 0 [a]")
			  REQUEST("20", "complete", "FWS () 18446744073709551615 + 0 [0]")
				  REQUEST("30", "issue", "FWS 4096 () 64 + 8 [a]")
					  REQUEST("50", "complete", "FWS () 64 + 8 [0]"));
	EXPECT_EQ(10 * US, row__int(rows__find_str(query("select * from io"), "op", "flush"),
				    "duration_ns"));
	EXPECT_EQ(20 * US, row__int(rows__find_str(query("select * from io"), "op", "write"),
				    "duration_ns"));
}

TEST(syscalls_are_named_for_the_traced_machine)
{
	EXPECT_CONTAINS("Give the traced machine's --arch",
			import("a-7 [000] 1.000000: sys_enter: NR 63 (0, 0)\n"
			       "a-7 [000] 1.000009: sys_exit: NR 63 = -11\n")
				->err);
	EXPECT_STREQ("syscall_63", row__str(rows__at(WEFT_ROWS("dump"), 1), "syscall"));
	WEFT_OK("import", "in", "--arch", "aarch64");
	EXPECT_STREQ("read", row__str(rows__at(WEFT_ROWS("dump"), 1), "syscall"));
	WEFT_OK("import", "in", "--arch", "armv7l");
	EXPECT_STREQ("dup2", row__str(rows__at(WEFT_ROWS("dump"), 1), "syscall"));
	EXPECT_EQ(2, WEFT("import", "in", "--arch", "vax")->status);
}

TEST(any_other_text_is_refused_with_its_line_and_the_cause)
{
	static const char *const cases[][2] = {
		{ "", "holds no event" },
		{ "a-7 [000] 1.0: cpu_idle: state=1\n", "holds no event" },
		{ PLAIN "milk\n", "line 6: it does not begin with a task" },
		{ PLAIN PLAIN "a-7 [000] 0.0" WAKING("a", 1), "line 11: its time goes back" },
		{ "a-7 [000] d..2 123456" WAKING("a", 1), "line 1: its clock counts cycles" },
		{ "a-7 0d..2 12us : sched_waking\n", "latency format" },
		{ "a-7 [9999] 1.0" WAKING("a", 1), "out of range" },
		{ "a-7 [000] 1.0" WAKING("a", 4294967295), "out of range" },
		{ "a-7 [000] 1.0: sched_switch: what\n", "line 1: the fields of its event" },
		{ "# tracer: nop\ra-7 [000] 1.0" WAKING("a", 1), "not in CR alone" },
		{ "\x17\x08\x44tracing6", "Try: weft import trace-dat" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct command *run = import(cases[i][0]);

		EXPECT_EQ(1, run->status);
		EXPECT_CONTAINS(cases[i][1], run->err);
		EXPECT_STREQ("in\n", RUN_OK("ls", "-A")->out);
	}
}

/* libtracecmd leaks the name of the clock of a file of version 6. weft has no sscanf() that allocates. */
static void pardon_libtracecmd(void)
{
	static const char rule[] = "leak:vsscanf\n";

	test__write_file("leaks", rule, strlen(rule));
	setenv("LSAN_OPTIONS", "suppressions=leaks:print_suppressions=0", 1);
}

static const char *unpack(const char *name)
{
	pardon_libtracecmd();
	return fixture__unpack("ftrace", name);
}

/* The kernel's own text has whole microseconds, so times are left out. */
static const char *story_of(const char *name)
{
	WEFT_OK("import", unpack(name), "--arch", "x86_64");
	return test__format(
		"%s%s%s%s%s", json__text(query("select tid, pid, comm from tasks")),
		json__text(
			query("select task, name, result from syscalls order by task, start_ns")),
		json__text(query(
			"select task, context, waker_tid from wakeups order by task, time_ns")),
		json__text(query("select name, count(*) from irqs group by name")),
		json__text(query("select task, op, bytes from io")));
}

TEST(each_form_of_a_real_trace_tells_the_same)
{
	const char *expected = story_of("kernel.txt"), *threads;

	EXPECT_STREQ(expected, story_of("v7.dat"));
	threads = json__text(WEFT_ROWS("report", "--by", "thread"));
	EXPECT_EQ(3 * 4096, rows__sum(WEFT_ROWS("report", "--by", "io", "--comm", "dd"), "bytes"));
	EXPECT_CONTAINS("waited for a timer in clock_nanosleep",
			WEFT_OK("why", "--comm", "sleep")->out);
	for (const char *const *name = ARGV("v6.dat", "plugins.txt", "raw.txt"); *name; name++) {
		EXPECT_STREQ(expected, story_of(*name));
		EXPECT_STREQ(threads, json__text(WEFT_ROWS("report", "--by", "thread")));
	}
}

TEST(a_file_of_trace_cmds_tells_its_machine_and_must_be_whole)
{
	WEFT_OK("import", unpack("v7.dat"));
	EXPECT_CONTAINS("6.1.", row__str(rows__only(WEFT_ROWS("info")), "kernel"));
	EXPECT_CONTAINS("clock_nanosleep", WEFT_OK("report", "--by", "syscall")->out);
	EXPECT_CONTAINS("only from a file", SHELL_LINE("weft import - <v7.dat")->err);
	for (const char *const *name = ARGV("v6.dat", "v7.dat"); *name; name++) {
		RUN_OK("truncate", "-s", "-5000", unpack(*name));
		EXPECT_CONTAINS("cut short", WEFT("import", *name)->err);
	}
}
