/* Reads the text that `perf script` prints for an Intel PT or BTS trace. */
#ifndef WEFT_IMPORT_PERF_SCRIPT_PERF_SCRIPT_H
#define WEFT_IMPORT_PERF_SCRIPT_PERF_SCRIPT_H

#include "capture/builder/builder.h"
#include "import/lines.h"

#define PERF_SCRIPT_COMMAND "perf script --ns --itrace=be -F +pid,+tid,+flags,+addr,+symoff"

struct perf_script_totals {
	uint64_t decoder_errors;
	uint64_t other_lines; /* of other events */
	uint64_t bad_lines;
};

/* Warns of lines that it cannot read. Input without any branch is an error. */
int perf_script__read(struct lines *lines, struct trace *trace, struct perf_script_totals *totals);

#endif
