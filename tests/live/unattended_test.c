/* record --every, --keep and --on-save. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "harness/rows.h"

#define EVERY_NS (200 * NSEC_PER_MSEC)

#define RECORD(...) WEFT("record", "-e", "sched", "-o", "w", __VA_ARGS__)

static char *shell(const char *line)
{
	return RUN_OK("sh", "-c", line)->out;
}

static long count_of(const char *pattern)
{
	return strtol(shell(test__format("find . -name '%s' | wc -l", pattern)), NULL, 10);
}

/* The user of --on-save is nobody. */
static void let_others_in(void)
{
	unsetenv("SUDO_UID");
	ASSERT_EQ(0, chmod(test__dir(), 0755));
	shell("mkdir -m 777 out");
}

TEST_HOST(windows_at_intervals_follow_each_other_and_are_named_by_their_times)
{
	char *names;
	int64_t end_ns = 0;

	command__require_success(RECORD("--every", "200ms", "--snapshots", "3", "sleep", "2"));
	EXPECT_EQ(3, count_of("w.2???????T??????.???Z"));
	names = shell("ls");
	for (const char *name; (name = strsep(&names, "\n")) && *name;) {
		const json_t *info = rows__only(WEFT_ROWS("info", name));

		/* A machine that is too busy to save makes one window of several. */
		EXPECT_EQ(0, row__int(info, "duration_ns") % EVERY_NS);
		if (end_ns)
			EXPECT_EQ(end_ns, row__int(info, "start_ns"));
		end_ns = row__int(info, "start_ns") + row__int(info, "duration_ns");
	}
}

TEST_HOST(keep_bounds_the_captures_of_earlier_recordings_too_and_touches_nothing_else)
{
	shell("for name in w.20200101T000000.000Z w.29990101T000000.000Z w.1 w.notes x.20200101T000000.000Z; "
	      "do head -c 100000 /dev/zero >$name; done");
	command__require_success(
		RECORD("--every", "200ms", "--snapshots", "3", "--keep", "3", "sleep", "2"));
	EXPECT_EQ(3, count_of("w.*Z"));
	EXPECT_EQ(0, count_of("w.2020*"));
	command__require_success(RECORD("--keep", "1B", "true"));
	EXPECT_EQ(1, count_of("w.*Z"));
	EXPECT_EQ(0, count_of("w.2999*"));
	EXPECT_EQ(3, count_of("w.1") + count_of("w.notes") + count_of("x.*"));
}

TEST_HOST(with_keep_each_trigger_saves_a_window_that_no_other_overlaps)
{
	struct command *run = command__start(ARGV(
		test__built("weft"), "record", "-o", "w", "--keep", "9", "--trigger",
		"signal:WINCH", "sh", "-c",
		"for i in 1 2; do kill -WINCH $$; until [ -e go$i ]; do sleep 0.02; done; done"));
	const json_t *first, *second;

	command__await_message(run, "saved the last");
	shell("touch go1; until [ $(ls w.* | wc -l) = 2 ]; do sleep 0.02; done; touch go2");
	command__require_success(command__wait(run));
	EXPECT_EQ(2, count_of("w.*Z"));
	first = rows__only(WEFT_ROWS("info", shell("printf %s $(ls w.* | head -n 1)")));
	second = rows__only(WEFT_ROWS("info", shell("printf %s $(ls w.* | tail -n 1)")));
	EXPECT_GE(row__int(second, "start_ns"),
		  row__int(first, "start_ns") + row__int(first, "duration_ns"));
}

TEST_HOST(on_save_gets_each_file_as_one_argument_without_root)
{
	let_others_in();
	command__require_success(WEFT(
		"record", "-e", "sched", "-o", "a $(b)'", "--flight", "1s", "--on-save",
		"f() { id -u; grep CapEff /proc/self/status; ls /proc/self/fd | wc -l; echo $#; head -c 1 \"$1\" >/dev/null && echo \"$1\"; } >out/said; f",
		"true"));
	shell("while ls .*.pending 2>/dev/null; do sleep 0.02; done");
	EXPECT_STREQ(test__format("65534\nCapEff:\t0000000000000000\n4\n1\n%s/a $(b)'\n",
				  test__dir()),
		     test__read_file("out/said", NULL));
	EXPECT_CONTAINS("never runs as root",
			RECORD("--user=root", "--on-save", "true", "true")->err);
}

TEST_HOST(a_directory_that_the_user_of_on_save_cannot_enter_is_told_at_the_start)
{
	let_others_in();
	EXPECT_FALSE(strstr(RECORD("--on-save", "true", "true")->err, "cannot reach"));
	ASSERT_EQ(0, chmod(test__dir(), 0700));
	EXPECT_CONTAINS(test__format("runs as nobody, who cannot reach the captures in %s:",
				     test__dir()),
			command__require_success(RECORD("--on-save", "true", "true"))->err);
}

TEST_HOST(a_command_that_hangs_or_kills_its_group_holds_up_no_capture)
{
	const struct command *run;

	let_others_in();
	run = RECORD(
		"--every", "200ms", "--snapshots", "4", "--on-save",
		"f() { [ -e out/go ] && return; mkdir out/first && kill -KILL 0; until [ -e out/go ]; do sleep 0.02; done; }; exec >/dev/null 2>&1; f",
		"sleep", "2");
	EXPECT_EQ(0, run->status);
	EXPECT_CONTAINS("ended with signal 9", run->err);
	EXPECT_CONTAINS("goes on in the background", run->err);
	EXPECT_EQ(4, count_of("w.*Z"));
	EXPECT_EQ(4, count_of(".w.*.pending"));
	shell("touch out/go; while ls .*.pending 2>/dev/null; do sleep 0.02; done");
}

TEST_HOST(a_file_that_always_fails_holds_up_no_other)
{
	let_others_in();
	shell("for i in 1 2 3 4; do touch w.$i .w.$i.pending; done");
	command__require_success(RECORD("--every", "200ms", "--snapshots", "4", "--on-save",
					"test -s", "sleep", "2"));
	EXPECT_EQ(4, count_of(".w.?.pending"));
	EXPECT_LT(count_of(".w.*Z.pending"), 4);
}

TEST_HOST(intervals_and_bounds_that_make_no_sense_are_refused)
{
	EXPECT_CONTAINS("100ms or more", RECORD("--every", "1ms", "true")->err);
	EXPECT_CONTAINS("neither a number", RECORD("--keep", "0", "true")->err);
	EXPECT_CONTAINS("needs a command", RECORD("--on-save", " ", "true")->err);
}
