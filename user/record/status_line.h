/* Shows how a recording is going, if stderr is a terminal with weft in its foreground. */
#ifndef WEFT_RECORD_STATUS_LINE_H
#define WEFT_RECORD_STATUS_LINE_H

#include "record/session.h"

struct status_line {
	bool in_title; /* a command writes to the same screen, and must find it as it left it */
	bool shown;
};

void status_line__show(struct status_line *line, const struct session_progress *progress);
void status_line__clear(struct status_line *line);

#endif
