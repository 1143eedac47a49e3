/* weft top in a real terminal: a tmux server of the test's own. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "live/live.h"

#define SOCKET	   "tmux.socket"
#define TMUX(...)  RUN_OK("tmux", "-u", "-N", "-S", SOCKET, __VA_ARGS__)
#define PRESS(...) TMUX("send-keys", __VA_ARGS__)

#define PATIENCE_SECONDS 60
#define POLL_US		 30000

/* Both are shell text. The arguments name a target. */
static void start_top_of(const char *weft, const char *arguments)
{
	const char *script = test__format(
		"trap : INT; echo before weft; stty -g >modes.before\n"
		"sh -c 'echo $$ >pid; exec \"$@\"' sh %s top -i 200ms %s\n"
		"status=$?; stty -g >modes.after; echo \"status $status.\"; exec cat\n",
		weft, arguments);

	live__require_root();
	test__write_file("script", script, strlen(script));
	/* In the foreground, the server ends with the test, and hangs up on what it runs. */
	command__start(
		ARGV("env", "LC_ALL=C.UTF-8", "tmux", "-D", "-f", "/dev/null", "-S", SOCKET));
	while (RUN("tmux", "-N", "-S", SOCKET, "show-options", "-s", "exit-empty")->status)
		usleep(POLL_US);
	TMUX("new-session", "-d", "-x", "80", "-y", "60", "-c", test__dir(), "sh", "script");
}

static void start_top(const char *arguments)
{
	start_top_of(test__format("'%s'", test__built("weft")), arguments);
}

/* Until the screen has the one text and, unless that is NULL, lacks the other. */
static const char *await_screen(const char *wanted, const char *unwanted)
{
	for (const time_t deadline = time(NULL) + PATIENCE_SECONDS;; usleep(POLL_US)) {
		const char *screen = TMUX("capture-pane", "-p")->out;

		if (strstr(screen, wanted) && !(unwanted && strstr(screen, unwanted)))
			return screen;
		if (time(NULL) > deadline)
			FAIL("no \"%s\" without \"%s\" in:\n%s", wanted, unwanted ?: "", screen);
	}
}

static void expect_restored(int status)
{
	const char *screen = await_screen(test__format("status %d.", status), NULL);

	EXPECT_CONTAINS("before weft", screen);
	EXPECT_EQ(NULL, strstr(screen, "RUNNABLE"));
	EXPECT_STREQ(test__read_file("modes.before", NULL), test__read_file("modes.after", NULL));
	EXPECT_STREQ("0 1 0\n", TMUX("display-message", "-p",
				     "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}")
					->out);
}

TEST_HOST(top_sorts_filters_opens_and_saves)
{
	start_top(test__format("-- '%s' aardvark", live__workload("crew")));
	await_screen(" listener\n", NULL);

	PRESS("<");
	await_screen("sorted by comm", NULL);
	await_screen(" aardvark\n", NULL);
	PRESS("Enter");
	await_screen("aardvark (tid", NULL);
	await_screen("sleep in pause", NULL);
	PRESS("Enter", "Down", "Down", "Enter");
	await_screen("hog-a (tid", "aardvark (tid");
	await_screen(" hog-b (tid", NULL);

	PRESS("Enter", "/", "l", "i", "s", "x");
	await_screen("No thread matches", NULL);
	PRESS("BSpace", "Enter");
	await_screen(" listener\n", "hog-a");
	PRESS("Enter");
	await_screen("sleep in read(pipe)", NULL);
	await_screen(" caller (tid", NULL);

	PRESS("s");
	await_screen("to weft.data (", NULL);
	PRESS("s");
	EXPECT_EQ(NULL, strstr(await_screen("to weft.data.2 (", NULL), "noise"));
	PRESS("q");
	expect_restored(0);
	EXPECT_GT(row__int(rows__find_str(REPORT("thread"), "comm", "listener"), "voluntary"), 0);
}

TEST_HOST(top_shows_odd_names_as_text_at_any_size)
{
	static const char *const names[] = {
		" \\x1b[2Jgone\n", " two\\x0alines\n", " \\xff%s%n\n",
		" 日本語\n",	   " cut\\xe6\\x97\n",
	};

	start_top(
		test__format("-- '%s' '\033[2Jgone' 'two\nlines' '\xff%%s%%n' 日本語 'cut\xe6\x97'",
			     live__workload("crew")));
	TMUX("resize-window", "-x", "100", "-y", "200");
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		await_screen(names[i], NULL);

	TMUX("resize-window", "-x", "30", "-y", "8");
	await_screen("\nq quit  Up/Down select  Ent...\n", "SOFTIRQ");
	TMUX("resize-window", "-x", "2", "-y", "1");
	PRESS("End", "Enter", "End", "Enter", "Home");
	TMUX("resize-window", "-x", "100", "-y", "40");
	await_screen("s save capture\n", NULL);
	await_screen("SOFTIRQ", NULL);
	PRESS("C-c");
	await_screen("status 0.", NULL);
}

TEST_HOST(top_restores_the_terminal_after_sigterm)
{
	start_top("-- sleep 1000");
	await_screen(" sleep\n", NULL);
	ASSERT_EQ(0, kill((pid_t)strtol(test__read_file("pid", NULL), NULL, 10), SIGTERM));
	expect_restored(0);
}

TEST_HOST(top_outlives_its_target_and_a_failed_save)
{
	start_top("-o later/top.data -- sh -c 'exit 3'");
	await_screen("the target has ended", NULL);
	PRESS("s");
	await_screen("later/top.data", "saved");
	RUN_OK("mkdir", "later");
	PRESS("s");
	await_screen("saved the last", NULL);
	PRESS("q");
	expect_restored(3);
	EXPECT_EQ(1, rows__count(WEFT_ROWS("report", "--by", "thread", "later/top.data")));
}

TEST_HOST(top_says_why_its_command_did_not_run)
{
	start_top("-- no-such-program");
	expect_restored(127);
	await_screen("cannot run no-such-program", NULL);
}

TEST_HOST(top_saves_on_sigusr1_and_restores_the_terminal_when_its_time_is_up)
{
	pid_t top;

	start_top("-- sleep 1000");
	await_screen(" sleep\n", NULL);
	top = (pid_t)strtol(test__read_file("pid", NULL), NULL, 10);
	ASSERT_EQ(0, kill(top, SIGUSR1));
	await_screen("saved the last", NULL);
	ASSERT_EQ(0, kill(top, SIGALRM));
	expect_restored(0);
	EXPECT_STREQ("sleep", row__str(rows__only(REPORT("thread")), "comm"));
}

TEST_HOST(the_static_file_draws_on_a_terminal_that_the_machine_does_not_describe)
{
	start_top_of(test__format("env TERM=nonesuch '%s'", test__built("static/weft")),
		     "-- sleep 600");
	await_screen("sleep", NULL);
	PRESS("q");
	await_screen("status 0.", NULL);
}
