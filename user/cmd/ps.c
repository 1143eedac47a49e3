#include "analysis/reports/reports.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "ui/pager.h"

struct ps_args {
	bool flat;
};

static int parse(void *ctx, int option UNUSED, const char *value UNUSED)
{
	((struct ps_args *)ctx)->flat = true;
	return 0;
}

static int run(void *ctx, struct reading *reading)
{
	const struct ps_args *args = ctx;

	if (args->flat || reading->order.sort || reading->has_limit)
		return analyze_processes(&reading->replay, reading->sink);
	if (reading->format == PRINT_TEXT)
		return analyze_process_tree(&reading->replay, terminal_columns(), reading->sink);
	return analyze_tasks(&reading->replay, reading->sink);
}

static const struct option_desc options[] = {
	{ OPT_OWN, "flat", NULL,
	  "list the processes without the tree, by their own CPU time;\n"
	  "--sort and --limit do so too" },
	{ 0 },
};

int cmd_ps(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft ps [OPTION...] [FILE]\n\n"
			"Shows the processes as a tree, with their lifetimes, arguments and exit status.\n"
			"CPU is a process's own time on a CPU, and TREE includes that of its descendants.\n"
			"Threads are in {braces}, folded by name; --json and --csv have a row for each.",
		.examples = "  weft ps\n"
			    "  weft ps --sort life --limit 10\n"
			    "  weft ps --comm 'cc1*,ld' | less -S\n"
			    "  weft ps --json | jq 'select(.exit_code > 0) | .args'\n",
		.options = options,
		.parse = parse,
		.orders_rows = true,
		.run = run,
	};
	struct ps_args args = { 0 };

	return reading_command__main(&command, &args, argc, argv);
}
