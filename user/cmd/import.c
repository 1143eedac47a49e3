#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/strbuf.h"
#include "base/units.h"
#include "cmd/cmd.h"
#include "import/perf_script.h"
#include "seal/seal.h"

#define SEE_HELP "See 'weft import --help'"

static const char usage[] =
	"usage: weft import FORMAT INPUT [-o FILE]\n"
	"\n"
	"Makes a capture of another tool's trace. INPUT is a file, or - for standard input, and\n"
	"may be compressed with gzip.\n"
	"\n"
	"Formats:\n"
	"  perf-script  the branches of an Intel PT or BTS trace, as printed by\n"
	"               " PERF_SCRIPT_COMMAND "\n"
	"\n"
	"Options:\n"
	"  -o, --output FILE  write here (default " DEFAULT_CAPTURE
	"); an earlier file becomes FILE.old\n"
	"  -h, --help         show this help\n"
	"\n"
	"Examples:\n"
	"  perf record -e intel_pt//u -- ls\n"
	"  " PERF_SCRIPT_COMMAND " |\n"
	"      weft import perf-script -\n"
	"  weft calls --tree\n";

struct arguments {
	const char *input;
	const char *output;
	bool help;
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
			"import takes a format and one input, or - for standard input. " SEE_HELP);
	args->input = words[1];
	if (!strcmp(args->output, "-"))
		return log_error(-EINVAL,
				 "a capture cannot go to standard output. Give -o a file.");
	return 0;
}

static int parse_arguments(struct arguments *args, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1) {
		if (option == 'o')
			args->output = optarg;
		else if (option == 'h')
			args->help = true;
		else if (option == ':')
			return log_error(-EINVAL, "%s needs a value. " SEE_HELP, argv[optind - 1]);
		else
			return log_error(-EINVAL, "unknown option '%s'. " SEE_HELP,
					 argv[optind - 1]);
	}
	return args->help ? 0 : parse_operands(args, argc - optind, argv + optind);
}

static int check_distinct(const struct arguments *args)
{
	struct stat input, output;

	if (strcmp(args->input, "-") != 0 ? stat(args->input, &input) : fstat(STDIN_FILENO, &input))
		return 0;
	if (stat(args->output, &output) || input.st_dev != output.st_dev ||
	    input.st_ino != output.st_ino)
		return 0;
	return log_error(-EEXIST, "%s is the input. Give -o another file.", args->output);
}

static int write_raw(struct lines *lines, const struct new_file *file, struct outcome *outcome)
{
	struct trace *trace;
	int err = trace__new(file, lines__name(lines), &trace);

	if (err)
		return err;
	err = perf_script__read(lines, trace, &outcome->text) ?: trace__finish(trace);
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
static int import(const struct arguments *args)
{
	struct new_file file = { 0 };
	struct lines *lines = NULL;
	struct outcome outcome;
	int err = check_distinct(args) ?: lines__open(args->input, &lines);

	/* A limit on file size is then an error like any other, which leaves no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	err = err ?: new_file__create(&file, args->output);
	err = err ?: write_raw(lines, &file, &outcome);
	err = err ?: new_file__publish(&file, EARLIER_KEEP);
	lines__close(lines);
	err = err   ?:
		      seal_capture(&(struct seal_opts){ .path = args->output, .written = &file },
				   &outcome.capture);
	new_file__close(&file);
	if (!err)
		sum_up(args->output, &outcome);
	return err;
}

int cmd_import(int argc, char **argv)
{
	struct arguments args = { .output = DEFAULT_CAPTURE };

	if (parse_arguments(&args, argc, argv))
		return EXIT_USAGE;
	if (!args.help)
		return cmd__status(import(&args));
	fputs(usage, stdout);
	return EXIT_SUCCESS;
}
