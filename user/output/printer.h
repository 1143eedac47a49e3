/* Sinks that print tables: as text for people, as JSON Lines, or as CSV. */
#ifndef WEFT_OUTPUT_PRINTER_H
#define WEFT_OUTPUT_PRINTER_H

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

struct printer_opts {
	enum print_format format;
	FILE *file;	    /* stays the caller's */
	uint64_t origin_ns; /* text gives a point in time as the seconds since this one */
};

/* The caller ends it with sink__delete(). */
int printer__new(const struct printer_opts *opts, struct sink **sink);

/* Writes out the rows so far of a table that goes on, unless it is a grid of text. */
int printer__flush(struct sink *sink);

/* Writes the text out and empties it. A closed pipe is -EPIPE, and is not reported. */
int print_text(FILE *file, struct strbuf *text);

#endif
