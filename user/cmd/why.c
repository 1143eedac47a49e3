#include <errno.h>

#include "analysis/causes.h"
#include "base/log.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "output/explanation.h"

enum {
	OPT_STEPS = OPT_OWN,
	OPT_CAUSES,
};

struct why_args {
	bool steps;
	bool causes;
};

static int parse(void *ctx, int option, const char *value UNUSED)
{
	struct why_args *args = ctx;

	args->steps |= option == OPT_STEPS;
	args->causes |= option == OPT_CAUSES;
	return 0;
}

static int check(void *ctx)
{
	const struct why_args *args = ctx;

	return args->steps && args->causes ?
		       log_error(-EINVAL, "give --steps or --causes, not both") :
		       0;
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
	const int err = path_query__choose(&query, &reading->replay);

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
			    "  weft why --comm flusher --causes --json\n",
		.options = options,
		.options_help =
			"  --steps          list the steps of the path; --json and --csv do so too\n"
			"  --causes         list every cause as a row\n",
		.parse = parse,
		.check = check,
		.run = run,
	};
	struct why_args args = { 0 };

	return reading_command__main(&command, &args, argc, argv);
}
