#include "record/status_line.h"

#include <stdio.h>
#include <unistd.h>

#include "base/units.h"

#define SAVE_TITLE    "\033[22;2t"
#define RESTORE_TITLE "\033[23;2t"
#define BEGIN_TITLE   "\033]2;"
#define END_TITLE     "\033\\"
#define ERASE_LINE    "\r\033[K"

void status_line__show(struct status_line *line, const struct session_progress *progress)
{
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	fprintf(stderr, "%s%sweft: recording for %s: %s, %s, %s lost%s",
		line->in_title && !line->shown ? SAVE_TITLE : "",
		line->in_title ? BEGIN_TITLE : ERASE_LINE,
		format_duration(progress->elapsed_ns).text,
		format_counted(progress->events, "event").text, format_size(progress->bytes).text,
		format_count(progress->lost).text, line->in_title ? END_TITLE : "");
	line->shown = true;
}

void status_line__clear(struct status_line *line)
{
	if (line->shown)
		fputs(line->in_title ? RESTORE_TITLE : ERASE_LINE, stderr);
	line->shown = false;
}
