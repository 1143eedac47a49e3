/* What the printer shares with the formats that it prints. Private to this folder. */
#ifndef WEFT_TEXT_TABLES_FORMAT_H
#define WEFT_TEXT_TABLES_FORMAT_H

#include "text/tables/printer.h"

struct printer {
	struct sink sink;
	struct printer_opts opts;
	const struct format *format;
	const struct table *table;
	uint64_t rows;	    /* of this table, before the current one */
	unsigned int grids; /* printed so far */
	struct strbuf out;  /* not yet written */
	struct strbuf held; /* the format's own; empty when a table begins */
};

/* Each appends to the printer's out. Only row is required. */
struct format {
	void (*begin)(struct printer *printer);
	void (*row)(struct printer *printer, const struct cell *cells);
	int (*end)(struct printer *printer);
};

extern const struct format text_format, json_format, csv_format;

/* Writes out if it has grown large. */
int printer__drain(struct printer *printer);

/* For the formats that have no nesting of their own. */
void cell__add_json(struct strbuf *out, const struct print_clock *clock,
		    const struct column *column, const struct cell *cell);

#endif
