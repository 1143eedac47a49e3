#include "import/formats.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/util.h"
#include "import/ftrace/ftrace.h"
#include "import/perf_script/perf_script.h"

#define TRACE_DAT_MAGIC "\x17\x08\x44tracing"

static const struct {
	const char *name, *title;
	import_reader_t *read;
} formats[] = {
	[IMPORT_CTF] = { "ctf", "a directory, as LTTng makes" },
	[IMPORT_TRACE_DAT] = { "trace-dat", "a file of trace-cmd's" },
	[IMPORT_FTRACE] = { "ftrace", "ftrace's text", ftrace__read },
	[IMPORT_PERF_SCRIPT] = { "perf-script", "branches from perf script", perf_script__read },
};

const char *import_format__name(enum import_format format)
{
	return formats[format].name;
}

enum import_format import_format__named(const char *name)
{
	enum import_format format = 0;

	while (format < IMPORT_FORMATS && strcmp(name, formats[format].name) != 0)
		format++;
	return format;
}

import_reader_t *import_format__reader(enum import_format format)
{
	return formats[format].read;
}

static enum import_format format_of(struct slice start)
{
	if (slice__starts_with(start, TRACE_DAT_MAGIC))
		return IMPORT_TRACE_DAT;
	while (!slice__is_empty(start)) {
		const char *newline = memchr(start.start, '\n', slice__size(start));
		const struct slice line = { start.start, newline ?: start.end };

		if (ftrace__is_signature(line))
			return IMPORT_FTRACE;
		if (perf_script__is_signature(line))
			return IMPORT_PERF_SCRIPT;
		start.start = newline ? newline + 1 : start.end;
	}
	return IMPORT_FORMATS;
}

static int check_readable(const char *name, struct slice start)
{
	if (slice__starts_with(start, "PERFILE2") || slice__starts_with(start, "2ELIFREP"))
		return log_error(
			-EBADMSG,
			"%s is a binary perf.data, which cannot be imported. If it has branches, make their text with: " PERF_SCRIPT_COMMAND,
			name);
	if (slice__starts_with(start, "\xff\xfe") || slice__starts_with(start, "\xfe\xff"))
		return log_error(-EBADMSG,
				 "%s is in UTF-16. Convert it with: iconv -f UTF-16 -t UTF-8",
				 name);
	return 0;
}

static int open_file(struct import_job *job, enum import_format *found)
{
	struct slice start;
	int err = lines__open(job->path, &job->lines);

	err = err ?: lines__peek(job->lines, &start);
	err = err ?: check_readable(lines__name(job->lines), start);
	if (err)
		return err;
	*found = format_of(start);
	if (*found == IMPORT_TRACE_DAT && !lines__is_plain_file(job->lines))
		return log_error(
			-ESPIPE,
			"%s is of trace-cmd's, which is read only from a file that is not compressed as a whole",
			lines__name(job->lines));
	return 0;
}

int import_job__open(struct import_job *job, enum import_format *format)
{
	enum import_format found = IMPORT_CTF;
	struct stat status;
	const bool is_directory = !stat(job->path, &status) && S_ISDIR(status.st_mode);
	const int err = is_directory ? 0 : open_file(job, &found);
	const char *name = job->lines ? lines__name(job->lines) : job->path;

	if (err)
		return err;
	if (*format == IMPORT_FORMATS && found == IMPORT_FORMATS)
		return log_error(
			-EBADMSG,
			"%s is in no format that is known. Name its format to learn why: see 'weft import --help'",
			name);
	if (*format == IMPORT_FORMATS)
		*format = found;
	if (found == *format || (found == IMPORT_FORMATS && formats[*format].read))
		return 0;
	if (found == IMPORT_FORMATS)
		return log_error(-EBADMSG, "%s is not %s", name, formats[*format].title);
	return log_error(-EBADMSG, "%s is %s. Try: weft import %s", name, formats[found].title,
			 formats[found].name);
}
