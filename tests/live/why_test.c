/* weft why finds a planted cause, and not the decoy beside it. */
#include <inttypes.h>
#include <string.h>

#include "live/live.h"

static const char *tid_of(const json_t *account)
{
	return test__format("%" PRId64, row__int(account, "tid"));
}

#define SPAN_OF(account)                                                            \
	"--tid", tid_of(account), "--from", live__time(account, "from_ns"), "--to", \
		live__time(account, "to_ns")

static const json_t *plant(const char *plot)
{
	return live__account(RECORD("-g", "--", live__workload("planted"), plot));
}

static void expect_planted(const json_t *account, int64_t found_ns)
{
	const int64_t planted_ns = row__int(account, "planted_ns");

	EXPECT_NEAR(planted_ns, found_ns, planted_ns / 10);
}

static bool is_plotted(const json_t *cause, const char *key)
{
	static const char *const cast[] = { "planted", "culprit", "decoy",
					    "filter",  "worker",  "compile" };

	for (size_t i = 0; !row__is_null(cause, key) && i < sizeof(cast) / sizeof(*cast); i++) {
		if (!strcmp(cast[i], row__str(cause, key)))
			return true;
	}
	return false;
}

/* On a busy machine, waits for a CPU behind its other work are true causes too, of any size. */
static const json_t *top_cause(json_t *causes)
{
	rows__for_each(cause, causes) {
		if (strcmp(row__str(cause, "cause"), "cpu-wait") != 0 ||
		    is_plotted(cause, "other_comm"))
			return cause;
	}
	FAIL("no cause lies in the workload");
}

/* The top cause is of that kind, and names the culprit under that key. */
static const json_t *expect_top(const json_t *account, json_t *causes, const char *kind,
				const char *key)
{
	const json_t *top = top_cause(causes);
	int64_t stolen_ns = 0;

	printf("%s\n", json__text(causes));
	EXPECT_STREQ(kind, row__str(top, "cause"));
	EXPECT_STREQ("culprit", row__str(top, key));
	/* The workload cannot tell its work from the time that a hypervisor has taken in it. */
	if (!strcmp(kind, "work"))
		stolen_ns = rows__sum(rows__with_str(rows__with_str(causes, "cause", "steal"), key,
						     "culprit"),
				      "total_ns");
	expect_planted(account, row__int(top, "total_ns") + stolen_ns);
	return top;
}

static const json_t *expect_cause(const char *plot, const char *kind, const char *key)
{
	const json_t *account = plant(plot);

	return expect_top(account, WEFT_ROWS("why", "--causes", SPAN_OF(account)), kind, key);
}

/* How fsync divides into work, the disk and the journal is up to the file system. */
TEST_HOST(why_follows_a_queue_of_waiters_to_the_holder_of_a_named_lock)
{
	const json_t *account = plant("lock");
	json_t *causes = WEFT_ROWS("why", "--causes", SPAN_OF(account));

	EXPECT_STREQ("culprit", row__str(top_cause(causes), "comm"));
	EXPECT_STREQ("journal_lock", row__str(top_cause(causes), "waiter_subject"));
	expect_planted(account, rows__sum(rows__with_str(causes, "comm", "culprit"), "total_ns"));
	EXPECT_CONTAINS("journal_lock", WEFT_OK("why", SPAN_OF(account))->out);
	EXPECT_STREQ("journal_lock", row__str(rows__find_str(WEFT_ROWS("report", "--by", "syscall",
								       SPAN_OF(account)),
							     "name", "futex"),
					      "max_subject"));
}

TEST_HOST(why_follows_a_pipeline_to_its_slow_stage)
{
	EXPECT_STREQ("filter", row__str(expect_cause("pipeline", "work", "comm"), "waiter_comm"));
}

TEST_HOST(why_names_the_hog_that_had_the_cpu)
{
	expect_cause("hog", "cpu-wait", "other_comm");
}

TEST_HOST(why_crosses_loopback_tcp_and_says_that_it_inferred_it)
{
	const json_t *account = live__account(
		RECORD("-e", "sched,irq,syscall", "--", live__workload("planted"), "server"));
	json_t *causes = WEFT_ROWS("why", "--causes", SPAN_OF(account));

	EXPECT_GT(row__int(expect_top(account, causes, "work", "comm"), "inferred_ns"), 0);
}

TEST_HOST(why_follows_a_clients_request_to_its_server)
{
	const json_t *top = expect_cause("server", "work", "comm");

	EXPECT_EQ(0, row__int(top, "inferred_ns"));
	EXPECT_FALSE(row__is_null(top, "request"));
}

TEST_HOST(why_ends_at_a_timer_and_not_at_the_task_that_it_interrupted)
{
	expect_cause("timer", "timer", "comm");
}

