/* Sinks that print tables: as text for people, as JSON Lines, or as CSV. */
#ifndef WEFT_TEXT_TABLES_PRINTER_H
#define WEFT_TEXT_TABLES_PRINTER_H

#include <stdio.h>

#include "base/strbuf.h"
#include "base/table.h"

/* What text is laid out for. */
#define SCREEN_COLUMNS 100

enum print_format {
	PRINT_TEXT,
	PRINT_JSON,
	PRINT_CSV,
};

/* How points in time are given. */
struct print_clock {
	uint64_t origin_ns; /* text has the seconds since this one */
	/* Unless it is 0, this gives Unix time instead, which text has as a time of day. */
	uint64_t wall_offset_ns;
};

struct printer_opts {
	enum print_format format;
	FILE *file; /* stays the caller's */
	struct print_clock clock;
};

/* The caller ends it with sink__delete(). */
int printer__new(const struct printer_opts *opts, struct sink **sink);

/* Writes out the rows so far of a table that goes on, unless it is a grid of text. */
int printer__flush(struct sink *sink);

/* Writes the text out and empties it. A closed pipe is -EPIPE, and is not reported. */
int print_text(FILE *file, struct strbuf *text);

#endif
