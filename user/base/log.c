#include "base/log.h"

#include <errno.h>

static const struct log_sink *sink;

const struct log_sink *log__use(const struct log_sink *chosen)
{
	const struct log_sink *before = sink;

	sink = chosen;
	return before;
}

int log__error(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	errno = -err;
	if (sink)
		sink->message(LOG_LEVEL_ERROR, format, args);
	va_end(args);
	return err;
}

void log_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (sink)
		sink->message(LOG_LEVEL_WARNING, format, args);
	va_end(args);
}

void log_info(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (sink)
		sink->message(LOG_LEVEL_INFO, format, args);
	va_end(args);
}

void log_status(enum status_place place, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (sink)
		sink->status(place, format, args);
	va_end(args);
}

void log_status_end(void)
{
	if (sink)
		sink->end_status();
}
