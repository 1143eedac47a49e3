#include "import/formats.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/util.h"
#include "import/ftrace/ftrace.h"
#include "import/perf_data/perf_data.h"
#include "import/perf_script/perf_script.h"

#define TRACE_DAT_MAGIC "\x17\x08\x44tracing"

static const struct {
	const char *name, *title;
	import_reader_t *read;
} formats[] = {
	[IMPORT_CTF] = { "ctf", "a directory, as LTTng makes" },
	[IMPORT_TRACE_DAT] = { "trace-dat", "a file of trace-cmd's" },
	[IMPORT_FTRACE] = { "ftrace", "ftrace's text", ftrace__read },
	[IMPORT_PERF_DATA] = { "perf-data", "a file of perf record's" },
	[IMPORT_PERF_SCRIPT] = { "perf-script", "the text of perf script", perf_script__read },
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

bool import_format__is_perfs(enum import_format format)
{
	return format == IMPORT_PERF_DATA || format == IMPORT_PERF_SCRIPT;
}

import_reader_t *import_format__reader(enum import_format format)
{
	return formats[format].read;
}

static enum import_format format_of(struct slice start)
{
	if (slice__starts_with(start, TRACE_DAT_MAGIC))
		return IMPORT_TRACE_DAT;
	if (perf_data__is_signature(start))
		return IMPORT_PERF_DATA;
	while (!slice__is_empty(start)) {
		const struct slice line = slice__take_line(&start);

		/* To ftrace, a name such as pool-1 and then perf's ids look like its own columns. */
		if (perf_script__is_signature(line))
			return IMPORT_PERF_SCRIPT;
		if (ftrace__is_signature(line))
			return IMPORT_FTRACE;
	}
	return IMPORT_FORMATS;
}

static int check_readable(const char *name, struct slice start)
{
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

/* perf record makes one with --threads or --kcore. */
static int refuse_perfs_directory(const char *path)
{
	char part[PATH_MAX], magic[sizeof("PERFILE2")] = "";
	struct stat status;
	FILE *file;
	size_t size;

	snprintf(part, sizeof(part), "%s/data", path);
	file = !stat(part, &status) && S_ISREG(status.st_mode) ? fopen(part, "re") : NULL;
	if (!file)
		return 0;
	size = fread(magic, 1, sizeof(magic), file);
	fclose(file);
	if (perf_data__is_signature((struct slice){ magic, magic + size }))
		return log_error(-EBADMSG, "%s is a directory of perf's. " PERF_DIRECTORY_REMEDY,
				 path);
	return 0;
}

int import_job__open(struct import_job *job, enum import_format *format)
{
	enum import_format found = IMPORT_CTF;
	struct stat status;
	const bool is_directory = !stat(job->path, &status) && S_ISDIR(status.st_mode);
	const int err = is_directory ? refuse_perfs_directory(job->path) : open_file(job, &found);
	const char *name = job->lines ? lines__name(job->lines) : job->path;

	if (err)
		return err;
	if (*format == IMPORT_FORMATS && found == IMPORT_FORMATS)
		return log_error(
			-EBADMSG,
			"%s is in no format that is known. Name its format to learn why: see 'weft import --help'",
			name);
	/* The helper program could not read its start again. */
	if (*format == IMPORT_FORMATS && found == IMPORT_PERF_DATA && !lines__is_file(job->lines))
		return log_error(
			-ESPIPE,
			"%s is a stream of perf record's. Name its format: weft import perf-data -",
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
