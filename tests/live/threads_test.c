/*
 * Recordings in which all of the recorder's threads have work, and meet. The suites record-sanitize
 * and record-threads run these on builds that turn any report of their sanitizers into a failure.
 */
#include "live/attach.h"

/* New processes, mappings, files and stacks for more than two flushes. */
#define BUSY "for i in $(seq 30); do $0 300 apart; sleep 0.02; done"

static void expect_stacks(const char *capture)
{
	EXPECT_GT(rows__count(rows__with_str(WEFT_ROWS("stacks", "--off-cpu", capture), "ended",
					     "root")),
		  0);
}

TEST_HOST(drains_loader_pacer_and_writer_share_a_recording)
{
	RECORD("-g", "--", "sh", "-c", BUSY, live__workload("pingpong"));
	expect_stacks(CAPTURE);
}

TEST_HOST(a_drain_ends_a_recording_that_is_full)
{
	EXPECT_CONTAINS("has ended early", RECORD("--max-size", "64K", "--",
						  live__workload("pingpong"), "200000", "same")
						   ->err);
}

TEST_HOST(a_save_borrows_the_binaries_from_the_loader)
{
	RECORD("-g", "--flight", "400ms", "--snapshots", "2", "--", "sh", "-c",
	       BUSY "; kill -USR1 $PPID; until [ -e " CAPTURE ".1 ]; do sleep 0.02; done; " BUSY
		    "; kill -USR1 $PPID",
	       live__workload("pingpong"));
	expect_stacks(CAPTURE ".1");
	expect_stacks(CAPTURE ".2");
}

TEST_HOST(the_guard_removes_probes_while_the_drains_run)
{
	RUN_OK("cp", live__workload("calls"), "app");
	EXPECT_CONTAINS("probes are removed", RECORD("--calls", "./app:t_leaf", "--", "sh", "-c",
						     "./app; cat /bin/true >app; sleep 0.3")
						      ->err);
}

TEST_HOST(top_reads_the_window_that_the_drains_fill)
{
	EXPECT_GT(rows__count(WEFT_ROWS("top", "-i", "200ms", "--json", "--", "sh", "-c", BUSY,
					live__workload("pingpong"))),
		  0);
}
