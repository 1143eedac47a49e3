/* A capture is saved whatever happens to its file meanwhile. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/attach.h"

#define GATED_SYSCALLS "sh", "-c", (AWAIT_GATE "$0 100"), live__workload("syscalls")

static void expect_saved(struct command *weft, const char *message, const char *path)
{
	live__open_gate();
	command__require_success(command__wait(weft));
	EXPECT_CONTAINS(message, weft->err);
	EXPECT_CONTAINS(path, weft->err);
	/* Perhaps from another file system. */
	RUN_OK("mv", path, "saved");
	ASSERT_EQ(0, rename("saved", CAPTURE));
	EXPECT_EQ(50, live__syscall_count("dup"));
	live__expect_whole_capture();
}

TEST_HOST(two_recorders_on_one_path_both_keep_their_capture)
{
	struct command *first = ATTACH("--", GATED_SYSCALLS);

	RECORD("--", live__workload("syscalls"), "10");
	ASSERT_EQ(0, link(CAPTURE, "second"));
	expect_saved(first, "moved", test__path(CAPTURE ".old"));
	EXPECT_EQ(5, row__int(rows__find_str(WEFT_ROWS("report", "--by", "syscall", "second"),
					     "name", "dup"),
			      "count"));
}

TEST_HOST(a_file_that_is_removed_is_written_anew)
{
	struct command *weft = ATTACH("--", GATED_SYSCALLS);

	ASSERT_EQ(0, unlink(CAPTURE));
	expect_saved(weft, "removed", CAPTURE);
}

TEST_HOST(a_file_that_is_removed_with_its_directory_is_saved_elsewhere)
{
	struct command *weft;

	ASSERT_EQ(0, mkdir("build", 0700) || symlink("build/out", CAPTURE));
	weft = ATTACH("-o", "build/out", "--", GATED_SYSCALLS);
	ASSERT_EQ(0, unlink("build/out") || rmdir("build"));
	expect_saved(weft, "removed", test__format(P_tmpdir "/weft-%d.data", weft->pid));
}

TEST_HOST(weft_says_that_it_waits_for_a_command_that_outlasts_the_recording)
{
	const char *script = "until grep -q waiting /proc/$PPID/fd/2; do sleep 0.02; done; exit 3";
	const struct command *weft = TRY_RECORD("-d", "50ms", "--", "sh", "-c", script);

	EXPECT_EQ(3, weft->status);
	EXPECT_CONTAINS("waiting for sh", weft->err);
	EXPECT_FALSE(strstr(RECORD("-d", "100s", "--", "true")->err, "waiting"));
}

TEST_HOST(three_recorders_on_one_path_all_keep_their_capture)
{
	struct command *first = ATTACH("--", GATED_SYSCALLS);

	RECORD("--", "true");
	EXPECT_CONTAINS("kept as " CAPTURE ".old.2", RECORD("--", "uname")->err);
	EXPECT_STREQ("true", row__str(rows__only(WEFT_ROWS("info", "weft.data.old.2")), "target"));
	EXPECT_STREQ("uname", row__str(live__info(), "target"));
	expect_saved(first, "moved", test__path(CAPTURE ".old"));
}

TEST_HOST(the_capture_can_go_to_the_standard_output_and_the_commands_output_then_does_not)
{
	const struct command *weft;

	ASSERT_EQ(0, setenv("TMPDIR", test__dir(), true));
	EXPECT_EQ(127, TRY_RECORD("-o", "-", "--", "no-such-command")->status);
	weft = TRY_RECORD("-o", "-", "--", "sh", "-c", "$0 100; echo its output; exit 7",
			  live__workload("syscalls"));
	EXPECT_EQ(7, weft->status);
	EXPECT_CONTAINS("its output\n", weft->err);
	EXPECT_CONTAINS("to the standard output", weft->err);
	EXPECT_STREQ("", RUN_OK("ls", "-A")->out);

	test__write_file(CAPTURE, weft->out, weft->out_size);
	EXPECT_STREQ("", WEFT_OK("info")->err);
	EXPECT_EQ(50, live__syscall_count("dup"));
	live__expect_whole_capture();
}

/* The command waits for the reader, and the reader for the end of its input. */
TEST_HOST(a_pipe_gets_the_capture_and_its_end_while_the_command_runs_on)
{
	live__require_root();
	RUN_OK("sh", "-c",
	       "\"$0\" record -d 50ms -o - -- sh -c \"$1\" | { cat >\"$2\"; touch gate; }",
	       test__built("weft"), AWAIT_GATE, CAPTURE);
	live__expect_whole_capture();
}
