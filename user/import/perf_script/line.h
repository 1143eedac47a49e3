/* One line of the text that `perf script` prints. */
#ifndef WEFT_IMPORT_PERF_SCRIPT_LINE_H
#define WEFT_IMPORT_PERF_SCRIPT_LINE_H

#include "capture/builder/branches.h"

enum perf_line_kind {
	PERF_LINE_NOTHING, /* blank, or a comment */
	PERF_LINE_BRANCH,
	PERF_LINE_ERROR, /* of the decoder */
	PERF_LINE_OTHER_EVENT,
	PERF_LINE_FRAME,    /* of a call chain, if it follows another event */
	PERF_LINE_NO_FLAGS, /* a branch that does not say of what kind */
	PERF_LINE_BAD,
};

struct perf_line {
	enum perf_line_kind kind;
	const char *problem; /* why it is PERF_LINE_BAD or PERF_LINE_NO_FLAGS */
	bool has_thread;     /* branch.thread is known, even if the rest is not */
	struct trace_branch branch;
	struct slice body; /* what follows the thread and the time, or all of a frame */
};

/* Takes any bytes, and keeps no state. The result points into the text. */
void perf_line__parse(struct perf_line *line, struct slice text);

/* ADDRESS SYMBOL+OFFSET (PATH), of which all but the first may be missing. */
bool perf_place__parse(struct trace_place *place, struct slice text);

#endif
