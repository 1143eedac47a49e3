#include <errno.h>
#include <string.h>

#include "analysis/requests/route.h"
#include "analysis/why/causes.h"
#include "base/log.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "text/explanation.h"
#include "text/goroutine_trail.h"
#include "text/outliers.h"

#define SLOWEST_DEFAULT 5
#define SLOWEST_MAX	1000

enum {
	OPT_STEPS = OPT_OWN,
	OPT_CAUSES,
	OPT_SLOWEST,
	OPT_SYSCALL,
	OPT_FUNCTION,
	OPT_REQUEST,
	OPT_GOROUTINE,
};

struct why_args {
	bool steps;
	bool causes;
	struct outlier_opts slowest;
	uint64_t request;
	uint64_t goroutine;
	char **argv;
};

/*
 * getopt takes an optional value only after '='. A file whose name is a number needs its ./ here.
 */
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
	if (option == OPT_REQUEST &&
	    (parse_number(value, UINT64_MAX, &args->request) || !args->request))
		return log_error(-EINVAL, "--request: '%s' is no id; 'weft requests' lists them",
				 value);
	if (option == OPT_GOROUTINE &&
	    (parse_number(value, UINT64_MAX, &args->goroutine) || !args->goroutine))
		return log_error(-EINVAL,
				 "--goroutine: '%s' is no id; see 'weft report --by goroutine'",
				 value);
	return option == OPT_SLOWEST ? parse_slowest(args, value) : 0;
}

static int check(void *ctx, const struct reading_args *common)
{
	struct why_args *args = ctx;
	struct outlier_opts *slowest = &args->slowest;

	if (slowest->syscall && slowest->function)
		return log_error(-EINVAL, "give --syscall or --function, not both");
	if (!slowest->count && (slowest->syscall || slowest->function))
		slowest->count = SLOWEST_DEFAULT;
	if (args->steps + args->causes + (slowest->count != 0) > 1)
		return log_error(-EINVAL, "give only one of --steps, --causes and --slowest");
	if (args->goroutine && (slowest->count || args->request))
		return log_error(-EINVAL, "--goroutine goes with neither --slowest nor --request");
	if (args->request &&
	    (slowest->count || common->replay.from.text || common->replay.to.text ||
	     !task_filter__is_empty(&common->replay.filter)))
		return log_error(-EINVAL,
				 "--request has its own thread and range, and goes with no other");
	return 0;
}

static int explain_slowest(const struct why_args *args, struct reading *reading)
{
	struct outliers outliers;
	int err = outliers__find(&outliers, &reading->replay, &args->slowest);

	if (!err)
		err = reading__wants_rows(reading) ? outliers__tabulate(&outliers, reading->sink) :
						     print_outliers(stdout, &outliers);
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

static int explain_goroutine(const struct why_args *args, struct reading *reading)
{
	struct trail trail;
	int err = trail__follow(&trail, &reading->replay, args->goroutine);

	if (!err && !args->steps && !args->causes && !reading__wants_rows(reading))
		err = print_trail(stdout, &trail);
	else if (!err)
		err = trail__tabulate(&trail, args->causes ? &trail.causes : &trail.steps,
				      reading->sink);
	trail__clear(&trail);
	return err;
}

static int run(void *ctx, struct reading *reading)
{
	const struct why_args *args = ctx;
	struct replay *replay = &reading->replay;
	leg_list_t legs = { 0 };
	struct path_query query;
	int err;

	replay__want_commands(replay);
	if (args->slowest.count)
		return explain_slowest(args, reading);
	if (args->goroutine)
		return explain_goroutine(args, reading);
	err = args->request ? 0 : replay__keep_to_tasks(replay);
	if (!err)
		err = route__choose(replay, args->request, &query, &legs);
	if (!err && (args->steps || (reading__wants_rows(reading) && !args->causes)))
		err = list_steps(reading, &query);
	else if (!err)
		err = explain(args, reading, &query);
	vec__free(&legs);
	return err;
}

static const struct option_desc options[] = {
	{ OPT_STEPS, "steps", NULL, "list the steps of the path; --json and --csv do so too" },
	{ OPT_CAUSES, "causes", NULL, "list every cause as a row" },
	{ OPT_SLOWEST, "slowest", "[N]",
	  "explain the N (5) longest busy spans between idle waits" },
	{ OPT_SYSCALL, "syscall", "NAME", "...or the longest calls of a syscall" },
	{ OPT_FUNCTION, "function", "GLOB", "...or of traced functions" },
	{ OPT_REQUEST, "request", "ID", "follow one of those that 'weft requests' lists" },
	{ OPT_GOROUTINE, "goroutine", "ID",
	  "follow a goroutine's waits, from record --goroutines" },
	{ 0 },
};

int cmd_why(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft why [OPTION...] [FILE]\n\n"
			"Explains a thread's time: follows each of its waits to whoever ended it, and that\n"
			"one's waits in turn. --tid, --task, --pid or --comm name the thread. With none, it\n"
			"explains what set the wall time of the recorded command.",
		.examples = "  weft why\n"
			    "  weft why --tid 4312 --from 1.5s --to 1.6s\n"
			    "  weft why --slowest 10 --syscall fsync\n"
			    "  weft why --steps --sort time --limit 20\n"
			    "  weft why --request 1532118842\n"
			    "  weft why --comm flusher --causes --json\n",
		.options = options,
		.parse = parse,
		.check = check,
		.shows_stacks = true,
		.orders_rows = true,
		.run = run,
	};
	struct why_args args = { .argv = argv };

	return reading_command__main(&command, &args, argc, argv);
}
