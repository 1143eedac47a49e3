/* What befalls a recorder harms neither the command, nor the capture so far, nor the kernel. */
#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "live/attach.h"
#include "live/held.h"

#define WEFT_PATH test__built("weft")
#define SYSCALLS  live__workload("syscalls")
#define POLL_US	  10000

static void expect_files(const char *names)
{
	EXPECT_STREQ(names, RUN_OK("ls", "-A")->out);
}

/* The exit code of the command that a killed recorder has left to this process. */
static int await_orphan(void)
{
	int status;

	ASSERT_GT(wait(&status), 0);
	ASSERT_TRUE(WIFEXITED(status));
	return WEXITSTATUS(status);
}

/* The kernel frees a program once nothing holds it attached, which takes a grace period. */
static void await_programs_gone(const char *fdinfo)
{
	static const char key[] = "prog_id:";
	int count = 0;

	for (const char *at = fdinfo; (at = strstr(at, key)); at++, count++) {
		const uint32_t id = (uint32_t)strtoul(at + strlen(key), NULL, 10);
		int fd;

		while ((fd = bpf_prog_get_fd_by_id(id)) >= 0) {
			close(fd);
			usleep(POLL_US);
		}
		EXPECT_EQ(-ENOENT, fd);
	}
	EXPECT_GT(count, 10);
}

TEST_HOST(a_killed_recorder_leaves_its_events_a_running_command_and_nothing_attached)
{
	const char *script = "$0 100; " AWAIT_GATE "exit 7";
	struct command *weft;
	const char *fdinfo;

	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	weft = ATTACH("--", "sh", "-c", script, SYSCALLS);
	/* Too few events to fill any buffer, so only time can bring them to the file. */
	while (!strstr(WEFT("report", "--by", "syscall")->out, "dup "))
		usleep(10 * POLL_US);
	fdinfo = RUN("sh", "-c", "cat /proc/$0/fdinfo/*", attach__id(weft->pid))->out;
	held__kill(weft);

	await_programs_gone(fdinfo);
	live__open_gate();
	EXPECT_EQ(7, await_orphan());
	EXPECT_GT(live__syscall_count("dup"), 0);
	expect_files("gate\n" CAPTURE "\n");
}

TEST_HOST(a_kill_before_the_release_leaves_no_file_and_no_waiting_child)
{
	struct command *weft = HOLD("record", "--", "touch", "ran");

	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	held__run_to(weft, SYS_flock);
	held__kill(weft);
	EXPECT_EQ(125, await_orphan());
	expect_files("");
}

static void kill_before_naming(struct command *weft)
{
	held__run_to(weft, SYS_linkat);
	held__kill(weft);
}

#ifdef SYS_access
#define SYS_ACCESS SYS_access
#else
#define SYS_ACCESS SYS_faccessat
#endif

TEST_HOST(an_interrupted_seal_export_or_import_leaves_only_the_whole_raw_capture)
{
	struct command *weft = HOLD("record", "--", SYSCALLS, "100");
	const char *import_line = "7/8 1.000001000: 1 branches:u: call 10 a (/a) => 20 b (/a)\n";

	/* The first file that is created after the raw one has its name is the sealed one. */
	held__run_to(weft, SYS_linkat);
	held__run_to(weft, SYS_ACCESS);
	usleep(600 * 1000);
	ASSERT_EQ(0, kill(weft->pid, SIGINT));
	EXPECT_CONTAINS("Finish with: weft seal " CAPTURE, held__release(weft)->err);
	EXPECT_EQ(125, weft->status);

	test__write_file("trace", import_line, strlen(import_line));
	kill_before_naming(HOLD("seal"));
	kill_before_naming(HOLD("export", "-o", "out.db"));
	kill_before_naming(HOLD("import", "perf-script", "trace"));
	expect_files("trace\n" CAPTURE "\n");
	EXPECT_FALSE(row__bool(live__info(), "sealed"));
	EXPECT_FALSE(row__bool(live__info(), "truncated"));

	WEFT_OK("seal");
	EXPECT_EQ(50, live__syscall_count("dup"));
	live__expect_whole_capture();
}

static void expect_bounded(const struct command *weft, int64_t bound)
{
	struct stat status;

	EXPECT_CONTAINS("of --max-size", weft->err);
	ASSERT_EQ(0, stat(CAPTURE, &status));
	EXPECT_LE(status.st_size, bound);
	EXPECT_GT(live__syscall_count("getppid"), 1000);
	live__expect_states_add_up();
}

