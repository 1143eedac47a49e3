/* The drain waits for idle time, but never for so long that it costs events. */
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/live.h"

/* The recorder and its command inherit this, so a busy command leaves no idle time. */
static void share_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
}

static int count_idle_threads(pid_t pid)
{
	glob_t threads;
	int count = 0;

	ASSERT_EQ(0, glob(test__format("/proc/%d/task/*", pid), 0, NULL, &threads));
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		const pid_t tid = (pid_t)strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10);

		count += sched_getscheduler(tid) == SCHED_IDLE;
	}
	globfree(&threads);
	return count;
}

static struct command *start_busy_target(const char *buffer)
{
	const char *script = "echo ready; until [ -e gate ]; do $0 10000; done";
	struct command *weft;

	share_one_cpu();
	weft = START_RECORD("--buffer", buffer, "--", "sh", "-c", script,
			    live__workload("getppid"));
	command__await_output(weft, "ready");
	return weft;
}

TEST_HOST(the_drain_gives_way_to_a_busy_target)
{
	struct command *weft = start_busy_target("8M");

	for (int tries = 0; !count_idle_threads(weft->pid); tries++) {
		ASSERT_LT(tries, 1000);
		usleep(10000);
	}
	live__open_gate();
	command__require_success(command__wait(weft));
}

/* Field 19 of a thread's stat is its nice value. */
TEST_HOST(the_drain_does_not_sleep_raised)
{
	const char *script =
		"for try in $(seq 200); do "
		"awk '/weft-drain/ && $3 == \"S\" && $19 == 0 { found = 1 } END { exit !found }' "
		"/proc/$PPID/task/*/stat && exit; sleep 0.05; done; exit 1";

	RECORD("--buffer", "8M", "--", "sh", "-c", script);
}

/* The ring would be full several times between two flushes. */
TEST_HOST(a_flood_that_leaves_no_idle_time_loses_nothing)
{
	share_one_cpu();
	RECORD("--", live__workload("getppid"), "3000000");
	EXPECT_EQ(3000000, live__syscall_count("getppid"));
	live__expect_whole_capture();
}

TEST_HOST(a_recorder_killed_without_idle_time_lacks_at_most_a_second)
{
	const char *script = "spin() { while :; do :; done; }; for i in 1 2 3 4; do spin & done; "
			     "$0 100; sleep 1; echo ready; wait";
	struct command *weft;

	share_one_cpu();
	weft = START_RECORD("--", "sh", "-c", script, live__workload("syscalls"));
	command__await_output(weft, "ready");
	ASSERT_EQ(0, kill(weft->pid, SIGKILL));
	command__wait(weft);

	EXPECT_TRUE(row__bool(live__info(), "truncated"));
	WEFT_OK("seal", CAPTURE);
	EXPECT_TRUE(row__bool(live__info(), "sealed"));
	EXPECT_EQ(50, live__syscall_count("dup"));
}

TEST_HOST(with_a_small_ring_the_drain_never_gives_way)
{
	struct command *weft = start_busy_target("4M");

	for (int tries = 0; tries < 100; tries++) {
		ASSERT_EQ(0, count_idle_threads(weft->pid));
		usleep(5000);
	}
	live__open_gate();
	command__require_success(command__wait(weft));
}

/* As under a service manager that sets the nice value, and then drops the capability. */
TEST_HOST(a_drain_that_could_not_be_raised_again_never_gives_way)
{
	live__require_root();
	share_one_cpu();
	RUN_OK("nice", "-n", "-20", "setpriv", "--bounding-set", "-sys_nice", test__built("weft"),
	       "record", "--", "nice", "-n", "20", live__workload("getppid"), "3000000");
	live__expect_whole_capture();
}

TEST_HOST(a_flood_of_lifecycle_events_does_not_wake_the_pacer_for_each)
{
	const char *script =
		"i=0; while [ $((i += 1)) -le 60000 ]; do echo a >/proc/self/comm; done; "
		"grep -h -A99 weft-pacer /proc/$PPID/task/*/status | grep -m1 ^voluntary";
	const char *sleeps;

	share_one_cpu();
	sleeps = strchr(RECORD("--raw", "-e", "sched", "--", "sh", "-c", script)->out, ':');
	ASSERT_TRUE(sleeps);
	EXPECT_LT(strtol(sleeps + 1, NULL, 10), 5000);
}
