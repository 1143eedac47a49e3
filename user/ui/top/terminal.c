#include "ui/top/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/util.h"

#define ESCAPE_DELAY_MS 50
#define MESSAGE_SIZE	1024

struct terminal {
	SCREEN *screen;
	WINDOW *window;
	int real_stderr;
	int messages; /* stands in for it */
	struct strbuf line;
};

int terminal__open(struct terminal **terminal)
{
	struct terminal *made = calloc(1, sizeof(*made));
	int err = 0;

	if (!made)
		return -ENOMEM;
	made->real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	made->messages = memfd_create("messages", MFD_CLOEXEC);
	if (made->real_stderr < 0 || made->messages < 0)
		err = log_error(-errno, "cannot set up the screen: %m");
	made->screen = err ? NULL : newterm(NULL, stdout, stdin);
	if (!err && (!made->screen || !tigetstr("cup")))
		err = log_error(-ENOTTY,
				"cannot draw on a terminal of type '%s'. Set TERM, or use --batch",
				getenv("TERM") ?: "");
	if (err) {
		terminal__close(made);
		return err;
	}

	dup2(made->messages, STDERR_FILENO);
	made->window = stdscr;
	cbreak();
	noecho();
	curs_set(0);
	set_escdelay(ESCAPE_DELAY_MS);
	keypad(made->window, true);
	nodelay(made->window, true);
	*terminal = made;
	return 0;
}

static void release_messages(const struct terminal *terminal)
{
	char text[MESSAGE_SIZE];
	ssize_t size;

	dup2(terminal->real_stderr, STDERR_FILENO);
	lseek(terminal->messages, 0, SEEK_SET);
	while ((size = read(terminal->messages, text, sizeof(text))) > 0)
		fwrite(text, 1, (size_t)size, stderr);
}

void terminal__close(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
		release_messages(terminal);
	}
	if (terminal->messages >= 0)
		close(terminal->messages);
	if (terminal->real_stderr >= 0)
		close(terminal->real_stderr);
	strbuf__free(&terminal->line);
	free(terminal);
}

void terminal__last_message(const struct terminal *terminal, struct strbuf *out)
{
	char text[MESSAGE_SIZE];
	const off_t from = MAX(lseek(terminal->messages, 0, SEEK_CUR) - MESSAGE_SIZE, 0);
	const ssize_t size = pread(terminal->messages, text, sizeof(text), from);
	const char *before;

	if (size <= 0)
		return;
	text[size - 1] = '\0';
	before = strrchr(text, '\n');
	strbuf__puts(out, before ? before + 1 : text);
}

void terminal__refit(struct terminal *terminal)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(terminal->window, true);
}

size_t terminal__rows(const struct terminal *terminal)
{
	return (size_t)getmaxy(terminal->window);
}

int terminal__key(struct terminal *terminal)
{
	static const struct {
		int code;
		enum key key;
	} keys[] = {
		{ ERR, PRESSED_NONE },
		{ KEY_ENTER, PRESSED_ENTER },
		{ KEY_BACKSPACE, PRESSED_ERASE },
		{ '\b', PRESSED_ERASE },
		{ KEY_UP, PRESSED_UP },
		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },
		{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP },
		{ KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },
		{ KEY_END, PRESSED_END },
	};
	const int code = wgetch(terminal->window);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i].code == code)
			return keys[i].key;
	}
	return code > UINT8_MAX ? PRESSED_OTHER : code;
}

void terminal__paint(struct terminal *terminal, size_t row, enum line_style style, const char *text)
{
	static const attr_t attributes[] = {
		[LINE_PLAIN] = A_NORMAL,
		[LINE_BOLD] = A_BOLD,
		[LINE_REVERSE] = A_REVERSE,
	};

	if (row >= terminal__rows(terminal))
		return;
	terminal->line.size = 0;
	escape__terminal_within(&terminal->line, text, (size_t)getmaxx(terminal->window));
	/*
	 * In a locale without UTF-8 curses spells bytes out, and the row above may have run over.
	 */
	wmove(terminal->window, (int)row, 0);
	wclrtoeol(terminal->window);
	waddstr(terminal->window, strbuf__text(&terminal->line));
	mvwchgat(terminal->window, (int)row, 0, -1, attributes[style], 0, NULL);
}

void terminal__blank(struct terminal *terminal)
{
	werase(terminal->window);
}

int terminal__show(struct terminal *terminal)
{
	wrefresh(terminal->window);
	return terminal->line.err;
}
