#include <errno.h>
#include <getopt.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "cmd/cmd.h"
#include "cmd/options.h"
#include "export/export.h"
#include "import/folded/folded.h"

enum {
	OPT_OFF_CPU = OPT_LONG,
	OPT_TITLE,
};

static const struct option_desc options[] = {
	{ 'o', "output", "OUT", "the SVG file to write, or - for the standard output" },
	{ OPT_OFF_CPU, "off-cpu", NULL, "the times are waits, and not time on a CPU" },
	{ OPT_TITLE, "title", "TEXT", "what the stacks are of" },
	{ 0 },
};

static int take_option(void *ctx, int id, char *value)
{
	struct export_job *job = ctx;

	if (id == OPT_OFF_CPU)
		job->view = VIEW_OFF_CPU;
	else
		*(id == OPT_TITLE ? &job->title : &job->name) = value;
	return 0;
}

static const struct command_line command_line = {
	.usage =
		"weft draw -o OUT [OPTION...] INPUT\n"
		"\n"
		"Draws folded stacks as a flame graph. Each line has frames with semicolons between them,\n"
		"and then nanoseconds. INPUT may be -, for standard input, and may be compressed with gzip.",
	.lists = { options },
	.examples =
		"  weft draw -o fleet.svg fleet.folded\n"
		"  curl -fsS --data-binary @stacks.sql http://localhost:8123 | weft draw -o fleet.svg -\n",
	.help_column = 20,
	.take = take_option,
};

static int draw(struct export_job job, const char *path)
{
	struct flame flame = { 0 };
	struct lines *lines;
	int err = lines__open(path, &lines);

	if (err)
		return err;
	job.flame = &flame;
	job.title = job.title ?: lines__name(lines);
	err = folded__read(lines, job.view == VIEW_OFF_CPU, &flame) ?:
								      cmd_export__write("svg", &job);
	flame__clear(&flame);
	lines__close(lines);
	return err;
}

int cmd_draw(int argc, char **argv)
{
	struct export_job job = { .view = VIEW_ON_CPU };
	int err = command_line__parse(&command_line, &job, argc, argv);

	if (!err && (!job.name || argc - optind != 1))
		err = log_error(-EINVAL, "draw needs -o OUT and one input. See 'weft draw --help'");
	if (!err && is_input(argv[optind], job.name))
		err = log_error(-EINVAL, "%s is the input. Give -o another file", job.name);
	return err ? command_line__status(err) : cmd__status(draw(job, argv[optind]));
}
