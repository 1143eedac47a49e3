#include "analysis/reports/state.h"

#include <errno.h>

#include "base/log.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"

static int parse(void *ctx, int option UNUSED, const char *value)
{
	return reading__parse_time("--at", value, ctx);
}

static int check(void *ctx, const struct reading_args *common UNUSED)
{
	const struct time_arg *at = ctx;

	if (!at->text)
		return log_error(-EINVAL, "state needs a time, as in: weft state --at 1.5s");
	return 0;
}

static int run(void *ctx, struct reading *reading)
{
	const struct replay_opts *opts = reading->replay.opts;
	uint64_t time_ns = 0;
	int err;

	if (opts->from.text || opts->to.text)
		log_warning("state shows the one instant of --at, whatever --from and --to say");
	err = replay__resolve(&reading->replay, "--at", ctx, &time_ns);
	if (err)
		return err;
	return analyze_state(&reading->replay, time_ns,
			     reading->format == PRINT_TEXT ? STATE_FOR_PEOPLE : STATE_FOR_PROGRAMS,
			     reading->sink);
}

static const struct option_desc options[] = {
	{ OPT_OWN, "at", "TIME",
	  "the instant, with the events that happened in it; TIME as for --from" },
	{ 0 },
};

int cmd_state(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft state --at TIME [OPTION...] [FILE]\n\n"
			"Shows one instant: what each CPU ran and who was queued for it, what each task\n"
			"was in and for how long, and the interrupts, faults and disks that were busy.",
		.examples = "  weft state --at 1.5s\n"
			    "  weft state --at @81234567890 --pid 412\n"
			    "  weft state --at 250ms --json | jq 'select(.state == \"blocked\")'\n",
		.options = options,
		.parse = parse,
		.check = check,
		.shows_stacks = true,
		.run = run,
	};
	struct time_arg at = { 0 };

	return reading_command__main(&command, &at, argc, argv);
}
