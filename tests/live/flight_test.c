/* The flight recorder. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "live/attach.h"
#include "live/chains.h"

/* Shell text for a recorded command, which shares the recorder's stderr. */
#define SAID(text)   "grep -q \"" text "\" /proc/self/fd/2"
#define AWAIT(check) "until " check "; do sleep 0.02; done; "

static const char *snapshot(unsigned int number)
{
	return test__format(CAPTURE ".%u", number);
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static json_t *triggers(const char *path)
{
	return rows__with_str(WEFT_ROWS("dump", path), "type", "trigger");
}

/* Earlier ones may still be in the window. */
static json_t *last_trigger(const char *path)
{
	const json_t *rows = triggers(path);

	return rows__at(rows, rows__count(rows) - 1);
}

static int64_t end_of(const json_t *info)
{
	return row__int(info, "start_ns") + row__int(info, "duration_ns");
}

static json_t *tasks_at(const char *path, int64_t time_ns)
{
	return rows__with_str(WEFT_ROWS("state", "--at", test__format("@%lld", (long long)time_ns),
					path),
			      "kind", "task");
}

static const char *linger(void)
{
	return test__format("%s:linger", live__workload("hiccup"));
}

/* Returns the trigger that saved the capture. */
static const json_t *expect_fired(const char *path, const char *trigger, int64_t limit_ns)
{
	const json_t *fired = last_trigger(path);

	printf("%s\n", json__text(fired));
	EXPECT_STREQ(trigger, row__str(fired, "trigger"));
	EXPECT_GE(row__int(fired, "span_ns"), limit_ns);
	EXPECT_CONTAINS(test__format("fired '%s'", trigger), WEFT_OK("why", path)->err);
	return fired;
}

/* Holds what the kernel measured against the model, which works it out from other events. */
static void expect_state_halfway(const json_t *fired, const char *expected)
{
	const int64_t time_ns = row__int(fired, "time_ns") - row__int(fired, "span_ns") / 2;
	const char *state = row__str(rows__find_int(tasks_at(CAPTURE, time_ns), "task",
						    row__int(fired, "task")),
				     "state");

	if (test__in_vm() || strcmp(state, "unknown") != 0)
		EXPECT_STREQ(expected, state);
}

/* A busy machine may cause these two waits before the workload does, which is as good. */
TEST(a_wait_for_a_cpu_fires_runq)
{
	RECORD("--flight", "100s", "--trigger", "runq>100ms", "--", live__workload("starver"));
	expect_state_halfway(expect_fired(CAPTURE, "runq>100ms", 100 * MS), "runnable");
}

TEST(an_uninterruptible_wait_fires_blocked)
{
	RECORD("--flight", "100s", "--trigger", "blocked>100ms", "--", live__workload("hiccup"),
	       "blocked", "500");
	expect_state_halfway(expect_fired(CAPTURE, "blocked>100ms", 100 * MS), "blocked");
}

/* Only the guest has a disk of its own. */
TEST(each_of_several_triggers_fires_on_its_cause_and_saves_a_snapshot)
{
	static const char script[] = "saved() { until " SAID(
		"to " CAPTURE ".$1") "; do sleep 0.05; done; }\n"
				     "\"$0\" syscall 150; saved 1\n"
				     "\"$0\" call 150; saved 2\n"
				     "trap : USR2; kill -USR2 $$; saved 3\n"
				     "[ -z \"$1\" ] || dd if=\"$1\" of=/dev/null count=1";
	const char *io = test__in_vm() ? "io>1us" : "io>9s";

	test__set_timeout(300);
	RECORD("--flight", "10s", "--after", "10ms", "--snapshots", "100", "--calls", linger(),
	       "--trigger", "syscall:ppoll>100ms", "--trigger", "call:linger>100ms", "--trigger",
	       "signal:USR2", "--trigger", "io>8s", "--trigger", io, "--", "sh", "-c", script,
	       live__workload("hiccup"), test__in_vm() ? VM_DISK : "");
	expect_fired(snapshot(1), "syscall:ppoll>100ms", 100 * MS);
	expect_fired(snapshot(2), "call:linger>100ms", 100 * MS);
	EXPECT_EQ(3, row__int(expect_fired(snapshot(3), "signal:USR2", 0), "trigger_id"));
	if (test__in_vm())
		expect_fired(snapshot(4), io, 1000);
	EXPECT_FALSE(exists(snapshot(test__in_vm() ? 5 : 4)));
	EXPECT_FALSE(exists(CAPTURE));
}

TEST_HOST(no_trigger_fires_below_its_limit_or_on_another_cause)
{
	static const char script[] = "for kind in blocked syscall call; do \"$0\" $kind 30; done; "
				     "trap : USR2; kill -USR2 $$";
	const struct command *weft =
		RECORD("--flight", "200s", "--calls", linger(), "--trigger", "runq>150s",
		       "--trigger", "blocked>150s", "--trigger", "syscall:ppoll>150s", "--trigger",
		       "call:linger>150s", "--trigger", "syscall:fsync>1us", "--trigger",
		       "signal:SEGV", "--", "sh", "-c", script, live__workload("hiccup"));

	EXPECT_EQ(0, rows__count(triggers(CAPTURE)));
	EXPECT_CONTAINS("saved the last", weft->err);
	EXPECT_EQ(1, live__syscall_count("ppoll"));
	EXPECT_FALSE(row__bool(live__info(), "flight_shortened"));
	live__expect_states_add_up();
}

/* Its process, its mappings and its wait all began before the window. */
static void expect_sleeper(const char *path)
{
	const int64_t start_ns = row__int(rows__only(WEFT_ROWS("info", path)), "start_ns");
	const json_t *sleeper = rows__find_str(tasks_at(path, start_ns + 1), "comm", "sleeper");

	EXPECT_STREQ("sleep", row__str(sleeper, "state"));
	EXPECT_STREQ("read", row__str(rows__only(row__get(sleeper, "modes")), "name"));
	EXPECT_STREQ("pipe", row__str(sleeper, "file"));
	EXPECT_STREQ("root", row__str(sleeper, "ended"));
	EXPECT_CONTAINS("\"sleep_throughout\",\"read\"", json__text(row__get(sleeper, "frames")));
	EXPECT_CONTAINS("\"1500\",\"200\"]",
			json__text(row__get(
				rows__find_str(WEFT_ROWS("ps", path), "comm", "sleeper"), "args")));
}

/* The planted stall is the server's wait while the janitor sleeps with the lock. */
TEST_HOST(planted_stall_is_explained_by_a_capture_that_stands_alone)
{
	const char *stall = live__workload("stall");
	const struct command *why;

	RECORD("-g", "--flight", "500ms", "--calls", test__format("%s:await_table", stall),
	       "--trigger", "call:await_table>20ms", "--", stall, "1500", "200");
	why = WEFT_OK("why");
	EXPECT_CONTAINS("the span that fired 'call:await_table>20ms'", why->err);
	EXPECT_CONTAINS("janitor", why->out);
	EXPECT_CONTAINS("rebuild_table", why->out);
	EXPECT_EQ(500 * MS, row__int(live__info(), "duration_ns"));
	expect_sleeper(CAPTURE);
}

TEST_HOST(recording_goes_on_for_after_and_the_command_for_as_long_as_it_likes)
{
	const struct command *weft =
		TRY_RECORD("--trigger", "signal:USR2", "--after", "300ms", "--", "sh", "-c",
			   "trap : USR2; kill -USR2 $$; " AWAIT(
				   SAID("waiting for")) "kill -USR2 $$; echo went on; exit 7");

	EXPECT_EQ(7, weft->status);
	EXPECT_STREQ("went on\n", weft->out);
	EXPECT_EQ(row__int(rows__only(triggers(CAPTURE)), "time_ns") + 300 * MS + 1,
		  end_of(live__info()));
	EXPECT_FALSE(exists(CAPTURE ".old"));
}

TEST_HOST(crash_is_saved_though_the_command_ends_with_it)
{
	const struct command *weft = TRY_RECORD("--trigger", "signal:SEGV", "--", "sh", "-c",
						"ulimit -c 0; kill -SEGV $$");

	EXPECT_EQ(128 + SIGSEGV, weft->status);
	EXPECT_STREQ("sh", row__str(rows__only(triggers(CAPTURE)), "comm"));
	EXPECT_CONTAINS("fired 'signal:SEGV'", WEFT_OK("why")->err);
}

TEST_HOST(sigusr1_saves_and_goes_on_and_the_end_adds_nothing)
{
	RECORD("--flight", "100s", "--", "sh", "-c",
	       "kill -USR1 $PPID; " AWAIT(SAID("saved the last")) "mv " CAPTURE " first.data; "
								  "uname; kill -USR1 $PPID; " AWAIT(
									  "[ -e " CAPTURE
									  " ]") "id");
	EXPECT_EQ(0, rows__count(WEFT_ROWS("report", "--by", "thread", "--comm", "uname",
					   "first.data")));
	EXPECT_EQ(1, rows__count(rows__with_str(REPORT("thread"), "comm", "uname")));
	EXPECT_EQ(0, rows__count(rows__with_str(REPORT("thread"), "comm", "id")));
	EXPECT_FALSE(exists(CAPTURE ".old"));
}

TEST_HOST(sigusr1_before_the_start_does_not_cost_the_capture)
{
	const struct command *weft =
		RUN_OK("env", "--block-signal=USR1", "sh", "-c",
		       test__format("kill -USR1 $$; exec '%s' record --flight 100s -- uname",
				    test__built("weft")));

	EXPECT_CONTAINS("SIGUSR1 came before the recording began", weft->err);
	EXPECT_EQ(1, rows__count(rows__with_str(REPORT("thread"), "comm", "uname")));
}

TEST_HOST(recording_ends_with_the_last_snapshot)
{
	RECORD("--snapshots", "2", "--", "sh", "-c",
	       "kill -USR1 $PPID; " AWAIT(SAID("saved the last")) "kill -USR1 $PPID; " AWAIT(
		       SAID("waiting for")));
	EXPECT_LT(end_of(rows__only(WEFT_ROWS("info", snapshot(1)))),
		  end_of(rows__only(WEFT_ROWS("info", snapshot(2)))));
	EXPECT_FALSE(exists(snapshot(3)));
	EXPECT_FALSE(exists(CAPTURE));
}

TEST_HOST(full_memory_shortens_the_window_and_the_capture_says_so)
{
	const struct command *weft = RECORD("--flight", "100s", "--flight-memory", "64K", "--",
					    "sh", "-c", "\"$0\" 300000; sleep 0.3",
					    live__workload("syscalls"));

	EXPECT_CONTAINS("--flight-memory", weft->err);
	EXPECT_EQ(100 * SECOND, row__int(live__info(), "flight_ns"));
	EXPECT_TRUE(row__bool(live__info(), "flight_shortened"));
	EXPECT_CONTAINS("its memory held less", WEFT_OK("report")->out);
	EXPECT_LT(live__syscall_count("getppid"), 300000);
	live__expect_states_add_up();
}

TEST_HOST(malformed_trigger_is_refused_with_an_example_before_root_is_asked_for)
{
	static const char *const cases[][2] = {
		{ "", "'runq>5ms'" },
		{ "slow>5ms", "'runq>5ms'" },
		{ "runq", "in quotes" },
		{ "runq<5ms", "'runq>5ms'" },
		{ "runq>0ms", "'runq>5ms'" },
		{ "blocked>soon", "'blocked>100ms'" },
		{ "io:sda>5ms", "'io>20ms'" },
		{ "syscall>5ms", "'syscall:fsync>50ms'" },
		{ "syscall:fsink>5ms", "no such syscall" },
		{ "call:>5ms", "'call:FUNCTION>10ms'" },
		{ "call:main>5ms", "--calls 'BINARY:main'" },
		{ "signal:", "'signal:SEGV'" },
		{ "signal:SEGV>5ms", "no such signal" },
		{ "runq>10s", "longer --flight" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		/* Root without capabilities can load nothing either. */
		const struct command *weft =
			RUN("sh", "-c", "exec $0 \"$@\"",
			    geteuid() ? "env" : "setpriv --bounding-set=-all --inh-caps=-all",
			    test__built("weft"), "record", "--trigger", cases[i][0], "--", "touch",
			    "ran");

		EXPECT_NE(0, weft->status);
		EXPECT_CONTAINS(cases[i][1], weft->err);
	}
	EXPECT_FALSE(exists("ran"));
	EXPECT_FALSE(exists(CAPTURE));
}

TEST_HOST(a_call_that_is_open_at_the_start_of_the_window_is_kept)
{
	const json_t *call;

	RECORD("--calls", linger(), "--flight", "200ms", "-d", "1500ms", "--",
	       live__workload("hiccup"), "call", "2000");
	call = rows__only(WEFT_ROWS("sql", "SELECT * FROM calls"));
	EXPECT_STREQ("linger", row__str(call, "function"));
	EXPECT_EQ(row__int(live__info(), "duration_ns"), row__int(call, "duration_ns"));
	EXPECT_EQ(1, row__int(call, "no_call"));
}

/* Each of the two steps takes five seconds at most, and the window's length. */
TEST_HOST(a_flight_recorder_closes_the_binaries_that_have_left_its_window)
{
	static const char script[] =
		"holds() { ls -l /proc/$PPID/fd | grep -q \"/$1\\$\"; };"
		"cp $0 gone; cp $0 kept; ./kept threads 1 >/dev/null & ./gone;"
		"until holds gone; do sleep 0.02; done; while holds gone; do sleep 0.1; done;"
		"holds kept && ./gone; status=$?; kill $!; exit $status";

	RECORD("-g", "--flight", "500ms", "--", "sh", "-c", script, live__workload("mapper"));
	EXPECT_EQ(1, naps("main;nap;"));
}