/* The decoy is a thread of the command, and is often the last to die. */
TEST_HOST(why_finds_the_serial_step_of_a_build)
{
	const json_t *account = plant("build");

	expect_top(account, WEFT_ROWS("why", "--causes"), "work", "comm");
	EXPECT_CONTAINS("The processes that set the wall time", WEFT_OK("why")->out);
}

TEST_HOST(why_explains_the_slowest_call_of_a_function)
{
	const char *stall = live__workload("stall");
	const json_t *row;

	RECORD("--calls", test__format("%s:handle_request", stall), "--", stall, "50", "10");
	row = rows__only(WEFT_ROWS("why", "--slowest", "1", "--function", "handle_*"));
	EXPECT_STREQ("server", row__str(row, "comm"));
	EXPECT_STREQ("janitor", row__str(row, "cause_comm"));
	EXPECT_STREQ("timer", row__str(row, "cause"));
}

TEST_HOST(why_slowest_groups_calls_by_cause_and_prints_commands_that_work)
{
	const json_t *account = plant("timer");
	json_t *rows = WEFT_ROWS("why", "--slowest", "3", "--syscall", "read", SPAN_OF(account));

	ASSERT_EQ(3, rows__count(rows));
	rows__for_each(row, rows) {
		EXPECT_EQ(1, row__int(row, "group"));
		EXPECT_STREQ("culprit", row__str(row, "cause_comm"));
		EXPECT_CONTAINS("culprit",
				RUN_OK("sh", "-c",
				       test__format("%s%s", test__built("weft"),
						    row__str(row, "command") + sizeof("weft") - 1))
					->out);
	}
}

TEST_VM(a_stopped_task_is_called_so)
{
	const json_t *stop;

	RECORD("--", "sh", "-c",
	       "(until grep -q ') T ' /proc/$$/stat; do :; done; sleep 0.2; kill -CONT $$) & kill -STOP $$");
	stop = rows__at(WEFT_ROWS("why", "--causes"), 0);
	EXPECT_STREQ("stopped", row__str(stop, "cause"));
	EXPECT_STREQ("sh", row__str(stop, "other_comm"));
	EXPECT_CONTAINS("was stopped", WEFT_OK("why")->out);
}

TEST_HOST(a_stall_that_is_longer_than_the_window_has_its_whole_length)
{
	const char *why, *report;

	RECORD("--flight", "500ms", "--trigger", "syscall:wait4>300ms", "--", "sh", "-c",
	       "sleep 2; sleep 0.2");
	why = RUN_OK("sh", "-c", "$0 why | tr '\\n' ' '", test__built("weft"))->out;
	report = WEFT_OK("report")->out;
	EXPECT_CONTAINS("The whole span lasted 2.", why);
	EXPECT_CONTAINS("on a span of 2.", report);
	EXPECT_CONTAINS("only its last", report);
}

static json_t *causes_of_poller(const char *plot)
{
	const json_t *account = live__account(RECORD("-g", "--", live__workload("poller"), plot));
	json_t *causes = WEFT_ROWS("why", "--causes", SPAN_OF(account));

	printf("%s\n", json__text(causes));
	return causes;
}

TEST_HOST(why_gives_the_sleeps_between_looks_to_the_child_or_the_holder)
{
	for (const char *const *plot = ARGV("child", "unlock"); *plot; plot++) {
		const json_t *top = top_cause(causes_of_poller(*plot));

		EXPECT_STREQ("culprit", row__str(top, "comm"));
		EXPECT_EQ(row__int(top, "total_ns"), row__int(top, "inferred_ns"));
	}
}

TEST_HOST(why_names_no_holder_of_a_polled_lock_that_was_not_seen_to_let_go)
{
	const json_t *top = top_cause(causes_of_poller("exit"));

	EXPECT_STREQ("outside", row__str(top, "cause"));
	EXPECT_STREQ("flock", row__str(top, "syscall"));
	EXPECT_TRUE(row__is_null(top, "other_comm"));
}

TEST_HOST(work_and_a_wait_for_the_cpu_stand_under_the_code_that_ran)
{
	json_t *causes = causes_of_poller("cpu");
	const json_t *work = rows__find_str(causes, "cause", "work");
	const json_t *queued = rows__at(rows__with_str(causes, "other_comm", "culprit"), 0);

	EXPECT_STREQ("hot_loop",
		     json_string_value(json_array_get(row__get(work, "hot_functions"), 0)));
	EXPECT_CONTAINS("hot_loop", json__text(row__get(queued, "frames")));
	EXPECT_GT(json_number_value(row__get(queued, "frames_share")), 0.5);
}
