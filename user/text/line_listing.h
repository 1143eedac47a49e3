/* The hot lines of a function beside its source, for people to read. */
#ifndef WEFT_TEXT_LINE_LISTING_H
#define WEFT_TEXT_LINE_LISTING_H

#include <stdio.h>

#include "analysis/profiles/line_sources.h"

struct listing_opts {
	double min_percent; /* of the function's time, for a line to be shown for its own sake */
	uint32_t context;   /* lines before and after such a one */
};

int print_line_listing(FILE *file, const struct lines_answer *answer,
		       const struct listing_opts *opts);

#endif
