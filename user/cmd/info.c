#include "analysis/reports/reports.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"

static int parse(void *maps, int option UNUSED, const char *value UNUSED)
{
	*(bool *)maps = true;
	return 0;
}

static int run(void *maps, struct reading *reading)
{
	return (*(bool *)maps ? analyze_maps : analyze_info)(&reading->replay, reading->sink);
}

static const struct option_desc options[] = {
	{ OPT_OWN, "maps", NULL,
	  "list each mapped file, its build id, and where its symbols came from" },
	{ 0 },
};

int cmd_info(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft info [OPTION...] [FILE]\n\n"
			"Shows what was recorded, where, and whether any of it was lost. The figures\n"
			"are always those of the whole capture.",
		.examples = "  weft info\n"
			    "  weft info --json build.data | jq .lost\n",
		.options = options,
		.parse = parse,
		.verify = true,
		.orders_rows = true,
		.run = run,
	};
	bool maps = false;

	return reading_command__main(&command, &maps, argc, argv);
}
