#include "ui/messages.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define SAVE_TITLE    "\033[22;2t"
#define RESTORE_TITLE "\033[23;2t"
#define BEGIN_TITLE   "\033]2;"
#define END_TITLE     "\033\\"
#define ERASE_LINE    "\r\033[K"

/* Only the main thread shows a status. */
static bool status_shown;
static enum status_place status_place;

PRINTF_LIKE(2, 0)
static void show_message(enum log_level level, const char *format, va_list args)
{
	const int errnum = errno;

	flockfile(stderr);
	fputs(level == LOG_LEVEL_WARNING ? "weft: warning: " : "weft: ", stderr);
	errno = errnum;
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	funlockfile(stderr);
}

static void end_status(void)
{
	if (status_shown)
		fputs(status_place == STATUS_IN_TITLE ? RESTORE_TITLE : ERASE_LINE, stderr);
	status_shown = false;
}

/* In one write, so that no output of a recorded command can land in the title. */
PRINTF_LIKE(2, 0)
static void show_status(enum status_place place, const char *format, va_list args)
{
	char text[256];

	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	if (place != status_place)
		end_status();
	vsnprintf(text, sizeof(text), format, args);
	if (place == STATUS_IN_TITLE)
		fprintf(stderr, "%s" BEGIN_TITLE "weft: %s" END_TITLE,
			status_shown ? "" : SAVE_TITLE, text);
	else
		fprintf(stderr, ERASE_LINE "weft: %s", text);
	status_shown = true;
	status_place = place;
}

const struct log_sink messages_on_stderr = { show_message, show_status, end_status };
