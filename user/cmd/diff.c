#include <errno.h>

#include "analysis/diff/change_rows.h"
#include "base/descriptor.h"
#include "base/escape.h"
#include "capture/files/file.h"
#include "cmd/cmd.h"
#include "cmd/diff_captures.h"
#include "cmd/reading.h"
#include "export/export.h"
#include "text/change_words.h"
#include "text/changes.h"

#define EXIT_REGRESSION 3
#define EXIT_UNDECIDED	4

enum {
	OPT_SVG = OPT_OWN,
	OPT_VS,
	OPT_PER,
	OPT_FAIL_ABOVE,
	OPT_MEASURE,
	OPT_VIEW, /* plus an enum export_view */
};

struct diff_args {
	char **argv;
	struct diff_captures captures;
	const char *svg;
	enum export_view view;
	bool has_view;
	enum per per;
	struct gate gate;
	bool has_limit;
	bool empty_range; /* in some capture, which is wrong usage */
};

static int parse_per(struct diff_args *args, const char *value)
{
	for (args->per = PER_SECOND; args->per < PERS; args->per++) {
		if (!strcmp(value, per_names[args->per]))
			return 0;
	}
	return log_error(-EINVAL, "--per: '%s' is neither second nor request", value);
}

/* Without its sign, 0.1 could mean a tenth as well as a thousandth. */
static int parse_limit(struct diff_args *args, const char *value)
{
	char *end;

	args->gate.limit_percent = strtod(value, &end);
	args->has_limit = true;
	if (end == value || end != value + strspn(value, "0123456789.") || strcmp(end, "%") != 0)
		return log_error(-EINVAL, "--fail-above: '%s' is not a percentage such as 10%%",
				 value);
	return 0;
}

static int add_measure(struct gate *gate, const char *text)
{
	struct check check = { 0 };
	const int err = measure__parse(&check.measure, text);

	if (err)
		return err;
	return vec__push(&gate->checks, check);
}

static int set_view(struct diff_args *args, enum export_view view)
{
	if (args->has_view && args->view != view)
		return log_error(-EINVAL, "choose one of --wall, --on-cpu, --off-cpu and --calls");
	args->view = view;
	args->has_view = true;
	return 0;
}

static int parse(void *ctx, int option, const char *value)
{
	struct diff_args *args = ctx;

	switch (option) {
	case OPT_SVG:
		args->svg = value;
		return 0;
	case OPT_VS:
		return diff_captures__note_vs(&args->captures, args->argv);
	case OPT_PER:
		return parse_per(args, value);
	case OPT_FAIL_ABOVE:
		return parse_limit(args, value);
	case OPT_MEASURE:
		return add_measure(&args->gate, value);
	default:
		return set_view(args, option - OPT_VIEW);
	}
}

static int take_captures(void *ctx, int argc, char **argv)
{
	struct diff_args *args = ctx;

	return diff_captures__take(&args->captures, argc, argv);
}

static int check_svg(const struct diff_args *args, const struct reading_args *common)
{
	int err;

	if (common->format != PRINT_TEXT)
		return log_error(-EINVAL, "--svg prints no rows. Leave out --json and --csv");
	if (args->captures.list.count > SIDES || args->per || args->has_limit)
		return log_error(
			-EINVAL,
			"--svg draws the totals of two captures, and takes neither --per nor --fail-above");
	err = is_standard_stream(args->svg) ? 0 : spare_capture(args->svg);
	if (err)
		log_info("the picture's name comes first: weft diff --svg OUT.svg BEFORE AFTER");
	return err;
}

static int check(void *ctx, const struct reading_args *common)
{
	struct diff_args *args = ctx;

	if (args->gate.checks.count && !args->has_limit)
		return log_error(-EINVAL, "--measure needs a limit, such as --fail-above 10%%");
	if (args->svg)
		return check_svg(args, common);
	if (args->has_limit && !args->gate.checks.count && add_measure(&args->gate, WALL_NAME))
		return -ENOMEM;
	vec__for_each(&args->gate.checks, entry) {
		if (args->per && entry->measure.kind == CHANGE_RANGE)
			return log_error(
				-EINVAL,
				"the wall time is not divided by --per. Choose another --measure, such as cpu");
	}
	return 0;
}

static bool all_have(const struct diff_captures *captures, enum profile_kind profile)
{
	vec__for_each(&captures->replays, replay) {
		if (!replay__has_profile(*replay, profile))
			return false;
	}
	return true;
}

static bool only_some_tell_waits(const struct diff_captures *captures)
{
	const struct capture_info *first = captures->replays.items[0]->info;

	vec__for_each(&captures->replays, replay) {
		if (capture_info__tells_less_of_waits(first, (*replay)->info) ||
		    capture_info__tells_less_of_waits((*replay)->info, first))
			return true;
	}
	return false;
}

static enum export_view default_view(const struct diff_args *args)
{
	const bool has_samples = all_have(&args->captures, PROFILE_WALL);

	/* A server's idle time, divided by its requests, would lead and say nothing of them. */
	if (has_samples && args->per == PER_REQUEST)
		return VIEW_ON_CPU;
	if (has_samples && only_some_tell_waits(&args->captures)) {
		log_warning(
			"a capture does not tell waits, so functions and stacks are only those on a CPU");
		return VIEW_ON_CPU;
	}
	if (has_samples || !all_have(&args->captures, PROFILE_OFF_CPU))
		return VIEW_WALL;
	log_warning("a capture has no samples, so functions and stacks are only those of waits");
	return VIEW_OFF_CPU;
}

