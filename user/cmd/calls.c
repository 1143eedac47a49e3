#include "analysis/calls/calls.h"

#include <errno.h>

#include "base/units.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"

#define SLOWEST_MAX 1000000

enum {
	OPT_FUNCTION = OPT_OWN,
	OPT_TREE,
	OPT_TRACE,
	OPT_SLOWEST,
};

struct calls_args {
	int view; /* its option, or 0 */
	struct calls_opts opts;
};

static int parse(void *ctx, int option, const char *value)
{
	struct calls_args *args = ctx;
	uint64_t count;

	if (option == OPT_FUNCTION)
		return vec__push(&args->opts.globs, value);
	if (args->view && args->view != option)
		return log_error(-EINVAL, "choose one of --tree, --trace and --slowest");
	args->view = option;
	if (option != OPT_SLOWEST)
		return 0;
	if (parse_number(value, SLOWEST_MAX, &count) || !count)
		return log_error(-EINVAL, "--slowest: '%s' is not a number from 1 to %d", value,
				 SLOWEST_MAX);
	args->opts.slowest = count;
	return 0;
}

static int check(void *ctx, const struct reading_args *common)
{
	const struct calls_args *args = ctx;

	if (common->order.sort && common->format == PRINT_TEXT &&
	    (args->view == OPT_TREE || args->view == OPT_TRACE))
		return log_error(-EINVAL,
				 "--sort would part calls from their callers. Add --json or --csv");
	return 0;
}

static int run(void *ctx, struct reading *reading)
{
	struct calls_args *args = ctx;

	args->opts.for_people = reading->format == PRINT_TEXT;
	switch (args->view) {
	case OPT_TREE:
		return analyze_call_paths(&reading->replay, &args->opts, reading->sink);
	case OPT_TRACE:
		return analyze_call_trace(&reading->replay, &args->opts, reading->sink);
	case OPT_SLOWEST:
		return analyze_slowest_calls(&reading->replay, &args->opts, reading->sink);
	default:
		return analyze_calls(&reading->replay, &args->opts, reading->sink);
	}
}

static const struct option_desc options[] = {
	{ OPT_TREE, "tree", NULL, "by call path" },
	{ OPT_TRACE, "trace", NULL, "each call in time order, with its syscalls and waits" },
	{ OPT_SLOWEST, "slowest", "N", "the N longest calls, and the command that opens each" },
	{ OPT_FUNCTION, "function", "GLOB",
	  "only these functions; in a tree or a trace, with their callees" },
	{ 0 },
};

int cmd_calls(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft calls [--tree | --trace | --slowest N] [OPTION...] [FILE]\n\n"
			"Shows how often each traced function was called, and how long it ran and waited.\n"
			"The capture must have been recorded with --calls, --usdt or -b, or imported.",
		.options = options,
		.examples = "  weft calls --tree --comm worker\n"
			    "  weft calls --slowest 5 --function 'handle_*'\n"
			    "  weft calls --trace --tid 412 --from 1.5s --to 1.6s\n",
		.parse = parse,
		.check = check,
		.orders_rows = true,
		.keeps_to_tasks = true,
		.run = run,
	};
	struct calls_args args = { 0 };
	const int status = reading_command__main(&command, &args, argc, argv);

	vec__free(&args.opts.globs);
	return status;
}
