#include <errno.h>

#include "analysis/profiles/flat.h"
#include "analysis/reports/reports.h"
#include "base/units.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "text/stack_tree.h"

#define FLAT_ROWS_DEFAULT 25

enum {
	OPT_MIN_PERCENT = OPT_OWN,
	OPT_FLAT,
	OPT_INVERT,
	OPT_CALLERS,
	OPT_CALLEES,
	OPT_FOCUS,
	OPT_IGNORE,
	OPT_DEPTH,
	OPT_BY,
	OPT_RECURSION,
	OPT_KIND, /* plus an enum profile_kind */
};

struct stacks_args {
	enum profile_kind kind;
	bool has_kind;
	double min_percent;
	bool has_min_percent;
	bool flat;
	bool has_recursion;
	struct shape shape;
};

static int parse_grouping(const char *text, enum grouping *grouping)
{
	static const char *const names[] = { "function", "binary", "source" };

	for (*grouping = 0; *grouping < ARRAY_SIZE(names); ++*grouping) {
		if (!strcmp(text, names[*grouping]))
			return 0;
	}
	return log_error(-EINVAL, "--by: '%s' is not function, binary or source", text);
}

static int parse_kind(struct stacks_args *args, enum profile_kind kind)
{
	if (args->has_kind && args->kind != kind)
		return log_error(
			-EINVAL,
			"choose one of --wall, --on-cpu, --off-cpu, --wakers, --syscalls and --faults");
	args->kind = kind;
	args->has_kind = true;
	return 0;
}

static int parse(void *ctx, int option, const char *value)
{
	struct stacks_args *args = ctx;
	struct shape *shape = &args->shape;

	switch (option) {
	case OPT_MIN_PERCENT:
		args->has_min_percent = true;
		return parse_min_percent(value, &args->min_percent);
	case OPT_FLAT:
		args->flat = true;
		return 0;
	case OPT_INVERT:
		shape->inverts = true;
		return 0;
	case OPT_CALLERS:
		shape->callers = value;
		return 0;
	case OPT_CALLEES:
		shape->callees = value;
		return 0;
	case OPT_FOCUS:
		return vec__push(&shape->focus, value);
	case OPT_IGNORE:
		return vec__push(&shape->ignore, value);
	case OPT_DEPTH:
		if (parse_number(value, UINT32_MAX, &shape->depth) || !shape->depth)
			return log_error(-EINVAL, "--depth: '%s' is not a number above 0", value);
		return 0;
	case OPT_BY:
		return parse_grouping(value, &shape->grouping);
	case OPT_RECURSION:
		args->has_recursion = true;
		shape->folds_recursion = !strcmp(value, "fold");
		if (!shape->folds_recursion && strcmp(value, "keep") != 0)
			return log_error(-EINVAL, "--recursion: '%s' is neither fold nor keep",
					 value);
		return 0;
	default:
		return parse_kind(args, option - OPT_KIND);
	}
}

static int check(void *ctx, const struct reading_args *common)
{
	struct stacks_args *args = ctx;
	struct shape *shape = &args->shape;
	const bool is_tree = !args->flat && common->format == PRINT_TEXT;

	if (shape->callers && shape->callees)
		return log_error(-EINVAL, "give --callers or --callees, not both");
	if (args->flat && (shape->inverts || shape->depth || args->has_min_percent))
		return log_error(
			-EINVAL,
			"--invert, --depth and --min-percent are for the tree. With --flat, use --sort and --limit");
	if (is_tree && common->order.sort)
		return log_error(
			-EINVAL,
			"the tree has its heaviest branches first. For --sort, add --flat");
	shape->inverts |= shape->callers && !args->flat;
	if (!args->has_recursion)
		shape->folds_recursion = is_tree;
	return 0;
}

