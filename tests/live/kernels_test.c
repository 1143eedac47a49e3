/* What must hold on every kernel: all options load, and the main job is done right. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/attach.h"

#define CGROUP "/sys/fs/cgroup/everything"

#define REQUESTS 1000

/* The verifier sees only the code that the options leave in, so the targets take turns. */
TEST_VM(every_option_loads)
{
	const char *calls = test__format("%s:t_leaf", live__workload("calls"));
	const struct command *sleeper = command__start(ARGV("sleep", "600"));
	const char *id = attach__id(sleeper->pid);

	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	RECORD("-g", "--stack-on", "syscall:getppid", "--stack-on", "fault", "--calls", calls,
	       "--fast-returns", "--cgroup", CGROUP, "-p", id, "-t", id, "-d", "100ms", "--flight",
	       "5s", "--trigger", "runq>1s", "--trigger", "blocked>1s", "--trigger",
	       "syscall:read>1s", "--trigger", "io>1s", "--trigger", "call:t_leaf>1s", "--trigger",
	       "signal:SEGV");
	EXPECT_EQ(0, rmdir(CGROUP));
	/* What an option sizes is then of size 0, and an old verifier goes through it all the same. */
	RECORD("-e", "sched", "--", "true");
	RECORD("-a", "--stack-size", "500K",
	       test__format("--goroutines=%s", live__workload("calls_go")), "--",
	       live__workload("syscalls"), "100");
	EXPECT_EQ(100, live__syscall_count("getppid"));
}

TEST_VM(every_option_loads_with_light)
{
	const char *calls = test__format("%s:t_leaf", live__workload("calls"));
	const char *id = attach__id(command__start(ARGV("sleep", "600"))->pid);

	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	RECORD("--light", "-e", "sched,irq,block", "--calls", calls, "--cgroup", CGROUP, "-p", id,
	       "-t", id, "-d", "100ms", "--flight", "5s", "--trigger", "runq>1s", "--trigger",
	       "syscall:read>1s", "--trigger", "throttled>1s");
	EXPECT_EQ(0, rmdir(CGROUP));
}

static void expect_all_seen(void)
{
	json_t *threads = REPORT("thread");

	live__expect_whole_capture();
	EXPECT_LT(rows__sum(threads, "unknown_ns"), rows__sum(threads, "total_ns") / 100);
}

/*
 * The journal sleeps with the lock, and a worker that waits for it meanwhile is led there. On a
 * busy machine the worker's longest call may be mostly a wait for a CPU, so this takes that of the
 * sleep.
 */
TEST_VM(the_demo_is_explained)
{
	static const char longest_overlap[] =
		"SELECT worker.tid, max(w.time_ns - w.waited_ns, s.start_ns) AS start_ns, s.end_ns"
		" FROM wakeups w JOIN tasks worker ON worker.task = w.task"
		" JOIN thread_states s ON s.task = w.waker_task AND s.syscall = 'clock_nanosleep'"
		" WHERE worker.comm = 'worker' AND w.waker_comm = 'journal' AND s.end_ns < w.time_ns"
		" ORDER BY s.end_ns - max(w.time_ns - w.waited_ns, s.start_ns) DESC LIMIT 1";
	const json_t *wait, *cause;

	RECORD("-g", "--", live__workload("demo"));
	expect_all_seen();
	wait = rows__only(WEFT_ROWS("sql", longest_overlap));
	EXPECT_GT(row__int(wait, "end_ns") - row__int(wait, "start_ns"), 20 * MS);
	cause = rows__at(WEFT_ROWS("why", "--causes", "--tid", attach__id(row__int(wait, "tid")),
				   "--from", live__time(wait, "start_ns"), "--to",
				   live__time(wait, "end_ns")),
			 0);
	EXPECT_STREQ("journal", row__str(cause, "comm"));
	EXPECT_STREQ("timer", row__str(cause, "cause"));
}

/* With one client, each request is one write of either side. */
TEST_VM(redis_under_load_is_counted_and_explained)
{
	struct command *server, *weft;
	const json_t *cause;

	/* Debian's redis-server is a link to this file. */
	ASSERT_EQ(0, symlink("/usr/local/bin/redis-check-rdb", "redis-server"));
	server = command__start(
		ARGV("./redis-server", "--save", "", "--enable-debug-command", "yes"));
	command__await_output(server, "Ready to accept connections");
	weft = ATTACH(
		"-g", "-p", attach__id(server->pid), "--", "sh", "-c",
		test__format(
			AWAIT_GATE
			"redis-benchmark -c 1 -n %d -t get -q; exec redis-benchmark -c 1 -n 1 debug sleep 2",
			REQUESTS));
	live__open_gate();
	command__require_success(command__wait(weft));
	kill(server->pid, SIGKILL);

	expect_all_seen();
	/* Each benchmark also asks once for the configuration. */
	EXPECT_EQ(
		REQUESTS + 3,
		row__int(
			rows__only(WEFT_ROWS(
				"sql",
				("SELECT count(*) AS n FROM syscalls JOIN tasks USING (task)"
				 " WHERE comm = 'redis-server' AND name = 'write' AND result > 1"))),
			"n"));
	cause = rows__find_str(WEFT_ROWS("why", "--causes"), "syscall", "clock_nanosleep");
	EXPECT_STREQ("redis-server", row__str(cause, "comm"));
	EXPECT_GE(row__int(cause, "total_ns"), 2 * SECOND - 10 * MS);
}

/* The suite absent-cpus runs this where 238 more are possible. */
TEST_VM(absent_cpus_get_no_ring_thread_or_row)
{
	static const char rings[] = "awk '/^map_type/ { ring = $2 == 27 }"
				    " ring && /^max_entries/ { sum += $2 } END { print sum }'"
				    " /proc/$PPID/fdinfo/*";
	const struct command *weft = RECORD("--", "sh", "-c",
					    test__format("%s; cat /proc/$PPID/task/*/comm", rings));
	const long bytes = strtol(weft->out, NULL, 10);

	/* 8 MiB for each of two CPUs, and 4 for lifecycles. */
	EXPECT_EQ(20, bytes >> 20);
	EXPECT_CONTAINS("\nweft\nweft-writer\nweft-drain\nweft-pacer\n", weft->out);
	EXPECT_EQ(2, rows__count(REPORT("cpu")));

	RECORD("-a", "--flight", "1s", "-d", "100ms");
	EXPECT_EQ(2, rows__count(REPORT("cpu")));
	EXPECT_EQ(2, rows__count(WEFT_ROWS("top", "-a", "--batch", "-n", "1", "--by", "cpu")));
}
