#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(3, 0)
static void say(const char *prefix, int errnum, const char *format, va_list args)
{
	flockfile(stderr);
	fputs(prefix, stderr);
	errno = errnum;
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	funlockfile(stderr);
}

int log__error(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("weft: ", -err, format, args);
	va_end(args);
	return err;
}

void log_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("weft: warning: ", errno, format, args);
	va_end(args);
}

void log_info(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("weft: ", errno, format, args);
	va_end(args);
}