static int show(const struct stacks_args *args, struct reading *reading,
		const struct profile *profile)
{
	const struct stack_tree_opts tree = {
		reading->has_limit && !args->has_min_percent ? 0 : args->min_percent,
		reading->order.limit,
	};

	if (args->flat && reading->format == PRINT_TEXT && !reading->has_limit)
		reading->order.limit = FLAT_ROWS_DEFAULT;
	if (args->flat)
		return profile__tabulate_functions(profile, &reading->replay, args->shape.grouping,
						   reading->sink);
	if (reading->format != PRINT_TEXT)
		return profile__tabulate(profile, &reading->replay, reading->sink);
	return print_stack_tree(stdout, profile, &tree);
}

static int run(void *ctx, struct reading *reading)
{
	const struct stacks_args *args = ctx;
	struct profile profile;
	int err = profile__collect(&profile, &reading->replay, args->kind);

	if (!err && reading->format == PRINT_TEXT)
		profile__tell_of_missing_names(&profile, &reading->replay);
	if (!err)
		err = profile__shape(&profile, &reading->replay, &args->shape);
	if (!err)
		err = show(args, reading, &profile);
	profile__clear(&profile);
	return err;
}

static const struct option_desc options[] = {
	{ OPT_KIND + PROFILE_WALL, "wall", NULL, "all of the threads' time (the default)" },
	{ OPT_KIND + PROFILE_ON_CPU, "on-cpu", NULL, "their time on a CPU, by samples" },
	{ OPT_KIND + PROFILE_OFF_CPU, "off-cpu", NULL, "their waits, and their waits for a CPU" },
	{ OPT_KIND + PROFILE_WAKERS, "wakers", NULL,
	  "their waits, by the stack of whoever ended each" },
	{ OPT_KIND + PROFILE_SYSCALLS, "syscalls", NULL,
	  "the stacks of 'record --stack-on syscall:NAME'" },
	{ OPT_KIND + PROFILE_FAULTS, "faults", NULL, "the stacks of 'record --stack-on fault'" },
	{ OPT_FLAT, "flat", NULL, "list the functions by their own time, with their total time" },
	{ OPT_INVERT, "invert", NULL, "turn the tree round: callees come before their callers" },
	{ OPT_CALLERS, "callers", "GLOB", "who calls this function" },
	{ OPT_CALLEES, "callees", "GLOB", "what it calls" },
	{ OPT_FOCUS, "focus", "GLOB",
	  "only the stacks that have such a function; may be repeated" },
	{ OPT_IGNORE, "ignore", "GLOB", "leave those out; may be repeated" },
	{ OPT_BY, "by", "function|binary|source", "what a frame or a row stands for" },
	{ OPT_DEPTH, "depth", "N", "show only the first N frames of each stack" },
	{ OPT_RECURSION, "recursion", "fold|keep",
	  "show its levels as one, as the tree does, or each, as rows do" },
	{ OPT_MIN_PERCENT, "min-percent", "N",
	  "in the tree, fold branches with less of the time (default 1)" },
	{ 0 },
};

int cmd_stacks(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft stacks [--wall | --on-cpu | --off-cpu | --wakers] [OPTION...] [FILE]\n\n"
			"Shows in which functions the threads ran and waited, as a tree for each name\n"
			"or as a list. The capture must have been recorded with -g or --light.",
		.options = options,
		.examples = "  weft stacks --flat --on-cpu\n"
			    "  weft stacks --callers malloc --depth 3\n"
			    "  weft stacks --off-cpu --comm 'redis*'\n"
			    "  weft stacks --wakers --tid 412 --from 1.5s --to 2s\n"
			    "  weft stacks --on-cpu --json | jq 'select(.ended != \"root\")'\n",
		.parse = parse,
		.check = check,
		.shows_stacks = true,
		.orders_rows = true,
		.keeps_to_tasks = true,
		.run = run,
	};
	struct stacks_args args = { .kind = PROFILE_WALL, .min_percent = 1 };
	const int status = reading_command__main(&command, &args, argc, argv);

	vec__free(&args.shape.focus);
	vec__free(&args.shape.ignore);
	return status;
}
