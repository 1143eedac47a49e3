#include <errno.h>

#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "output/changes.h"
#include "output/export.h"

enum {
	OPT_SVG = OPT_OWN,
	OPT_VIEW, /* plus an enum export_view */
};

struct diff_args {
	const char *svg;
	enum export_view view;
	bool has_view;
};

static int parse(void *ctx, int option, const char *value)
{
	struct diff_args *args = ctx;

	if (option == OPT_SVG) {
		args->svg = value;
		return 0;
	}
	if (args->has_view && (int)args->view != option - OPT_VIEW)
		return log_error(-EINVAL, "choose one of --wall, --on-cpu, --off-cpu and --calls");
	args->view = option - OPT_VIEW;
	args->has_view = true;
	return 0;
}

/* Without samples, the stacks of waits can still be compared. */
static enum export_view default_view(const struct reading *reading)
{
	const struct replay *before = &reading->before, *after = &reading->replay;

	if (replay__has_profile(before, PROFILE_OFF_CPU) &&
	    replay__has_profile(after, PROFILE_OFF_CPU) &&
	    !(replay__has_profile(before, PROFILE_WALL) &&
	      replay__has_profile(after, PROFILE_WALL))) {
		log_warning(
			"a capture has no samples, so functions and stacks are only those of waits");
		return VIEW_OFF_CPU;
	}
	return VIEW_WALL;
}

/* The graph would show all of the other capture's stacks as new, or as gone. */
static int require_profile(const struct replay *replay, enum export_view view)
{
	if (replay__has_profile(replay, export_view__profile(view)))
		return 0;
	return log_error(-ENODATA, "%s lacks the %s that --svg compares. Record both with %s",
			 replay->opts->path, view == VIEW_CALLS ? "calls" : "stacks or samples",
			 view == VIEW_CALLS ? "--calls" : "-g");
}

static int draw(const char *path, enum export_view view, struct reading *reading)
{
	struct export_job job = { &reading->replay, view, path, .before = &reading->before };
	int err;

	if (reading->format != PRINT_TEXT)
		return log_error(-EINVAL, "--svg prints no rows. Leave out --json and --csv");
	err = require_profile(job.before, view);
	err = err ?: require_profile(job.replay, view);
	return err ?: cmd_export__write("svg", &job);
}

static int run(void *ctx, struct reading *reading)
{
	const struct diff_args *args = ctx;
	const enum export_view view = args->has_view ? args->view : default_view(reading);
	struct comparison comparison;
	int err;

	if (args->svg)
		return draw(args->svg, view, reading);
	err = comparison__make(&comparison, &reading->before, &reading->replay,
			       export_view__profile(view));
	if (!err)
		err = reading->format == PRINT_TEXT ?
			      print_changes(stdout, &comparison) :
			      comparison__tabulate(&comparison, reading->sink);
	comparison__clear(&comparison);
	return err;
}

int cmd_diff(int argc, char **argv)
{
	static const struct option options[] = {
		{ "svg", required_argument, NULL, OPT_SVG },
		{ "wall", no_argument, NULL, OPT_VIEW + VIEW_WALL },
		{ "on-cpu", no_argument, NULL, OPT_VIEW + VIEW_ON_CPU },
		{ "off-cpu", no_argument, NULL, OPT_VIEW + VIEW_OFF_CPU },
		{ "calls", no_argument, NULL, OPT_VIEW + VIEW_CALLS },
		{ 0 },
	};
	static const struct reading_command command = {
		.synopsis =
			"weft diff [OPTION...] BEFORE [FILE]\n\n"
			"Shows which states, syscalls, functions and stacks gained or lost time from the\n"
			"capture BEFORE to FILE. They are matched by name. Options apply to both.",
		.options = options,
		.options_help =
			"  --svg OUT        draw a differential flame graph instead\n"
			"  --wall           take functions and stacks from all time (the default)\n"
			"  --on-cpu         from the time on a CPU\n"
			"  --off-cpu        from waits, and waits for a CPU\n"
			"  --calls          from traced calls\n",
		.examples = "  weft diff weft.data.old weft.data\n"
			    "  weft diff --comm 'redis*' --json before.data after.data\n"
			    "  weft diff --on-cpu --svg diff.svg before.data after.data\n",
		.parse = parse,
		.compares = true,
		.run = run,
	};
	struct diff_args args = { 0 };

	return reading_command__main(&command, &args, argc, argv);
}
