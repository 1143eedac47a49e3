/* The flight recorder. Noise may fire a trigger early, so a cause is planted until it is seen. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "live/attach.h"

/* Shell text for a recorded command, which shares the recorder's stderr. */
#define SAID(text)   "grep -q \"" text "\" /proc/self/fd/2"
#define AWAIT(check) "until " check "; do sleep 0.02; done; "
#define PLANT \
	"plant() { t=$1; shift; until " SAID("'$t' has fired") "; do \"$@\"; sleep 0.2; done; }; "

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

static const struct {
	const char *text;
	int64_t limit_ns;
	const char *state; /* halfway through what fired it; NULL if it may be any */
} planted[] = {
	{ "runq>100ms", 100 * MS, "runnable" },
	{ "blocked>100ms", 100 * MS, "blocked" },
	{ "syscall:ppoll>100ms", 100 * MS },
	{ "call:linger>100ms", 100 * MS },
	{ "signal:USR2" },
	{ "io>1500ms", 1500 * MS },
	{ "io>1us", 1000 },
};

/* Holds what the kernel measured against the model, which works it out from other events. */
static void expect_true_trigger(const char *path, const json_t *fired)
{
	const int64_t span_ns = row__int(fired, "span_ns"), time_ns = row__int(fired, "time_ns");
	const size_t index = (size_t)row__int(fired, "trigger_id") - 1;
	const char *state;

	printf("%s\n", json__text(fired));
	ASSERT_LT(index, sizeof(planted) / sizeof(planted[0]));
	EXPECT_STREQ(planted[index].text, row__str(fired, "trigger"));
	EXPECT_GE(span_ns, planted[index].limit_ns);
	if (!planted[index].state || span_ns > SECOND)
		return;
	state = row__str(rows__find_int(tasks_at(path, time_ns - span_ns / 2), "task",
					row__int(fired, "task")),
			 "state");
	if (test__in_vm() || strcmp(state, "unknown") != 0)
		EXPECT_STREQ(planted[index].state, state);
}

/* Only the guest has a disk of its own. */
TEST(each_trigger_fires_on_its_cause_and_saves_a_snapshot)
{
	const char *script = test__format(
		PLANT "plant 'runq>100ms' \"$1\"; plant 'blocked>100ms' \"$2\" blocked 150; "
		      "plant 'syscall:ppoll>100ms' \"$2\" syscall 150; "
		      "plant 'call:linger>100ms' \"$2\" call 150; "
		      "trap : USR2; plant signal:USR2 kill -USR2 $$; %s",
		test__in_vm() ? "plant 'io>1us' dd if=" VM_DISK " of=/dev/null count=1" : "");
	unsigned int seen = 0;

	test__set_timeout(300);
	RECORD("--flight", "2s", "--after", "10ms", "--snapshots", "100", "--calls", linger(),
	       "--trigger", planted[0].text, "--trigger", planted[1].text, "--trigger",
	       planted[2].text, "--trigger", planted[3].text, "--trigger", planted[4].text,
	       "--trigger", planted[5].text, "--trigger", planted[6].text, "--", "sh", "-c", script,
	       "sh", live__workload("starver"), live__workload("hiccup"));
	for (unsigned int number = 1; exists(snapshot(number)); number++) {
		const json_t *fired = last_trigger(snapshot(number));

		expect_true_trigger(snapshot(number), fired);
		seen |= 1U << (row__int(fired, "trigger_id") - 1);
	}
	EXPECT_EQ(0x1f, seen & 0x1f);
	EXPECT_TRUE(!test__in_vm() || seen & 0x40);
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
static bool explains_stall(const char *path)
{
	const struct command *why = WEFT_OK("why", path);

	EXPECT_CONTAINS("the span that fired 'syscall:futex>20ms'", why->err);
	return strstr(why->out, "janitor") && strstr(why->out, "rebuild_table");
}

TEST_HOST(planted_stall_is_explained_by_a_capture_that_stands_alone)
{
	/* A stall passes unseen while an earlier capture is being saved. */
	for (int attempt = 0; attempt < 10; attempt++) {
		RECORD("-g", "--flight", "500ms", "--trigger", "syscall:futex>20ms", "--snapshots",
		       "100", "--", live__workload("stall"), "1500", "200");
		for (unsigned int number = 1; exists(snapshot(number)); number++) {
			const char *path = snapshot(number);

			if (rows__count(triggers(path)) && explains_stall(path)) {
				EXPECT_EQ(500 * MS, row__int(rows__only(WEFT_ROWS("info", path)),
							     "duration_ns"));
				expect_sleeper(path);
				return;
			}
			unlink(path);
		}
	}
	FAIL("no capture explains the stall");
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

TEST_HOST(recording_ends_with_the_last_snapshot)
{
	RECORD("--snapshots", "2", "--", "sh", "-c",
	       "until " SAID("waiting for") "; do kill -USR1 $PPID; sleep 0.1; done");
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
