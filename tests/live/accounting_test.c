/* A thread's time and counts, against what the kernel itself says of it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/live.h"

/* The time that a hypervisor has kept from this machine's CPUs, which no CPU clock includes. */
static int64_t stolen_ns(void)
{
	char *field = test__read_file("/proc/stat", NULL) + strlen("cpu");
	int64_t ticks = 0;

	for (int i = 0; i < 8; i++)
		ticks = strtoll(field, &field, 10);
	return ticks * SECOND / sysconf(_SC_CLK_TCK);
}

/* The thread's row up to just before, or just after, it read the kernel's account of itself. */
static const json_t *thread_until(const json_t *truth, const char *key)
{
	json_t *threads = WEFT_ROWS("report", "--by", "thread", "--to", live__time(truth, key));

	return rows__find_int(threads, "tid", row__int(truth, "tid"));
}

static void expect_counts(const json_t *truth)
{
	const json_t *before = thread_until(truth, "before_ns");
	const json_t *after = thread_until(truth, "after_ns");

	for (const char *const *key = ARGV("voluntary", "involuntary", "faults"); *key; key++) {
		EXPECT_LE(row__int(before, *key), row__int(truth, *key));
		EXPECT_GE(row__int(after, *key), row__int(truth, *key));
	}
	live__expect_known(after);
}

/* Whether the clock includes interrupts depends on the kernel's configuration. */
static void expect_cpu_time(const json_t *truth, int64_t stolen)
{
	const json_t *after = thread_until(truth, "after_ns");
	int64_t most = live__own_cpu_ns(after) + row__int(after, "irq_ns") +
		       row__int(after, "softirq_ns") + row__int(after, "unknown_ns");
	int64_t least = live__own_cpu_ns(thread_until(truth, "before_ns")) - stolen;

	EXPECT_GE(most, row__int(truth, "cpu_ns") * 0.95);
	EXPECT_LE(least, row__int(truth, "cpu_ns") * 1.05);
}

TEST(times_and_counts_match_the_kernels_own)
{
	int64_t stolen = -stolen_ns();
	json_t *truths = rows__parse(RECORD("--", live__workload("known_mix"))->out);
	json_t *threads = REPORT("thread");
	const json_t *spinner = rows__find_str(threads, "comm", "spinner");
	const json_t *sleeper = rows__find_str(threads, "comm", "sleeper");
	const json_t *faulter = rows__find_str(threads, "comm", "faulter");

	stolen += stolen_ns();
	expect_cpu_time(rows__find_str(truths, "comm", "spinner"), stolen);
	expect_cpu_time(rows__find_str(truths, "comm", "faulter"), stolen);
	rows__for_each(truth, truths)
		expect_counts(truth);

	EXPECT_EQ(4, rows__count(threads));
	EXPECT_GT(row__int(spinner, "user_ns"), live__own_cpu_ns(spinner) * 0.8);
	EXPECT_GT(row__int(sleeper, "sleep_ns"), 150 * MS);
	EXPECT_GT(row__int(faulter, "trap_ns"), live__own_cpu_ns(faulter) * 0.2);
	live__expect_whole_capture();
}

TEST_HOST(a_stopped_process_is_stopped_and_not_asleep)
{
	const json_t *account = live__account(RECORD("--", live__workload("stopped")));
	const json_t *child = rows__find_int(REPORT("thread"), "tid", row__int(account, "child"));

	EXPECT_GT(row__int(child, "stopped_ns"), 90 * MS);
	EXPECT_EQ(0, row__int(child, "sleep_ns"));
}

TEST_HOST(the_timer_interrupts_a_spinning_thread)
{
	json_t *events, *vectors;

	RECORD("--", live__workload("hogs"));
	events = WEFT_ROWS("dump");
	vectors = rows__with_str(REPORT("irq"), "kind", "vector");

	/* One second, at 100 Hz or more, less what a busy machine gave to others. */
	EXPECT_GT(row__int(rows__find_str(vectors, "name", "local_timer"), "count"), 10);
	EXPECT_EQ(rows__sum(vectors, "count"),
		  rows__count(rows__with_str(events, "type", "vector_enter")));
	EXPECT_GT(rows__sum(REPORT("thread"), "irq_ns"), 0);
	EXPECT_GT(rows__count(rows__with_str(events, "type", "softirq_raise")), 0);
}

TEST_HOST(the_plain_report_shows_the_threads_that_matter)
{
	const char *report;

	RECORD("--", live__workload("demo"));
	report = WEFT_OK("report")->out;
	EXPECT_CONTAINS("checksum", report);
	EXPECT_CONTAINS("worker", report);
	EXPECT_CONTAINS("weft report --by", report);
}
