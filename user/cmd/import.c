#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/strbuf.h"
#include "base/units.h"
#include "base/util.h"
#include "capture/files/spool.h"
#include "cmd/cmd.h"
#include "cmd/options.h"
#include "import/perf_script/perf_script.h"
#include "seal/seal.h"

struct arguments {
	const char *input;
	const char *output;
};

struct outcome {
	struct trace_totals trace;
	struct perf_script_totals text;
	struct capture_totals capture;
};

static int parse_operands(struct arguments *args, int count, char **words)
{
	if (count && strcmp(words[0], "perf-script") != 0)
		return log_error(-EINVAL,
				 "'%s' is not a format. Try: weft import perf-script INPUT",
				 words[0]);
	if (count != 2)
		return log_error(
			-EINVAL,
			"import takes a format and one input, or - for standard input. See 'weft import --help'");
	args->input = words[1];
	return is_standard_stream(args->output) ? spool__check_output() : 0;
}

static const struct option_desc options[] = {
	{ 'o', "output", "FILE",
	  "write here (default weft.data); an earlier file becomes FILE.old;\n"
	  "- is the standard output" },
	{ 0 },
};

static int take_output(void *ctx, int id UNUSED, char *value)
{
	((struct arguments *)ctx)->output = value;
	return 0;
}

static const struct command_line command_line = {
	.usage =
		"weft import FORMAT INPUT [-o FILE]\n"
		"\n"
		"Makes a capture of another tool's trace. INPUT is a file, or - for standard input, and\n"
		"may be compressed with gzip.\n"
		"\n"
		"Formats:\n"
		"  perf-script  the branches of an Intel PT or BTS trace, as printed by\n"
		"               " PERF_SCRIPT_COMMAND,
	.lists = { options },
	.examples = "  perf record -e intel_pt//u -- ls\n"
		    "  " PERF_SCRIPT_COMMAND " |\n"
		    "      weft import perf-script -\n"
		    "  weft calls --tree\n",
	.help_column = 21,
	.take = take_output,
};

static bool is_input(const struct arguments *args, const char *path)
{
	struct stat input, other;

	if (is_standard_stream(args->input) ? fstat(STDIN_FILENO, &input) :
					      stat(args->input, &input))
		return false;
	return !stat(path, &other) && input.st_dev == other.st_dev && input.st_ino == other.st_ino;
}

static int check_distinct(const struct arguments *args, const char *path)
{
	char old_path[PATH_MAX + sizeof(".old")];

	if (is_input(args, path))
		return log_error(-EEXIST, "%s is the input. Give -o another file.", path);
	snprintf(old_path, sizeof(old_path), "%s.old", path);
	if (!access(path, F_OK) && is_input(args, old_path))
		return log_error(
			-EEXIST,
			"%s is the input, and the earlier %s would take its place. Give -o another file.",
			old_path, path);
	return 0;
}

static int write_raw(struct lines *lines, const struct new_file *file, struct outcome *outcome)
{
	struct trace *trace;
	int err = trace__new(file, lines__name(lines), &trace);

	if (err)
		return err;
	err = perf_script__read(lines, trace, &outcome->text);
	if (!err)
		err = trace__finish(trace);
	outcome->trace = *trace__totals(trace);
	trace__delete(trace);
	return err;
}

static void add_count(struct strbuf *text, uint64_t count, const char *one, const char *many)
{
	if (count)
		strbuf__printf(text, "%s %s, ", format_count(count).text, count == 1 ? one : many);
}

static void sum_up(const char *path, const struct outcome *outcome)
{
	const struct trace_totals *trace = &outcome->trace;
	struct strbuf text = { 0 };

	if (trace->timeless)
		log_warning("branches without a time count as 1ns each (%s of them)",
			    format_count(trace->timeless).text);
	if (trace->raised)
		log_warning("branches earlier than their thread's last took its time (%s of them)",
			    format_count(trace->raised).text);
	add_count(&text, trace->branches, "branch", "branches");
	add_count(&text, trace->threads, "thread", "threads");
	add_count(&text, outcome->text.decoder_errors, "decoder error", "decoder errors");
	add_count(&text, outcome->text.bad_lines, "unreadable line", "unreadable lines");
	add_count(&text, outcome->text.other_lines, "line of another event skipped",
		  "lines of other events skipped");
	log_info("%s: %s%s", path, strbuf__text(&text), format_size(outcome->capture.bytes).text);
	strbuf__free(&text);
}

/* As after a recording, the raw capture is whole and of use even if sealing it fails. */
static int write_capture(const struct arguments *args, const char *path, struct outcome *outcome)
{
	struct new_file file = { 0 };
	struct lines *lines = NULL;
	int err = check_distinct(args, path);

	if (!err)
		err = lines__open(args->input, &lines);
	/* A limit on file size is then an error like any other, which leaves no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	if (!err)
		err = new_file__create(&file, path);
	if (!err)
		err = write_raw(lines, &file, outcome);
	if (!err)
		err = new_file__publish(&file, EARLIER_KEEP);
	lines__close(lines);
	if (!err)
		err = seal_capture(&(struct seal_opts){ .path = path, .written = &file },
				   &outcome->capture);
	new_file__close(&file);
	return err;
}

static int import(const struct arguments *args)
{
	const bool streams = is_standard_stream(args->output);
	struct spool spool = { 0 };
	struct outcome outcome;
	int err = streams ? spool__begin(&spool) : 0;

	if (!err)
		err = write_capture(args, streams ? spool.path : args->output, &outcome);
	if (!err && streams)
		err = spool__send(&spool, spool.path);
	spool__close(&spool);
	if (!err)
		sum_up(streams ? "the standard output" : args->output, &outcome);
	return err;
}

int cmd_import(int argc, char **argv)
{
	struct arguments args = { .output = DEFAULT_CAPTURE };
	const int result = command_line__parse(&command_line, &args, argc, argv);

	if (result)
		return command_line__status(result);
	if (parse_operands(&args, argc - optind, argv + optind))
		return EXIT_USAGE;
	return cmd__status(import(&args));
}
