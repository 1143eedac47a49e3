/* Recording on a terminal: the status line, and Ctrl-C. */
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/live.h"

struct terminal {
	int fd;
	pid_t weft;
	size_t length;
	char screen[65536];
};

static void terminal__start(struct terminal *terminal, const char *const argv[])
{
	struct winsize size = { .ws_row = 24, .ws_col = 100 };

	live__require_root();
	terminal->weft = forkpty(&terminal->fd, NULL, NULL, &size);
	ASSERT_GE(terminal->weft, 0);
	if (!terminal->weft) {
		execv(test__built("weft"), (char *const *)argv);
		test__abort();
	}
}

/* Returns false once the last program on the terminal has closed it. */
static bool terminal__read(struct terminal *terminal)
{
	ssize_t length = read(terminal->fd, terminal->screen + terminal->length,
			      sizeof(terminal->screen) - terminal->length - 1);

	if (length <= 0)
		return false;
	terminal->length += length;
	return true;
}

static void terminal__await(struct terminal *terminal, const char *text)
{
	while (!strstr(terminal->screen, text)) {
		if (!terminal__read(terminal))
			FAIL("weft ended without showing \"%s\":\n%s", text, terminal->screen);
	}
}

/* Types Ctrl-C and returns weft's exit code. */
static int terminal__interrupt(struct terminal *terminal)
{
	int status;

	ASSERT_EQ(1, write(terminal->fd, "\003", 1));
	while (terminal__read(terminal))
		;
	ASSERT_EQ(terminal->weft, waitpid(terminal->weft, &status, 0));
	ASSERT_TRUE(WIFEXITED(status));
	return WEXITSTATUS(status);
}

TEST_HOST(ctrl_c_ends_the_command_and_the_capture_cleanly)
{
	struct terminal terminal = { 0 };

	terminal__start(&terminal,
			ARGV("weft", "record", "--", "sh", "-c", "echo ready; exec sleep 1000"));
	terminal__await(&terminal, "ready");
	terminal__await(&terminal, "events");
	terminal__await(&terminal, "lost");
	EXPECT_EQ(128 + SIGINT, terminal__interrupt(&terminal));
	EXPECT_EQ(SIGINT, row__int(rows__only(WEFT_ROWS("ps")), "signal"));
	live__expect_whole_capture();
}

TEST_VM(ctrl_c_ends_a_machine_wide_capture_with_success)
{
	struct terminal terminal = { 0 };

	terminal__start(&terminal, ARGV("weft", "record", "-a"));
	terminal__await(&terminal, "events");
	EXPECT_EQ(0, terminal__interrupt(&terminal));
	live__expect_whole_capture();
}
