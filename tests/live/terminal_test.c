/* Recording on a terminal: the status line, and Ctrl-C. */
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/attach.h"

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

/* Takes out what only sets, saves or restores the window's title. */
static void drop_titles(char *screen)
{
	for (char *at = screen; (at = strchr(at, '\033'));) {
		const bool sets = !strncmp(at, "\033]2;", 4);
		const char *last = sets ? strchr(at, '\\') : strchr(at, 't');

		ASSERT_TRUE(last);
		ASSERT_TRUE(sets || !strncmp(at, "\033[22;2t", 7) || !strncmp(at, "\033[23;2t", 7));
		memmove(at, last + 1, strlen(last + 1) + 1);
	}
}

TEST_HOST(with_a_command_the_status_is_in_the_title_and_off_the_screen)
{
	const char *const screen = "prompt> ^Cweft: recorded";
	struct terminal terminal = { 0 };

	terminal__start(&terminal, ARGV("weft", "record", "--", "sh", "-c",
					"printf 'prompt> '; exec sleep 1000"));
	terminal__await(&terminal, "prompt> ");
	terminal__await(&terminal, "\033[22;2t\033]2;weft: recording for");
	terminal__interrupt(&terminal);
	EXPECT_CONTAINS("\033[23;2t", terminal.screen);
	drop_titles(terminal.screen);
	terminal.screen[strlen(screen)] = '\0';
	EXPECT_STREQ(screen, terminal.screen);
}

TEST_HOST(without_a_command_the_status_is_a_line_that_is_erased_at_the_end)
{
	const pid_t sleeper = command__start(ARGV("sleep", "1000"))->pid;
	struct terminal terminal = { 0 };

	terminal__start(&terminal, ARGV("weft", "record", "-p", attach__id(sleeper)));
	terminal__await(&terminal, "\r\033[Kweft: recording for");
	EXPECT_EQ(0, terminal__interrupt(&terminal));
	EXPECT_CONTAINS("\r\033[Kweft: recorded", terminal.screen);
	EXPECT_FALSE(strstr(terminal.screen, "\033]"));
}

TEST_HOST(a_capture_is_neither_written_to_a_terminal_nor_read_from_one)
{
	struct terminal writer = { 0 }, reader = { 0 };

	terminal__start(&writer, ARGV("weft", "record", "-o", "-", "--", "true"));
	terminal__await(&writer, "a capture is not for a terminal");
	terminal__start(&reader, ARGV("weft", "report", "-"));
	terminal__await(&reader, "the standard input is a terminal");
}
