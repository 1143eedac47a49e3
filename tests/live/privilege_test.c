/* What weft does with root's powers, and without them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/attach.h"
#include "live/held.h"

#define PRECIOUS "not a capture"

/* Root, whose capabilities are those two. */
#define RECORD_WITH_TWO(...)                                                   \
	RUN("setpriv", "--inh-caps=-all", "--bounding-set=-all,+bpf,+perfmon", \
	    test__built("weft"), "record", __VA_ARGS__)

static void write_text(const char *path, const char *text)
{
	test__write_file(path, text, strlen(text));
}

static void invent_users(void)
{
	live__unshare_mounts();
	write_text("passwd",
		   "ann:x:4001:5001::/home/ann:/bin/sh\nbob:x:4002:5002::/srv/bob:/bin/sh\n");
	write_text("group", "crew:x:6000:ann\n");
	ASSERT_EQ(0, mount("passwd", "/etc/passwd", "none", MS_BIND, NULL));
	ASSERT_EQ(0, mount("group", "/etc/group", "none", MS_BIND, NULL));
}

TEST_HOST(user_runs_the_command_as_the_sudo_user_or_a_named_one)
{
	const char *script =
		"echo $HOME $USER $LOGNAME $(grep -E '^(Uid|Gid|Groups|CapPrm)' /proc/$$/status)";

	invent_users();
	ASSERT_EQ(0, unsetenv("SUDO_UID"));
	EXPECT_CONTAINS("not started by sudo", TRY_RECORD("--user", "--", "true")->err);
	EXPECT_CONTAINS("no user 'eve'", TRY_RECORD("--user=eve", "--", "true")->err);
	EXPECT_EQ(2, TRY_RECORD("--user=", "--", "true")->status);

	ASSERT_EQ(0, setenv("SUDO_UID", "4001", true));
	EXPECT_STREQ("/home/ann ann ann Uid: 4001 4001 4001 4001 Gid: 5001 5001 5001 5001 "
		     "Groups: 5001 6000 CapPrm: 0000000000000000\n",
		     RECORD("--user", "--", "sh", "-c", script)->out);
	EXPECT_GT(live__syscall_count("write"), 0);
	EXPECT_STREQ("/srv/bob bob bob Uid: 4002 4002 4002 4002 Gid: 5002 5002 5002 5002 "
		     "Groups: 5002 CapPrm: 0000000000000000\n",
		     RECORD("--user=bob", "--", "sh", "-c", script)->out);
}

TEST_HOST(two_capabilities_record_and_each_feature_that_needs_more_names_it)
{
	const struct command *weft;

	live__require_root();
	weft = command__require_success(RECORD_WITH_TWO("-g", "--", "sleep", "0.1"));
	EXPECT_CONTAINS("CAP_CHECKPOINT_RESTORE", weft->err);
	EXPECT_GT(live__syscall_count("clock_nanosleep"), 0);
	EXPECT_CONTAINS("nanosleep", WEFT_OK("stacks", "--off-cpu")->out);
	/* Whether these two need more is up to the kernel and its settings. */
	if (!strstr(WEFT_OK("stacks", "--off-cpu", "--json")->out, "hrtimer_nanosleep"))
		EXPECT_CONTAINS("CAP_SYSLOG", weft->err);
	ASSERT_EQ(0, mkdir("tmp", 0700));
	weft = RECORD_WITH_TWO("--no-follow", "--calls", "napper:nap", "--",
			       live__workload("napper"), "jit");
	if (weft->status)
		EXPECT_CONTAINS("CAP_SYS_ADMIN", weft->err);
	else
		EXPECT_CONTAINS("nap", WEFT_OK("calls")->out);

	weft = RECORD_WITH_TWO("--user=nobody", "--", "touch", "ran");
	EXPECT_EQ(125, weft->status);
	EXPECT_CONTAINS("CAP_SETUID", weft->err);
	EXPECT_NE(0, access("ran", F_OK));
}

TEST_HOST(a_planted_link_is_never_written_through)
{
	write_text("precious", PRECIOUS);
	write_text(CAPTURE, "an earlier capture");
	ASSERT_EQ(0, symlink("precious", "link") || symlink("absent", "dangling") ||
			     symlink("precious", CAPTURE ".old"));
	EXPECT_EQ(125, TRY_RECORD("-o", "link", "--", "true")->status);
	EXPECT_EQ(125, TRY_RECORD("-o", "dangling", "--", "true")->status);
	RECORD("--raw", "--", "true");
	EXPECT_EQ(1, WEFT("export", "--format", "sqlite", "-o", "link")->status);
	ASSERT_EQ(0, symlink(CAPTURE, "alias"));
	EXPECT_EQ(1, WEFT("seal", "alias")->status);

	EXPECT_STREQ(PRECIOUS, test__read_file("precious", NULL));
	EXPECT_NE(0, access("absent", F_OK));
	EXPECT_FALSE(row__bool(live__info(), "sealed"));
}

static struct command *swap_directory_at(struct command *weft, long syscall)
{
	held__run_to(weft, syscall);
	ASSERT_EQ(0, rename("out", "moved") || symlink("private", "out"));
	held__release(weft);
	EXPECT_STREQ(PRECIOUS, test__read_file("private/file", NULL));
	EXPECT_STREQ("file\n", RUN_OK("ls", "-A", "private")->out);
	ASSERT_EQ(0, unlink("out") || rename("moved", "out"));
	return weft;
}

TEST_HOST(a_directory_that_is_swapped_for_a_link_does_not_lead_seal_astray)
{
	struct command *weft;

	ASSERT_EQ(0, mkdir("out", 0700) || mkdir("private", 0700));
	write_text("private/file", PRECIOUS);
	RECORD("--raw", "-o", "out/file", "--", "true");

	/* Once the raw file is open, and once the sealed one is written. */
	held__run_to(weft = HOLD("seal", "out/file"), SYS_flock);
	EXPECT_CONTAINS("no longer the file", swap_directory_at(weft, SYS_pread64)->err);
	EXPECT_EQ(0, swap_directory_at(HOLD("seal", "out/file"), SYS_fsync)->status);
	EXPECT_TRUE(row__bool(rows__only(WEFT_ROWS("info", "out/file")), "sealed"));
}

TEST_HOST(a_fifo_in_place_of_a_binary_or_a_jit_map_is_not_waited_for)
{
	const char *napper = live__workload("napper");
	const char *script =
		"mkdir -p root/tmp root/$(dirname $0); mkfifo root/$0 root/$(ls tmp/perf-*.map)";

	ASSERT_EQ(0, mkdir("tmp", 0700) || mkfifo("fifo", 0700));
	EXPECT_CONTAINS("fifo", TRY_RECORD("--calls", "./fifo:*", "--", "true")->err);
	RECORD("-g", "--raw", "--", napper, "jit");
	RUN_OK("sh", "-ec", script, napper);
	WEFT_OK("seal", "--sysroot", "root");
	EXPECT_GT(rows__count(WEFT_ROWS("stacks", "--off-cpu")), 0);
}
