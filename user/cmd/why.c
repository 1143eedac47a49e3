#include <errno.h>
#include <string.h>

#include "analysis/causes.h"
#include "base/log.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "output/explanation.h"
#include "output/outliers.h"

#define SLOWEST_DEFAULT 5
#define SLOWEST_MAX	1000

enum {
	OPT_STEPS = OPT_OWN,
	OPT_CAUSES,
	OPT_SLOWEST,
	OPT_SYSCALL,
	OPT_FUNCTION,
};

struct why_args {
	bool steps;
	bool causes;
	struct outlier_opts slowest;
	char **argv;
};

/* getopt takes an optional value only after '='. A file whose name is a number needs its ./ here. */
static int parse_slowest(struct why_args *args, const char *value)
{
	const char *next = args->argv[optind];
	uint64_t count = SLOWEST_DEFAULT;

	if (!value && next && *next && !next[strspn(next, "0123456789")])
		value = args->argv[optind++];
	if (value && (parse_number(value, SLOWEST_MAX, &count) || !count))
		return log_error(-EINVAL, "--slowest: '%s' is not a number from 1 to %d", value,
				 SLOWEST_MAX);
	args->slowest.count = count;
	return 0;
}

static int parse(void *ctx, int option, const char *value)
{
	struct why_args *args = ctx;

	args->steps |= option == OPT_STEPS;
	args->causes |= option == OPT_CAUSES;
	if (option == OPT_SYSCALL)
		args->slowest.syscall = value;
	if (option == OPT_FUNCTION)
		args->slowest.function = value;
	return option == OPT_SLOWEST ? parse_slowest(args, value) : 0;
}

static int check(void *ctx)
{
	struct why_args *args = ctx;
	struct outlier_opts *slowest = &args->slowest;

	if (slowest->syscall && slowest->function)
		return log_error(-EINVAL, "give --syscall or --function, not both");
	if (!slowest->count && (slowest->syscall || slowest->function))
		slowest->count = SLOWEST_DEFAULT;
	if (args->steps + args->causes + (slowest->count != 0) > 1)
		return log_error(-EINVAL, "give only one of --steps, --causes and --slowest");
	return 0;
}

static int explain_slowest(const struct why_args *args, struct reading *reading)
{
	struct outliers outliers;
	int err = outliers__find(&outliers, &reading->replay, &args->slowest);

	if (!err)
		err = reading->format == PRINT_TEXT ? print_outliers(stdout, &outliers) :
						      outliers__tabulate(&outliers, reading->sink);
	outliers__clear(&outliers);
	return err;
}

static int list_steps(struct reading *reading, const struct path_query *query)
{
	struct path path = { &reading->replay, *query };
	const int err = path__tabulate(&path, reading->sink);

	if (!err && path.met_loss)
		log_warning("the path meets lost events, and is unknown there");
	path__clear(&path);
	return err;
}

static int explain(const struct why_args *args, struct reading *reading,
		   const struct path_query *query)
{
	struct explanation explanation;
	int err = explanation__make(&explanation, &reading->replay, query);

	if (!err)
		err = args->causes ? explanation__tabulate(&explanation, reading->sink) :
				     print_explanation(stdout, &explanation);
	explanation__clear(&explanation);
	return err;
}

static int run(void *ctx, struct reading *reading)
{
	const struct why_args *args = ctx;
	struct path_query query;
	int err;

	if (args->slowest.count)
		return explain_slowest(args, reading);
	err = path_query__choose(&query, &reading->replay);
	if (err)
		return err;
	if (args->steps || (reading->format != PRINT_TEXT && !args->causes))
		return list_steps(reading, &query);
	return explain(args, reading, &query);
}

int cmd_why(int argc, char **argv)
{
	static const struct option options[] = {
		{ "steps", no_argument, NULL, OPT_STEPS },
		{ "causes", no_argument, NULL, OPT_CAUSES },
		{ "slowest", optional_argument, NULL, OPT_SLOWEST },
		{ "syscall", required_argument, NULL, OPT_SYSCALL },
		{ "function", required_argument, NULL, OPT_FUNCTION },
		{ 0 },
	};
	static const struct reading_command command = {
		.synopsis =
			"weft why [OPTION...] [FILE]\n\n"
			"Explains a thread's time: follows each of its waits to whoever ended it, and that\n"
			"one's waits in turn. --tid, --task, --pid or --comm name the thread. With none, it\n"
			"explains what set the wall time of the recorded command.",
		.examples = "  weft why\n"
			    "  weft why --tid 4312 --from 1.5s --to 1.6s\n"
			    "  weft why --slowest 10 --syscall fsync\n"
			    "  weft why --comm flusher --causes --json\n",
		.options = options,
		.options_help =
			"  --steps          list the steps of the path; --json and --csv do so too\n"
			"  --causes         list every cause as a row\n"
			"  --slowest [N]    explain the N (5) longest busy spans between idle waits\n"
			"  --syscall NAME   ...or the longest calls of a syscall\n"
			"  --function GLOB  ...or of traced functions\n",
		.parse = parse,
		.check = check,
		.run = run,
	};
	struct why_args args = { .argv = argv };

	return reading_command__main(&command, &args, argc, argv);
}