static int draw(const char *path, enum export_view view, struct replay *const replays[SIDES])
{
	struct export_job job = { replays[AFTER], view, path, .before = replays[BEFORE] };
	int err = replay__require_profile(job.before, export_view__profile(view));

	if (!err)
		err = replay__require_profile(job.replay, export_view__profile(view));
	if (err)
		return err;
	return cmd_export__write("svg", &job);
}

/* Beside rows, so that a log says why the status is what it is. */
static void log_checks(const struct gate *gate, const struct comparison *comparison)
{
	struct strbuf text = { 0 }, safe = { 0 };

	vec__for_each(&gate->checks, entry) {
		text.size = safe.size = 0;
		check__describe(entry, gate, comparison, &text);
		escape__terminal(&safe, strbuf__text(&text));
		if (entry->outcome != OUTCOME_PASS)
			log_info("%s", strbuf__text(&safe));
	}
	strbuf__free(&text);
	strbuf__free(&safe);
}

static int compare(struct diff_args *args, enum export_view view, const struct reading *reading)
{
	const struct diff_captures *captures = &args->captures;
	const struct comparison_opts opts = {
		.replays = captures->replays.items,
		.counts = { captures->counts[BEFORE], captures->counts[AFTER] },
		.profile = export_view__profile(view),
		.per = args->per,
	};
	struct comparison comparison;
	int err = comparison__make(&comparison, &opts);

	if (!err)
		err = gate__judge(&args->gate, &comparison);
	if (err)
		goto out;
	comparison__warn_of_unlike_runs(&comparison);
	if (reading->format == PRINT_TEXT) {
		err = print_changes(stdout, &comparison, &args->gate);
	} else {
		err = comparison__tabulate(&comparison, &args->gate, reading->sink);
		log_checks(&args->gate, &comparison);
	}
out:
	comparison__clear(&comparison);
	return err;
}

static int run(void *ctx, struct reading *reading)
{
	struct diff_args *args = ctx;
	const int err = diff_captures__open(&args->captures, &reading->replay);
	enum export_view view;

	args->empty_range = err == -EDOM;
	if (err)
		return err;
	view = args->has_view ? args->view : default_view(args);
	if (args->svg)
		return draw(args->svg, view, args->captures.replays.items);
	return compare(args, view, reading);
}

static const struct option_desc options[] = {
	{ OPT_VS, "vs", NULL, "stands between the captures of the two sides; several show noise" },
	{ OPT_PER, "per", "UNIT",
	  "divide times by each capture's seconds or requests: second, request" },
	{ OPT_FAIL_ABOVE, "fail-above", "N%",
	  "exit with 3 if the measure grew by more, or 4 if that is within noise" },
	{ OPT_MEASURE, "measure", "WHAT",
	  "wall (the default), cpu, state:NAME, syscall:NAME, process:NAME,\n"
	  "function:NAME, call:NAME, or mean, p50 or p99[:ADDRESS]; may be repeated" },
	{ OPT_SVG, "svg", "OUT",
	  "draw a differential flame graph instead; - is the standard output" },
	{ OPT_VIEW + VIEW_WALL, "wall", NULL,
	  "take functions and stacks from all time (the default)" },
	{ OPT_VIEW + VIEW_ON_CPU, "on-cpu", NULL,
	  "from the time on a CPU (the default with --per request)" },
	{ OPT_VIEW + VIEW_OFF_CPU, "off-cpu", NULL, "from waits, and waits for a CPU" },
	{ OPT_VIEW + VIEW_CALLS, "calls", NULL, "from traced calls" },
	{ 0 },
};

int cmd_diff(int argc, char **argv)
{
	static const int statuses[OUTCOMES] = {
		[OUTCOME_PASS] = EXIT_SUCCESS,
		[OUTCOME_UNDECIDED] = EXIT_UNDECIDED,
		[OUTCOME_FAIL] = EXIT_REGRESSION,
	};
	static const struct reading_command command = {
		.synopsis =
			"weft diff [OPTION...] BEFORE [FILE]\n\n"
			"Shows which processes, syscalls, requests and functions gained or lost time from\n"
			"the capture BEFORE to FILE. They are matched by name. Options apply to all.\n"
			"Either side may have several runs: weft diff BEFORE... --vs AFTER...",
		.options = options,
		.examples = "  weft diff weft.data.old weft.data\n"
			    "  weft diff --fail-above 10% main-*.data --vs branch-*.data\n"
			    "  weft diff --per request --comm 'redis*' before.data after.data\n"
			    "  weft diff --on-cpu --svg diff.svg before.data after.data\n",
		.parse = parse,
		.take_captures = take_captures,
		.check = check,
		.shows_stacks = true,
		.run = run,
	};
	struct diff_args args = { argv };
	const int status = reading_command__main(&command, &args, argc, argv);

	diff_captures__clear(&args.captures);
	vec__free(&args.gate.checks);
	if (args.empty_range)
		return EXIT_USAGE;
	return status ?: statuses[args.gate.outcome];
}
