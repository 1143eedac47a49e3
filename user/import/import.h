/* What the readers of other tools' traces have in common. */
#ifndef WEFT_IMPORT_IMPORT_H
#define WEFT_IMPORT_IMPORT_H

#include "capture/builder/builder.h"
#include "import/lines.h"

struct import_totals {
	uint64_t other_events; /* that are of no interest */
	uint64_t decoder_errors;
	uint64_t other_lines; /* of other events, among branches */
	uint64_t bad_lines;
};

struct import_job {
	const char *path;
	struct lines *lines; /* for a format that is text */
	struct trace *trace;
	struct import_totals totals;
};

/* Gives all of the input to the builder, or reports why it cannot. */
typedef int import_reader_t(struct import_job *job);

#endif
