/*
 * The samples and tracepoints in perf script's text. Each is a line, and then perhaps its frames:
 *
 *	NAME [PID/]TID [[CPU]] TIME: [PERIOD] EVENT: FIELDS or PLACE
 *		PLACE
 */
#ifndef WEFT_IMPORT_PERF_SCRIPT_EVENTS_H
#define WEFT_IMPORT_PERF_SCRIPT_EVENTS_H

#include "base/strbuf.h"
#include "capture/builder/stacks.h"
#include "import/perf_script/line.h"
#include "import/perf_session.h"

/* All zeros, but for the session's job, before the first line. */
struct script_events {
	struct perf_session session;
	uint64_t latest_ns;

	/* The event whose frames may still come. */
	bool is_open;
	struct input_line input; /* its text is in the next */
	struct strbuf text;
	struct frame_list frames;
	bool has_user_frame, is_cut;
	struct trace_stack stack;

	struct strbuf name; /* of a frame */
};

/* Whether the line is one that begins an event. */
bool script_events__is_event(const struct perf_line *line);

/* Takes any line that is no branch. One that it cannot read is an error. */
int script_events__add(struct script_events *events, const struct input_line *input,
		       const struct perf_line *line);
int script_events__finish(struct script_events *events);
void script_events__clear(struct script_events *events);

#endif
