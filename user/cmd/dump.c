#include "analysis/reports/reports.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "ui/twin.h"

static int admit_row(void *twin)
{
	return twin__next_row(twin);
}

static int run(void *ctx UNUSED, struct reading *reading)
{
	struct twin twin = { reading->printer };
	const struct row_gate gate = { admit_row, &twin };

	if (reading->order.sort || reading->order.limit)
		return analyze_events(&reading->replay, NULL, reading->sink);
	return twin__finish(&twin, analyze_events(&reading->replay, &gate, twin.printer));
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
		.forks = true,
		.keeps_to_tasks = true,
		.run = run,
	};

	return reading_command__main(&command, NULL, argc, argv);
}
