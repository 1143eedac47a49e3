/* Each failure gets one clear message, and never costs an earlier capture. */
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/attach.h"

#define EARLIER "an earlier capture"
#define NOBODY	65534

/* From 125 on, these are the statuses of env(1). */
enum {
	WRONG_USAGE = 2,
	OWN_FAILURE = 125,
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127
};

static void write_earlier_capture(void)
{
	test__write_file(CAPTURE, EARLIER, strlen(EARLIER));
}

static void expect_one_message(const struct command *weft, int status, const char *cause)
{
	EXPECT_EQ(status, weft->status);
	EXPECT_CONTAINS(cause, weft->err);
	EXPECT_EQ(0, strncmp(weft->err, "weft: ", strlen("weft: ")));
	EXPECT_STREQ("\n", strchr(weft->err, '\n'));
	EXPECT_STREQ("", weft->out);
}

static void expect_earlier_capture_in_place(void)
{
	EXPECT_STREQ(EARLIER, test__read_file(CAPTURE, NULL));
	EXPECT_NE(0, access(CAPTURE ".old", F_OK));
}

static void enter_small_disk(void)
{
	live__unshare_mounts();
	ASSERT_EQ(0, mount("none", test__dir(), "tmpfs", 0, "size=64k"));
	ASSERT_EQ(0, chdir(test__dir()));
}

TEST_HOST(without_root_weft_says_to_use_sudo)
{
	/* The build may lie where other users cannot reach it. */
	RUN_OK("cp", test__built("weft"), "weft");
	write_earlier_capture();
	ASSERT_EQ(0, chmod(CAPTURE, 0666) || chmod("weft", 0755) || chmod(".", 0777));
	if (!geteuid())
		ASSERT_EQ(0, setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY));

	expect_one_message(RUN("./weft", "record", "--", "echo", "ran"), OWN_FAILURE, "sudo");
	expect_earlier_capture_in_place();
}

TEST_HOST(without_btf_weft_names_it)
{
	live__unshare_mounts();
	ASSERT_EQ(0, mount("none", "/sys/kernel/btf", "tmpfs", 0, NULL));
	write_earlier_capture();

	expect_one_message(TRY_RECORD("--", "echo", "ran"), OWN_FAILURE, "BTF");
	expect_earlier_capture_in_place();
	EXPECT_EQ(1, WEFT("check")->status);
}

TEST_HOST(a_refusal_is_one_line_that_names_a_file_with_the_log_of_the_verifier)
{
	/* A call of bpf_ktime_get_ns() becomes one of a helper that no kernel has. */
	static const unsigned char call[8] = { 0x85, [4] = 5 };
	size_t size;
	char *image = test__read_file(test__built("weft"), &size);
	const struct command *weft;
	char *path;

	live__require_root();
	for (char *at = image; (at = memmem(at, size - (size_t)(at - image), call, sizeof(call)));)
		at[6] = 1;
	test__write_file("weft", image, size);
	ASSERT_EQ(0, chmod("weft", 0755) || setenv("TMPDIR", test__dir(), true));
	write_earlier_capture();

	weft = RUN("./weft", "record", "--", "echo", "ran");
	expect_one_message(weft, OWN_FAILURE, test__path("weft-verifier-"));
	expect_earlier_capture_in_place();
	path = test__format("%s", strrchr(weft->err, ' ') + 1);
	EXPECT_CONTAINS("invalid func unknown#65541", test__read_file(strtok(path, "\n"), NULL));
}

TEST_HOST(a_command_that_cannot_run_is_named)
{
	write_earlier_capture();
	test__write_file("plain-file", "", 0);

	expect_one_message(TRY_RECORD("--", "no-such-command"), NOT_FOUND, "no-such-command");
	expect_one_message(TRY_RECORD("--", "./plain-file"), CANNOT_EXECUTE, "plain-file");
	expect_earlier_capture_in_place();
}

TEST_HOST(an_unwritable_output_is_refused_before_the_command_runs)
{
	enter_small_disk();
	write_earlier_capture();
	ASSERT_EQ(0, mkfifo("fifo", 0600));
	expect_one_message(TRY_RECORD("-o", "fifo", "--", "echo", "ran"), OWN_FAILURE, "regular");
	expect_one_message(TRY_RECORD("-o", "no/dir", "--", "echo", "ran"), OWN_FAILURE, "no/dir");

	ASSERT_EQ(0, mount("none", test__dir(), "tmpfs", MS_REMOUNT | MS_RDONLY, NULL));
	expect_one_message(TRY_RECORD("--", "echo", "ran"), OWN_FAILURE, "Read-only");
	expect_earlier_capture_in_place();
}

