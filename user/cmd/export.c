#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "capture/files/file.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "export/export.h"

enum {
	OPT_FORMAT = OPT_OWN,
	OPT_VIEW, /* plus an enum export_view */
};

enum format_flag {
	TAKES_VIEW = 1 << 0,
	SEEKS = 1 << 1,
	BINARY = 1 << 2,	/* would garble a terminal */
	IN_TIME_ORDER = 1 << 3, /* which a profile of calls does not keep */
};

struct format {
	const char *name;
	int (*write)(const struct export_job *job);
	unsigned int flags;
	const char *endings[4]; /* of the names that imply it */
	const char *summary;
};

static const struct format formats[] = {
	{ "perfetto",
	  export_perfetto,
	  BINARY,
	  { ".pftrace", ".perfetto-trace", ".perfetto" },
	  "a timeline for ui.perfetto.dev" },
	{ "chrome", export_chrome, 0, { ".json" }, "trace-event JSON, for other viewers" },
	{ "sqlite",
	  export_sqlite,
	  SEEKS,
	  { ".db", ".sqlite", ".sqlite3" },
	  "a database, with the tables of weft sql" },
	{ "pprof",
	  export_pprof,
	  TAKES_VIEW | BINARY,
	  { ".pb.gz", ".pprof" },
	  "a profile for go tool pprof" },
	{ "folded",
	  export_folded,
	  TAKES_VIEW,
	  { ".folded" },
	  "a profile with a line for each stack" },
	{ "svg", export_svg, TAKES_VIEW, { ".svg" }, "a flame graph that zooms and searches" },
	{ "html", export_html, 0, { ".html", ".htm" }, "one page that opens offline" },
	{ "speedscope",
	  export_speedscope,
	  TAKES_VIEW | IN_TIME_ORDER,
	  { ".speedscope.json" },
	  "each thread's stacks in time order" },
	{ "firefox",
	  export_firefox,
	  TAKES_VIEW | IN_TIME_ORDER,
	  { ".firefox.json" },
	  "stacks and markers for profiler.firefox.com" },
	{ NULL },
};

static const char *const view_options[VIEWS] = {
	[VIEW_WALL] = "--wall",
	[VIEW_ON_CPU] = "--on-cpu",
	[VIEW_OFF_CPU] = "--off-cpu",
	[VIEW_CALLS] = "--calls",
};

struct export_args {
	const struct format *format;
	const char *output;
	enum export_view view;
	bool has_view;
};

static int refuse_format(const char *problem, const char *word)
{
	struct strbuf names = { 0 };
	int err;

	for (const struct format *format = formats; format->name; format++)
		strbuf__printf(&names, "%s%s", format == formats ? "" : ", ", format->name);
	err = log_error(-EINVAL, "%s '%s'. Give --format with one of: %s", problem, word,
			strbuf__text(&names));
	strbuf__free(&names);
	return err;
}

static int find_format(const char *name, const struct format **found)
{
	for (*found = formats; (*found)->name; (*found)++) {
		if (!strcmp((*found)->name, name))
			return 0;
	}
	return refuse_format("there is no format", name);
}

/* The length of the format's ending that the path has, or 0. */
static size_t format__match(const struct format *format, const char *path)
{
	const size_t length = strlen(path);

	for (size_t i = 0; i < ARRAY_SIZE(format->endings) && format->endings[i]; i++) {
		const size_t ending = strlen(format->endings[i]);

		if (ending <= length && !strcasecmp(path + length - ending, format->endings[i]))
			return ending;
	}
	return 0;
}

/* The longest ending decides, since .firefox.json also ends in .json. */
static int guess_format(const char *path, const struct format **found)
{
	*found = formats;
	for (const struct format *format = formats; format->name; format++) {
		if (format__match(format, path) > format__match(*found, path))
			*found = format;
	}
	if (!format__match(*found, path))
		return refuse_format("cannot tell the format from the name", path);
	return 0;
}

static int parse(void *ctx, int option, const char *value)
{
	struct export_args *args = ctx;

	if (option == 'o') {
		args->output = value;
		return 0;
	}
	if (option == OPT_FORMAT)
		return find_format(value, &args->format);
	if (args->has_view && (int)args->view != option - OPT_VIEW)
		return log_error(-EINVAL, "choose one of --wall, --on-cpu, --off-cpu and --calls");
	args->view = option - OPT_VIEW;
	args->has_view = true;
	return 0;
}

