/* Waiting for a CPU, waking and migration. */
#include <string.h>

#include "base/util.h"
#include "live/live.h"

TEST_HOST(two_hogs_on_one_cpu_wait_for_each_other_and_never_sleep)
{
	const json_t *account = live__account(RECORD("--", live__workload("hogs")));
	int64_t span = row__int(account, "to_ns") - row__int(account, "from_ns");
	json_t *hogs = WEFT_ROWS("report", "--by", "thread", "--from",
				 live__time(account, "from_ns"), "--to",
				 live__time(account, "to_ns"));
	json_t *latencies = REPORT("latency");
	int64_t longest = 0;

	/* The scheduler is fair only to within one turn, and a hypervisor can make that long. */
	rows__for_each(waits, latencies)
		longest = MAX(longest, row__int(waits, "max_ns"));
	EXPECT_LT(longest, span / 2);
	ASSERT_EQ(2, rows__count(hogs));
	for (int i = 0; i < 2; i++) {
		const json_t *hog = rows__at(hogs, i);
		int64_t waited = row__int(hog, "runnable_ns") + row__int(hog, "unknown_ns");

		EXPECT_EQ(span, row__int(hog, "total_ns"));
		EXPECT_EQ(0, row__int(hog, "sleep_ns"));
		live__expect_known(hog);
		EXPECT_GT(row__int(hog, "involuntary"), 0);
		/* Half the time, or more where others use that CPU too. */
		EXPECT_GT(waited + longest / 2, span * 0.45);
		EXPECT_GE(waited, live__own_cpu_ns(rows__at(hogs, 1 - i)));
	}
	EXPECT_NEAR(live__own_cpu_ns(rows__at(hogs, 0)), live__own_cpu_ns(rows__at(hogs, 1)),
		    span * 0.1 + longest);

	rows__for_each(waits, latencies) {
		EXPECT_GT(row__int(waits, "count"), 0);
		EXPECT_GT(row__int(waits, "max_ns"), MS / 2);
		EXPECT_LE(row__int(waits, "p50_ns"), row__int(waits, "max_ns"));
	}
}

static bool is_type(const json_t *event, const char *type)
{
	return !strcmp(row__str(event, "type"), type);
}

/* An idle task's serial is null. */
static bool names(const json_t *event, const char *key, int64_t task)
{
	return !row__is_null(event, key) && row__int(event, key) == task;
}

/*
 * Follows @sleeper, and returns how many of its sleeps @waker ended. The wakeup may come before
 * the switch that begins the sleep, so it counts from the sleeper's previous switch-in on.
 */
static int count_woken_sleeps(json_t *events, int64_t sleeper, int64_t waker, int *sleeps)
{
	bool asleep = false, woken = false;
	int count = 0;

	rows__for_each(event, events) {
		if (is_type(event, "waking") && names(event, "target", sleeper)) {
			woken |= names(event, "task", waker) &&
				 !strcmp(row__str(event, "context"), "task");
		} else if (is_type(event, "switch") && names(event, "task", sleeper)) {
			asleep = !strcmp(row__str(event, "state"), "sleep");
		} else if (is_type(event, "switch") && asleep && names(event, "next", sleeper)) {
			++*sleeps;
			count += woken;
			asleep = woken = false;
		}
	}
	return count;
}

/* On two CPUs, the answer often comes while the asker is still on its way to sleep. */
TEST(every_wait_of_a_ping_pong_has_its_waker)
{
	json_t *tasks;
	int64_t ping, pong;
	int sleeps = 0, woken;

	live__require_cpus(2);
	RECORD("--", live__workload("pingpong"), test__in_vm() ? "500" : "5000", "apart");
	tasks = WEFT_ROWS("ps");
	ping = row__int(rows__find_str(tasks, "comm", "ping"), "task");
	pong = row__int(rows__find_str(tasks, "comm", "pong"), "task");

	woken = count_woken_sleeps(WEFT_ROWS("dump"), pong, ping, &sleeps);
	EXPECT_GT(sleeps, 10);
	EXPECT_EQ(sleeps, woken);
	rows__for_each(thread, REPORT("thread"))
		live__expect_known(thread);
	live__expect_whole_capture();
}

TEST(a_timer_wakes_from_an_interrupt_and_not_from_the_task_that_it_hit)
{
	/* PREEMPT_RT leaves the timers of ordinary tasks to a softirq. */
	const char *context = live__is_preempt_rt() ? "softirq" : "vector";
	json_t *wakings;

	RECORD("--", live__workload("known_mix"));
	wakings = rows__with_int(rows__with_str(WEFT_ROWS("dump"), "type", "waking"), "target",
				 row__int(rows__find_str(WEFT_ROWS("ps"), "comm", "sleeper"),
					  "task"));
	/* A timer that expires before its task has gone to sleep wakes nobody. */
	EXPECT_NEAR(50, rows__count(rows__with_str(wakings, "context", context)), 5);
}

TEST(migrations_are_recorded)
{
	const json_t *account;
	json_t *migrations;

	live__require_cpus(2);
	account = live__account(RECORD("--", live__workload("hop")));
	migrations = rows__with_str(WEFT_ROWS("dump"), "type", "migrate");
	EXPECT_GT(row__int(account, "moves"), 10);
	EXPECT_GE(rows__count(migrations), row__int(account, "moves"));
	rows__for_each(migration, migrations)
		EXPECT_NE(row__int(migration, "from_cpu"), row__int(migration, "to_cpu"));
	live__expect_whole_capture();
}

/* Hyper-V's timer is one. */
TEST(an_interrupt_without_a_tracepoint_is_not_taken_for_the_task_that_it_hit)
{
	const char *sleeps = "select context, waker_irq from wakeups join tasks using (task) "
			     "where tid = %lld and waited_ns > 1000000";
	const json_t *account;
	json_t *wakeups;

	ASSERT_EQ(0, setenv("WEFT_DISABLE", "local_timer_entry,irq_handler_entry,softirq_entry",
			    true));
	account = live__account(RECORD("--", live__workload("nap_beside_hog")));
	wakeups = WEFT_ROWS("sql", test__format(sleeps, (long long)row__int(account, "sleeper")));

	EXPECT_GE(rows__count(rows__with_str(wakeups, "waker_irq", "unknown")), 15);
	/* Only its exit waits for the hog. */
	EXPECT_LE(rows__count(rows__with_str(wakeups, "context", "task")), 1);
	EXPECT_CONTAINS("waited for an interrupt in",
			WEFT_OK("why", "--tid",
				test__format("%lld", (long long)row__int(account, "sleeper")))
				->out);
}
