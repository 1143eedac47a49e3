#include <errno.h>

#include "analysis/analysis.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "output/stack_tree.h"

enum {
	OPT_MIN_PERCENT = OPT_OWN,
	OPT_KIND, /* plus an enum profile_kind */
};

struct stacks_args {
	enum profile_kind kind;
	bool has_kind;
	double min_percent;
};

static int parse_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	if (end != text && !*end && *percent >= 0 && *percent <= 100)
		return 0;
	return log_error(-EINVAL, "--min-percent: '%s' is not a number from 0 to 100", text);
}

static int parse(void *ctx, int option, const char *value)
{
	struct stacks_args *args = ctx;

	if (option == OPT_MIN_PERCENT)
		return parse_percent(value, &args->min_percent);
	if (args->has_kind && (int)args->kind != option - OPT_KIND)
		return log_error(
			-EINVAL,
			"choose one of --wall, --on-cpu, --off-cpu, --wakers, --syscalls and --faults");
	args->kind = option - OPT_KIND;
	args->has_kind = true;
	return 0;
}

static int run(void *ctx, struct reading *reading)
{
	const struct stacks_args *args = ctx;
	struct profile profile;
	int err;

	if (reading->format != PRINT_TEXT)
		return analyze_stacks(&reading->replay, args->kind, reading->sink);
	err = profile__collect(&profile, &reading->replay, args->kind) ?:
		      print_stack_tree(stdout, &profile, args->min_percent);
	profile__clear(&profile);
	return err;
}

int cmd_stacks(int argc, char **argv)
{
	static const struct option options[] = {
		{ "wall", no_argument, NULL, OPT_KIND + PROFILE_WALL },
		{ "on-cpu", no_argument, NULL, OPT_KIND + PROFILE_ON_CPU },
		{ "off-cpu", no_argument, NULL, OPT_KIND + PROFILE_OFF_CPU },
		{ "wakers", no_argument, NULL, OPT_KIND + PROFILE_WAKERS },
		{ "syscalls", no_argument, NULL, OPT_KIND + PROFILE_SYSCALLS },
		{ "faults", no_argument, NULL, OPT_KIND + PROFILE_FAULTS },
		{ "min-percent", required_argument, NULL, OPT_MIN_PERCENT },
		{ 0 },
	};
	static const struct reading_command command = {
		.synopsis =
			"weft stacks [--wall | --on-cpu | --off-cpu | --wakers] [OPTION...] [FILE]\n\n"
			"Shows in which functions the threads ran and waited, as a tree for each name.\n"
			"The capture must have been recorded with -g.",
		.options = options,
		.options_help =
			"  --wall           all of the threads' time (the default)\n"
			"  --on-cpu         their time on a CPU, by samples\n"
			"  --off-cpu        their waits, and their waits for a CPU\n"
			"  --wakers         their waits, by the stack of whoever ended each\n"
			"  --syscalls       the stacks of 'record --stack-on syscall:NAME'\n"
			"  --faults         the stacks of 'record --stack-on fault'\n"
			"  --min-percent N  in the tree, fold branches with less of the time (default 1)\n",
		.examples = "  weft stacks --off-cpu --comm 'redis*'\n"
			    "  weft stacks --wakers --tid 412 --from 1.5s --to 2s\n"
			    "  weft stacks --on-cpu --json | jq 'select(.ended != \"root\")'\n",
		.parse = parse,
		.run = run,
	};
	struct stacks_args args = { .kind = PROFILE_WALL, .min_percent = 1 };

	return reading_command__main(&command, &args, argc, argv);
}