TEST_HOST(a_full_disk_is_refused_before_the_command_runs)
{
	const char block[4096] = { 0 };
	int fd;

	enter_small_disk();
	write_earlier_capture();
	fd = open("filler", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	while (write(fd, block, sizeof(block)) > 0)
		;

	expect_one_message(TRY_RECORD("--", "echo", "ran"), OWN_FAILURE, "No space");
	expect_earlier_capture_in_place();
}

TEST_HOST(a_disk_that_fills_up_spares_the_command_and_the_earlier_capture)
{
	const char *script = "$0 200000 >/dev/null; sleep 0.5; echo finished";
	const struct command *weft;
	const char *message;

	enter_small_disk();
	write_earlier_capture();
	weft = TRY_RECORD("--", "sh", "-c", script, live__workload("syscalls"));

	EXPECT_EQ(OWN_FAILURE, weft->status);
	EXPECT_STREQ("finished\n", weft->out);
	message = strstr(weft->err, "No space");
	ASSERT_TRUE(message);
	EXPECT_FALSE(strstr(message + 1, "No space"));
	EXPECT_STREQ(EARLIER, test__read_file(CAPTURE ".old", NULL));
	EXPECT_CONTAINS("has ended early", weft->err);
	EXPECT_TRUE(row__bool(live__info(), "truncated"));
	EXPECT_EQ(0, WEFT("report")->status);
}

TEST_HOST(a_file_that_is_not_a_capture_is_named_and_left_alone)
{
	const char *const *commands = ARGV("info", "dump", "ps", "report", "seal");

	write_earlier_capture();
	test__write_file("empty", "", 0);
	for (; *commands; commands++) {
		expect_one_message(WEFT(*commands, CAPTURE), 1, "not a weft capture");
		expect_one_message(WEFT(*commands, "empty"), 1, "empty");
		expect_one_message(WEFT(*commands, "absent"), 1, "absent");
	}
	expect_earlier_capture_in_place();
}

TEST_HOST(wrong_usage_names_the_wrong_word)
{
	write_earlier_capture();
	expect_one_message(WEFT("record", "-e", "colour", "--", "echo", "ran"), WRONG_USAGE,
			   "colour");
	expect_one_message(WEFT("record", "-d", "soon", "--", "echo", "ran"), WRONG_USAGE, "soon");
	expect_one_message(WEFT("record", "--buffer", "big", "--", "echo", "ran"), WRONG_USAGE,
			   "big");
	expect_earlier_capture_in_place();
}

TEST_HOST(a_directory_in_place_of_the_old_file_is_refused_before_the_command_runs)
{
	write_earlier_capture();
	ASSERT_EQ(0, mkdir(CAPTURE ".old", 0700));
	expect_one_message(TRY_RECORD("--", "echo", "ran"), OWN_FAILURE, CAPTURE ".old");
	EXPECT_STREQ(EARLIER, test__read_file(CAPTURE, NULL));
}

TEST_HOST(a_target_that_does_not_exist_is_named)
{
	/* Above the highest pid_max. */
	const char *nobody = "4194305";
	const struct service service = service__start(NULL);
	const char *thread = attach__id(row__int(service.account, "worker"));

	write_earlier_capture();
	expect_one_message(TRY_RECORD("-p", nobody), 1, "no process 4194305");
	expect_one_message(TRY_RECORD("-t", test__format("%s,%s", thread, nobody)), 1,
			   "no thread 4194305");
	expect_one_message(TRY_RECORD("-p", thread), 1, test__format("-t %s", thread));
	expect_one_message(TRY_RECORD("-p", nobody, "--", "echo", "ran"), OWN_FAILURE, nobody);
	expect_one_message(TRY_RECORD("--cgroup", "no-such.slice"), 1, "no-such.slice");
	expect_one_message(TRY_RECORD("--cgroup", test__dir()), 1, test__dir());
	expect_one_message(TRY_RECORD("-p", "nginx"), WRONG_USAGE, "nginx");
	expect_earlier_capture_in_place();
}

TEST_HOST(a_time_outside_the_capture_is_refused)
{
	RECORD("--", "true");
	expect_one_message(WEFT("report", "--from", "1000s"), 1, "outside the capture");
	expect_one_message(WEFT("dump", "--to", "@1"), 1, "outside the capture");
	expect_one_message(WEFT("state", "--at", "1000s"), 1, "outside the capture");
	expect_one_message(WEFT("state", "--at", "@1"), 1, "outside the capture");
}

TEST_HOST(a_shifted_clock_is_refused)
{
	live__require_root();
	write_earlier_capture();
	expect_one_message(RUN("unshare", "--fork", "--time", "--monotonic", "1000",
			       test__built("weft"), "record", "--", "echo", "ran"),
			   OWN_FAILURE, "time namespace");
	expect_earlier_capture_in_place();
}
