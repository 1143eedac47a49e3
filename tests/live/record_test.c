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
	static const char script[] = AWAIT_GATE "$0 10; exit 7";
	struct command *weft = START_RECORD("-d", "300ms", "--", "sh", "-c", script,
					    live__workload("syscalls"));

	command__await_message(weft, "waiting for");
	live__open_gate();
	command__wait(weft);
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
	json_t *truths = rows__parse(RECORD("-e", "sched", "--", live__workload("known_mix"))->out);
	json_t *events = WEFT_ROWS("dump");
	const json_t *spinner;

	EXPECT_GT(count_type(events, "switch"), 0);
	EXPECT_EQ(3, count_type(events, "fork"));
	EXPECT_EQ(0, count_type(events, "syscall_enter"));
	EXPECT_EQ(0, count_type(events, "fault_enter"));
	EXPECT_EQ(0, count_type(events, "vector_enter"));

	spinner = rows__find_str(REPORT("thread"), "comm", "spinner");
	/* Where the kernel hid a switch, some of its time on a CPU is rightly unknown. */
	EXPECT_GT(row__int(spinner, "running_ns") + row__int(spinner, "unknown_ns"),
		  row__int(rows__find_str(truths, "comm", "spinner"), "cpu_ns") * 0.95);
	live__expect_known(spinner);
	EXPECT_EQ(0, row__int(spinner, "user_ns"));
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

TEST_HOST(a_long_command_line_is_cut_at_4_kib_and_between_characters)
{
	const char *word = test__format("%0*d", 4086, 0);
	const char *target;

	RECORD("--", "true", test__format("%s\u20ac\u20ac", word), "hunter2");
	target = row__str(live__info(), "target");
	EXPECT_STREQ(test__format("true %s...", word), target);
	EXPECT_TRUE(row__bool(rows__only(WEFT_ROWS("ps")), "args_cut"));
	EXPECT_FALSE(shows("hunter2"));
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
