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

/* Where the recorded machine's files are. Each may be NULL. */
struct import_files {
	const char *sysroot;
	const char *kallsyms;
	const char *cache; /* perf's, of files by their build ids */
};

struct import_job {
	const char *path;
	struct lines *lines; /* for a format that is text */
	struct import_files files;
	struct trace *trace;
	struct import_totals totals;
};

/* The clocks of two CPUs may differ a little. */
#define BACKWARDS_MAX_NS NSEC_PER_SEC
#define GOES_BACKWARDS \
	"its time goes back by more than a second. Import each trace by itself, in the order of its times"

/* Reports a line that cannot be read. A last one without a newline is only left out: that returns 0. */
int import_job__refuse_line(const struct import_job *job, const struct input_line *line,
			    const char *problem);

/* Gives all of the input to the builder, or reports why it cannot. */
typedef int import_reader_t(struct import_job *job);

#endif