static int check(void *ctx, const struct reading_args *common UNUSED)
{
	struct export_args *args = ctx;
	const struct format *format;
	int err;

	if (!args->output)
		return log_error(-EINVAL, "export needs -o OUT. See 'weft export --help'");
	err = args->format ? 0 : guess_format(args->output, &args->format);
	if (err)
		return err;
	format = args->format;
	if (args->has_view && !(format->flags & TAKES_VIEW))
		return log_error(-EINVAL, "%s does not apply to the format %s. Leave it out",
				 view_options[args->view], format->name);
	if (args->view == VIEW_CALLS && format->flags & IN_TIME_ORDER)
		return log_error(-EINVAL,
				 "--calls does not apply to the format %s. Traced calls are "
				 "in time order in perfetto and chrome, and are markers in firefox",
				 format->name);
	if (!is_standard_stream(args->output))
		return spare_capture(args->output);
	if (format->flags & SEEKS)
		return log_error(-EINVAL, "the format %s cannot be streamed. Give -o a file",
				 format->name);
	if (format->flags & BINARY && isatty(STDOUT_FILENO))
		return log_error(-EINVAL, "the format %s is not for a terminal. Give -o a file",
				 format->name);
	return 0;
}

/* As in "weft export -o - >>weft.data". */
static int spare_input(const struct replay *replay)
{
	if (!replay || !same_file(STDOUT_FILENO, capture_reader__fd(replay->capture->reader)))
		return 0;
	return log_error(-EEXIST, "the output is the capture %s itself. Send it elsewhere",
			 replay->capture->path);
}

/* Through a stream of its own, whose errors are reported here and nowhere else. */
static int write_stream(const struct format *format, struct export_job *job, int fd)
{
	const int own = dup(fd);
	bool failed;
	int err;

	job->file = own < 0 ? NULL : fdopen(own, "w");
	if (!job->file) {
		err = log_error(-errno, "cannot write %s: %m", job->name);
		if (own >= 0)
			close(own);
		return err;
	}
	err = format->write(job);
	failed = ferror(job->file);
	if ((fclose(job->file) || failed) && !err)
		err = log_error(-errno, "cannot write %s: %m", job->name);
	return err;
}

static int write_file(const struct format *format, struct export_job *job)
{
	struct new_file file;
	int err = new_file__create(&file, job->name);

	if (!err)
		err = write_stream(format, job, file.fd);
	if (!err)
		err = new_file__publish(&file, EARLIER_SPARE);
	new_file__close(&file);
	return err;
}

int cmd_export__write(const char *format_name, struct export_job *job)
{
	const struct format *format;
	int err = find_format(format_name, &format);

	if (err)
		return err;
	signal(SIGXFSZ, SIG_IGN);
	if (!is_standard_stream(job->name))
		return write_file(format, job);
	err = spare_input(job->replay);
	if (!err)
		err = spare_input(job->before);
	if (err)
		return err;
	job->name = "the output";
	return write_stream(format, job, STDOUT_FILENO);
}

static int run(void *ctx, struct reading *reading)
{
	const struct export_args *args = ctx;
	struct export_job job = { &reading->replay, args->view, args->output };

	if (args->format->flags & TAKES_VIEW &&
	    profile_kind__at_hand(export_view__profile(job.view), job.replay->info) ==
		    PROFILE_ON_CPU)
		job.view = VIEW_ON_CPU;
	return cmd_export__write(args->format->name, &job);
}

static void describe(struct strbuf *out)
{
	strbuf__puts(out, "weft export [--format FORMAT] -o OUT [OPTION...] [FILE]\n\n"
			  "Writes a capture in the format of another tool.\n\n"
			  "Formats:\n");
	for (const struct format *format = formats; format->name; format++)
		strbuf__printf(out, "  %-10s %-16s %s\n", format->name, format->endings[0],
			       format->summary);
}

static const struct option_desc options[] = {
	{ OPT_FORMAT, "format", "FORMAT", "one of the above (default: by the ending of OUT)" },
	{ 'o', "output", "OUT", "the file to write, or - for the standard output" },
	{ OPT_VIEW + VIEW_WALL, "wall", NULL,
	  "in a profile, all of the threads' time (the default)" },
	{ OPT_VIEW + VIEW_ON_CPU, "on-cpu", NULL, "their time on a CPU, by samples" },
	{ OPT_VIEW + VIEW_OFF_CPU, "off-cpu", NULL, "their waits, and their waits for a CPU" },
	{ OPT_VIEW + VIEW_CALLS, "calls", NULL, "their time in traced calls" },
	{ 0 },
};

int cmd_export(int argc, char **argv)
{
	struct reading_command command = {
		.options = options,
		.examples =
			"  weft export -o trace.pftrace\n"
			"  weft export --format chrome -o - --from 1.5s --to 2s | gzip >t.json.gz\n",
		.parse = parse,
		.check = check,
		.prints_no_rows = true,
		.shows_stacks = true,
		.run = run,
	};
	struct export_args args = { .view = VIEW_WALL };
	struct strbuf synopsis = { 0 };
	int status;

	describe(&synopsis);
	command.synopsis = strbuf__text(&synopsis);
	status = reading_command__main(&command, &args, argc, argv);
	strbuf__free(&synopsis);
	return status;
}
