#include "text/steps.h"

#include <errno.h>

#include "cmd/cmd.h"
#include "cmd/reading.h"

enum {
	OPT_ALL = OPT_OWN,
	OPT_IDLE,
	OPT_CPUS,
};

struct steps_args {
	bool all, idle;
	double cpus; /* or 0 */
};

static int parse(void *ctx, int option, const char *value)
{
	struct steps_args *args = ctx;
	char *end;

	args->all |= option == OPT_ALL;
	args->idle |= option == OPT_IDLE;
	if (option != OPT_CPUS)
		return 0;
	args->cpus = strtod(value, &end);
	if (*end || !(args->cpus > 0 && args->cpus <= CPUS_MAX))
		return log_error(-EINVAL,
				 "--cpus: '%s' is not a number of CPUs, above 0 and up to %d",
				 value, CPUS_MAX);
	return 0;
}

static int check(void *ctx, const struct reading_args *common UNUSED)
{
	const struct steps_args *args = ctx;

	if (args->all && args->idle)
		return log_error(-EINVAL, "give --all or --idle, not both");
	return 0;
}

static int run(void *ctx, struct reading *reading)
{
	const struct steps_args *args = ctx;
	struct build build;
	int err = build__analyze(&build, &reading->replay, args->cpus);

	if (!err && args->idle)
		err = build__tabulate_stretches(&build, reading->sink);
	else if (!err && (args->all || reading__wants_rows(reading)))
		err = build__tabulate_steps(&build, reading->sink);
	else if (!err)
		err = print_steps(stdout, &build);
	build__clear(&build);
	return err;
}

static const struct option_desc options[] = {
	{ OPT_ALL, "all", NULL,
	  "list every step as a row; --json, --csv, --sort and --limit do so too" },
	{ OPT_IDLE, "idle", NULL, "list every stretch with unused CPUs as a row" },
	{ OPT_CPUS, "cpus", "N", "take the build to have had N CPUs, whatever the capture says" },
	{ 0 },
};

int cmd_steps(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft steps [OPTION...] [FILE]\n\n"
			"Shows the slowest steps of a build or a script, its serial part, and the stretches\n"
			"in which it left CPUs unused, with the steps that it waited for. A step is a process,\n"
			"without the time that it waits for the others. Filters choose the steps that are listed.",
		.examples = "  weft steps\n"
			    "  weft steps --sort cpu --limit 20 --comm 'cc1*'\n"
			    "  weft steps --idle --json\n",
		.options = options,
		.parse = parse,
		.check = check,
		.orders_rows = true,
		.run = run,
	};
	struct steps_args args = { 0 };

	return reading_command__main(&command, &args, argc, argv);
}
