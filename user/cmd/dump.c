#include "analysis/reports/reports.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"

static int run(void *ctx UNUSED, struct reading *reading)
{
	return analyze_events(&reading->replay, reading->sink);
}

int cmd_dump(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis = "weft dump [OPTION...] [FILE]\n\n"
			    "Prints every event, in time order.",
		.examples = "  weft dump --from 1.5s --to 1.6s\n"
			    "  weft dump --comm 'cc1*' | less\n"
			    "  weft dump --json | jq 'select(.type == \"exec\") | .args'\n",
		.orders_rows = true,
		.run = run,
	};

	return reading_command__main(&command, NULL, argc, argv);
}
