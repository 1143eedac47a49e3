#include "analysis/analysis.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"

static int run(void *ctx UNUSED, struct reading *reading)
{
	return analyze_info(&reading->replay, reading->sink);
}

int cmd_info(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft info [OPTION...] [FILE]\n\n"
			"Shows what was recorded, where, and whether any of it was lost. The figures\n"
			"are always those of the whole capture.",
		.examples = "  weft info\n"
			    "  weft info --json build.data | jq .lost\n",
		.verify = true,
		.run = run,
	};

	return reading_command__main(&command, NULL, argc, argv);
}
