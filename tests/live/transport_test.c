/* Loss, missing features, and captures that are raw or cut short. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "live/live.h"

#define FLOOD 20000

TEST(what_a_stopped_recorder_loses_is_counted_and_unknown)
{
	const char *script = AWAIT_GATE "$0 $1; echo flooded; sleep 0.5";
	struct command *weft = START_RECORD("--buffer", "16K", "--", "sh", "-c", script,
					    live__workload("syscalls"), test__format("%d", FLOOD));
	const json_t *info, *first_loss, *flooder;
	json_t *events;

	command__await_output(weft, "ready");
	ASSERT_EQ(0, kill(weft->pid, SIGSTOP));
	ASSERT_EQ(weft->pid, waitpid(weft->pid, NULL, WUNTRACED));
	live__open_gate();
	command__await_output(weft, "flooded");
	ASSERT_EQ(0, kill(weft->pid, SIGCONT));
	EXPECT_CONTAINS("lost", command__require_success(command__wait(weft))->err);

	info = live__info();
	events = WEFT_ROWS("dump");
	EXPECT_GT(row__int(info, "lost"), FLOOD);
	EXPECT_GT(row__int(info, "attempted"), 3 * FLOOD);
	EXPECT_EQ(row__int(info, "attempted"), row__int(info, "events") + row__int(info, "lost"));
	EXPECT_EQ(row__int(info, "lost"),
		  rows__sum(rows__with_str(events, "type", "loss"), "count"));
	EXPECT_EQ(row__int(info, "events"),
		  rows__count(events) - rows__count(rows__with_str(events, "type", "loss")));

	/* Lifecycle records travel apart, so the flood cost neither the fork nor the exit. */
	EXPECT_EQ(0, row__int(rows__find_str(WEFT_ROWS("ps"), "comm", "syscalls"), "exit_code"));
	/* Until the ring is full it is seen, however long it takes to start. */
	first_loss = rows__at(rows__with_str(events, "type", "loss"), 0);
	flooder = rows__find_str(WEFT_ROWS("report", "--by", "thread", "--from",
					   live__time(first_loss, "time_ns")),
				 "comm", "syscalls");
	EXPECT_GT(row__int(flooder, "unknown_ns"), row__int(flooder, "total_ns") / 2);
	EXPECT_CONTAINS("lost", WEFT_OK("report", "--by", "thread")->err);
	live__expect_states_add_up();
}

TEST_HOST(events_come_in_time_order_and_within_the_capture)
{
	const json_t *info;
	int64_t previous, end;

	RECORD("--", live__workload("pingpong"), "500", "apart");
	info = live__info();
	previous = row__int(info, "start_ns");
	end = previous + row__int(info, "duration_ns");
	rows__for_each(event, WEFT_ROWS("dump")) {
		ASSERT_GE(row__int(event, "time_ns"), previous);
		previous = row__int(event, "time_ns");
	}
	EXPECT_GT(previous, row__int(info, "start_ns"));
	EXPECT_LE(previous, end);
}

TEST_HOST(a_missing_tracepoint_costs_only_its_feature)
{
	const char *check_before;
	json_t *events;

	live__require_root();
	check_before = WEFT_OK("check")->out;
	ASSERT_EQ(0, setenv("WEFT_DISABLE", "softirq_entry", true));
	EXPECT_NE(0, strcmp(check_before, WEFT("check")->out));
	RECORD("--", "sh", "-c", "$0; exec $1 100", live__workload("hogs"),
	       live__workload("syscalls"));
	ASSERT_EQ(0, unsetenv("WEFT_DISABLE"));

	EXPECT_CONTAINS("softirq", json__text(row__get(live__info(), "missing")));
	EXPECT_CONTAINS("softirq", WEFT_OK("report")->out);
	events = WEFT_ROWS("dump");
	EXPECT_EQ(0, rows__count(rows__with_str(events, "type", "softirq_enter")));
	EXPECT_EQ(0, rows__count(rows__with_str(events, "type", "softirq_exit")));
	EXPECT_GT(rows__count(rows__with_str(events, "type", "vector_enter")), 0);
	EXPECT_EQ(50, live__syscall_count("dup"));
	live__expect_whole_capture();
}

TEST_HOST(sealing_a_raw_capture_changes_no_event)
{
	const char *raw_events;

	RECORD("--raw", "--", live__workload("pingpong"), "200", "apart");
	EXPECT_FALSE(row__bool(live__info(), "sealed"));
	EXPECT_FALSE(row__bool(live__info(), "truncated"));
	raw_events = WEFT_OK("dump", "--json")->out;
	EXPECT_GT(strlen(raw_events), 0);

	WEFT_OK("seal", CAPTURE);
	EXPECT_EQ(0, strcmp(raw_events, WEFT_OK("dump", "--json")->out));
	live__expect_whole_capture();
}

TEST_HOST(a_file_cut_short_reads_up_to_its_last_whole_chunk)
{
	const char *content;
	int64_t events;
	size_t size;

	RECORD("--raw", "--", live__workload("known_mix"));
	events = row__int(live__info(), "events");
	content = test__read_file(CAPTURE, &size);
	test__write_file(CAPTURE, content, size * 3 / 4);

	EXPECT_TRUE(row__bool(live__info(), "truncated"));
	EXPECT_GT(row__int(live__info(), "events"), 0);
	EXPECT_LT(row__int(live__info(), "events"), events);
	EXPECT_CONTAINS(CAPTURE, WEFT_OK("report", "--by", "thread")->err);
	live__expect_states_add_up();
}
