/* A machine may have no description of its terminal. Nearly all of them understand xterm's. */
#include <curses.h>
#include <stdlib.h>
#include <string.h>

/* The linker sends the calls of newterm() to the first. */
SCREEN *newterm_or_xterm(const char *type, FILE *out, FILE *in) __asm__("__wrap_newterm");
SCREEN *real_newterm(const char *type, FILE *out, FILE *in) __asm__("__real_newterm");

SCREEN *newterm_or_xterm(const char *type, FILE *out, FILE *in)
{
	const char *name = type ?: getenv("TERM");
	SCREEN *screen = real_newterm(type, out, in);

	/* ncurses takes a whole description in the place of a directory. */
	if (screen || !name || !strcmp(name, "dumb") || setenv("TERMINFO", XTERM_TERMINFO, true))
		return screen;
	return real_newterm("xterm", out, in);
}