TEST_HOST(max_size_ends_the_capture_and_not_the_command)
{
	const char *script =
		"until grep -q waiting /proc/$PPID/fd/2; do $0 50000 >/dev/null; done; exit 3";
	/* Buffers this small cannot hold more than the room that is kept for them. */
	const struct command *weft = TRY_RECORD("--raw", "--max-size", "512K", "--buffer", "128K",
						"--", "sh", "-c", script, SYSCALLS);

	EXPECT_EQ(3, weft->status);
	expect_bounded(weft, 512 * KIB);
	EXPECT_FALSE(row__bool(live__info(), "truncated"));
	EXPECT_EQ(2, WEFT("record", "--max-size", "1K", "--", "true")->status);
	EXPECT_EQ(2, WEFT("record", "--max-size", "1M", "--flight", "1s", "--", "true")->status);
}

TEST_HOST(max_size_holds_when_the_buffers_have_more_than_fits)
{
	const char *script = AWAIT_GATE "$0 200000; echo flooded";
	struct command *weft = ATTACH("--max-size", "64K", "--buffer", "32M", "--", "sh", "-c",
				      script, SYSCALLS);

	ASSERT_EQ(0, kill(weft->pid, SIGSTOP));
	ASSERT_EQ(weft->pid, waitpid(weft->pid, NULL, WUNTRACED));
	live__open_gate();
	command__await_output(weft, "flooded");
	ASSERT_EQ(0, kill(weft->pid, SIGCONT));
	expect_bounded(command__require_success(command__wait(weft)), 64 * KIB);
}

TEST_HOST(a_target_that_exits_during_attach_ends_the_recording)
{
	struct command *target = command__start(ARGV("sleep", "1000"));
	struct command *weft = HOLD("record", "-p", attach__id(target->pid));

	/* The programs are attached, and the tasks are not yet listed. */
	held__run_to(weft, SYS_flock);
	held__kill(target);
	EXPECT_EQ(0, held__release(weft)->status);
	EXPECT_TRUE(row__bool(live__info(), "sealed"));
	EXPECT_EQ(0, rows__count(WEFT_ROWS("ps")));
}

TEST_HOST(two_recorders_of_one_process_each_see_all_of_it)
{
	const char *script = AWAIT_GATE "exec $0 1000";
	const struct command *target = command__start(ARGV("sh", "-c", script, SYSCALLS));
	struct command *first = ATTACH("-p", attach__id(target->pid));

	RECORD("-o", "second", "-p", attach__id(target->pid), "--", "sh", "-c",
	       "touch gate; until grep -q ') Z' /proc/$0/stat; do sleep 0.02; done",
	       attach__id(target->pid));
	command__require_success(command__wait(first));
	EXPECT_EQ(500, live__syscall_count("dup"));
	ASSERT_EQ(0, rename("second", CAPTURE));
	EXPECT_EQ(500, live__syscall_count("dup"));
}

TEST_HOST(a_low_descriptor_limit_is_raised_or_named)
{
	const struct command *weft;
	const char *needed;

	live__require_root();
	weft = RUN("prlimit", "--nofile=32", WEFT_PATH, "record", "--", "touch", "ran");
	EXPECT_EQ(125, weft->status);
	EXPECT_CONTAINS("ulimit -n", weft->err);
	expect_files("");

	needed = strstr(weft->err, "up to ");
	ASSERT_TRUE(needed);
	weft = RUN_OK("prlimit",
		      test__format("--nofile=32:%ld", strtol(needed + strlen("up to "), NULL, 10)),
		      WEFT_PATH, "record", "-g", "--", "sh", "-c", "ulimit -n");
	EXPECT_STREQ("32\n", weft->out);
}

TEST_HOST(closed_streams_and_pipes_harm_neither_command_nor_capture)
{
	const char *script = "$0 100 >/dev/null; test ! -e /proc/$$/fd/$1 && exit 3";
	int ends[2];

	/* A missing tracepoint makes weft warn before the command runs. */
	live__require_root();
	ASSERT_EQ(0, setenv("WEFT_DISABLE", "softirq_raise", true));
	ASSERT_EQ(0, pipe(ends) || close(ends[0]) || dup2(ends[1], 9) != 9);
	for (const char *const *streams = ARGV(">&9 2>&9 <&-", "<&- >&- 2>&-"); *streams;
	     streams++) {
		EXPECT_EQ(3, RUN("sh", "-c", test__format("exec \"$@\" %s", *streams), "sh",
				 WEFT_PATH, "record", "--", "sh", "-c", script, SYSCALLS, "0")
				     ->status);
		EXPECT_EQ(50, live__syscall_count("dup"));
		live__expect_whole_capture();
	}
}
