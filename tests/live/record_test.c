/* The record command: its target, options, exit status and file. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/live.h"

TEST_HOST(the_command_keeps_its_streams_and_its_exit_status)
{
	const struct command *weft;

	test__write_file("input", "in\n", 3);
	ASSERT_TRUE(freopen("input", "r", stdin));
	weft = TRY_RECORD("--", "sh", "-c", "cat; echo to-stderr >&2; exit 42");
	EXPECT_EQ(42, weft->status);
	EXPECT_STREQ("in\n", weft->out);
	EXPECT_CONTAINS("to-stderr\n", weft->err);
	EXPECT_FALSE(strchr(weft->err, '\r'));
	live__expect_whole_capture();
}

TEST_HOST(the_command_inherits_what_it_would_without_weft)
{
	const char *script =
		"ls /proc/self/fd; grep -E '^(Sig[BI]|Cpus_allowed:)' /proc/self/status;"
		"cut -d ' ' -f 19 /proc/self/stat; umask; ulimit -n; ulimit -l";

	EXPECT_STREQ(RUN_OK("sh", "-c", script)->out, RECORD("--", "sh", "-c", script)->out);
}

TEST_HOST(a_signal_for_weft_goes_to_the_command)
{
	struct command *weft = START_RECORD("--", "sh", "-c", "echo ready; exec sleep 1000");

	command__await_output(weft, "ready");
	ASSERT_EQ(0, kill(weft->pid, SIGTERM));
	EXPECT_EQ(128 + SIGTERM, command__wait(weft)->status);
	EXPECT_EQ(SIGTERM, row__int(rows__only(WEFT_ROWS("ps")), "signal"));
	live__expect_whole_capture();
}

TEST_HOST(only_the_target_is_recorded)
{
	const char *other = "while :; do $0 1000 >/dev/null; done";

	command__start(ARGV("sh", "-c", other, live__workload("syscalls")));
	RECORD("--", "sleep", "0.5");
	EXPECT_STREQ("sleep", row__str(rows__only(WEFT_ROWS("ps")), "comm"));
	EXPECT_STREQ("sleep", row__str(rows__only(REPORT("thread")), "comm"));
	EXPECT_EQ(0, live__syscall_count("dup"));
}

TEST_HOST(a_duration_ends_the_recording_and_not_the_command)
{
	const struct command *weft = TRY_RECORD("-d", "300ms", "--", "sh", "-c",
						"sleep 2; $0 10; exit 7",
						live__workload("syscalls"));

	EXPECT_EQ(7, weft->status);
	EXPECT_CONTAINS("pid", weft->out);
	EXPECT_GE(row__int(live__info(), "duration_ns"), 300 * MS);
	EXPECT_LT(row__int(live__info(), "duration_ns"), 1500 * MS);
	EXPECT_EQ(0, live__syscall_count("dup"));
	live__expect_whole_capture();
}

static size_t count_type(const json_t *events, const char *type)
{
	return rows__count(rows__with_str(events, "type", type));
}

TEST_HOST(with_sched_alone_a_thread_is_only_running)
{
	const json_t *spinner;
	json_t *events;

	RECORD("-e", "sched", "--", live__workload("known_mix"));
	events = WEFT_ROWS("dump");
	EXPECT_GT(count_type(events, "switch"), 0);
	EXPECT_EQ(3, count_type(events, "fork"));
	EXPECT_EQ(0, count_type(events, "syscall_enter"));
	EXPECT_EQ(0, count_type(events, "fault_enter"));
	EXPECT_EQ(0, count_type(events, "vector_enter"));

	spinner = rows__find_str(REPORT("thread"), "comm", "spinner");
	EXPECT_GT(row__int(spinner, "running_ns"), 380 * MS);
	EXPECT_TRUE(row__is_null(spinner, "faults"));
	live__expect_whole_capture();
}

TEST_HOST(with_syscalls_alone_the_counts_are_still_exact)
{
	RECORD("-e", "syscall", "--", live__workload("syscalls"), "1000");
	EXPECT_EQ(1000, live__syscall_count("getppid"));
	EXPECT_EQ(0, count_type(WEFT_ROWS("dump"), "switch"));
	EXPECT_EQ(0, row__int(rows__only(WEFT_ROWS("ps")), "exit_code"));
	live__expect_whole_capture();
}

static bool shows(const char *text)
{
	return strstr(WEFT_OK("dump", "--json")->out, text) ||
	       strstr(WEFT_OK("ps", "--json")->out, text) ||
	       strstr(WEFT_OK("info", "--json")->out, text);
}

TEST_HOST(no_args_keeps_arguments_out_of_the_capture)
{
	RECORD("--", "env", "env", "SECRET=hunter2", "true");
	EXPECT_TRUE(shows("hunter2"));
	RECORD("--no-args", "--", "env", "env", "SECRET=hunter2", "true");
	EXPECT_FALSE(shows("hunter2"));
	EXPECT_TRUE(shows("bin/env"));
}

TEST_HOST(the_file_is_private_to_the_sudo_user_and_an_earlier_one_is_kept)
{
	struct stat file;

	test__write_file("out", "earlier", 7);
	ASSERT_EQ(0, setenv("SUDO_UID", "1234", true));
	ASSERT_EQ(0, setenv("SUDO_GID", "5678", true));
	RECORD("-o", "out", "--", "true");

	ASSERT_EQ(0, stat("out", &file));
	EXPECT_EQ(0600, file.st_mode & ALLPERMS);
	EXPECT_EQ(1234, file.st_uid);
	EXPECT_EQ(5678, file.st_gid);
	EXPECT_STREQ("earlier", test__read_file("out.old", NULL));
	EXPECT_STREQ("out\nout.old\n", RUN_OK("ls", "-A")->out);
}
