/* The whole terminal, through curses: lines to paint and keys to read. */
#ifndef WEFT_UI_TOP_TERMINAL_H
#define WEFT_UI_TOP_TERMINAL_H

#include "base/strbuf.h"

/* Any other key is its byte. */
enum key {
	PRESSED_NONE = -1,
	PRESSED_ENTER = '\n',
	PRESSED_REDRAW = '\f',
	PRESSED_ESCAPE = 0x1b,
	PRESSED_ERASE = 0x7f,
	PRESSED_UP = 0x100,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_OTHER,
};

enum line_style {
	LINE_PLAIN,
	LINE_BOLD,
	LINE_REVERSE,
};

struct terminal;

/* Until it is closed, what the process writes to stderr is held back. */
int terminal__open(struct terminal **terminal);

/* Leaves the terminal as it was found, and writes out what was held back. */
void terminal__close(struct terminal *terminal);

/* Appends the last line that went to stderr, if there is one. */
void terminal__last_message(const struct terminal *terminal, struct strbuf *out);

/* Takes on the window's size, and has the next frame painted afresh. */
void terminal__refit(struct terminal *terminal);
size_t terminal__rows(const struct terminal *terminal);

/* Does not wait. */
int terminal__key(struct terminal *terminal);

/* A frame is blanked, painted from the top down, and shown. */
void terminal__blank(struct terminal *terminal);

/* The text is any bytes, and is cut to the row. A row beyond the last is dropped. */
void terminal__paint(struct terminal *terminal, size_t row, enum line_style style,
		     const char *text);

int terminal__show(struct terminal *terminal);

#endif
