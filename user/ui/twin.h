/*
 * Prints a long stream of rows on two CPUs. The process forks, both go through all that the rows are
 * made from, and they take turns to make them. Only text passes between the two: to hand cells to
 * another CPU can cost more than to format them.
 */
#ifndef WEFT_UI_TWIN_H
#define WEFT_UI_TWIN_H

#include <stdio.h>
#include <sys/types.h>

#include "base/strbuf.h"
#include "base/table.h"

/* The caller sets the printer, which writes to the standard output, and leaves the rest zero. */
struct twin {
	struct sink *printer;
	uint64_t rows;
	bool is_child;
	pid_t child;	    /* in the parent, once there is one */
	FILE *from_child;   /* the text of each of its turns, and then a NUL */
	struct strbuf text; /* of one of those */
};

/*
 * Comes before each row. Returns 1 if this process is to make it, 0 if not, or an error. It may fork,
 * so the process has one thread, and the work has no effect but its rows.
 */
int twin__next_row(struct twin *twin);

/* Takes the outcome of the work, and returns that of both. In the child it does not return. */
int twin__finish(struct twin *twin, int err);

#endif
