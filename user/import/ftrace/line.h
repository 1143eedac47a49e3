/* What is the same in every line of ftrace's text: who, where, when, and which event. */
#ifndef WEFT_IMPORT_FTRACE_LINE_H
#define WEFT_IMPORT_FTRACE_LINE_H

#include "capture/builder/kernel.h"

enum ftrace_line_kind {
	FTRACE_LINE_NOTHING, /* blank, a comment, or what a tool prints around a trace */
	FTRACE_LINE_EVENT,
	FTRACE_LINE_LOSS, /* of the stamp's CPU, up to its next event */
	FTRACE_LINE_BAD,  /* begins like an event */
	FTRACE_LINE_FOREIGN,
};

struct ftrace_line {
	enum ftrace_line_kind kind;
	const char *problem; /* why it is bad or foreign */
	struct trace_stamp at;
	struct slice event; /* is empty for a line of the function tracer, or the like */
	struct slice fields;
	uint64_t lost; /* 0 if it is not known */
};

/* Takes any bytes, and keeps no state. The result points into the text. */
void ftrace_line__parse(struct ftrace_line *line, struct slice text);

#endif
