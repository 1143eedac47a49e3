/* Sends what a command prints on a terminal through a pager. */
#ifndef WEFT_UI_PAGER_H
#define WEFT_UI_PAGER_H

#include <stdbool.h>

/* Does nothing unless the standard output is a terminal. Without a pager, output goes there. */
void pager__start(void);

/* Waits until the user has left it. Returns whether there was one. */
bool pager__finish(void);

/* The width of the terminal, behind a pager too. 0 for a file or a pipe, which get whole lines. */
unsigned int terminal_columns(void);

#endif
