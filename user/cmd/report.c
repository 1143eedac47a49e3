#include <errno.h>

#include "analysis/analysis.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "output/overview.h"

struct report {
	const char *name;
	int (*analyze)(struct replay *replay, struct sink *sink);
};

static const struct report reports[] = {
	{ "thread", analyze_threads },	 { "cpu", analyze_cpus },
	{ "syscall", analyze_syscalls }, { "irq", analyze_irqs },
	{ "latency", analyze_latency },
};

struct report_args {
	const struct report *by;
};

static int parse(void *ctx, int option UNUSED, const char *value)
{
	struct report_args *args = ctx;
	struct strbuf names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(reports); i++) {
		if (!strcmp(value, reports[i].name)) {
			args->by = &reports[i];
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(reports); i++)
		strbuf__printf(&names, "%s%s", i ? ", " : "", reports[i].name);
	log_error(-EINVAL, "--by: there is no table '%s'. Choose from: %s", value,
		  strbuf__text(&names));
	strbuf__free(&names);
	return -EINVAL;
}

static int run(void *ctx, struct reading *reading)
{
	const struct report_args *args = ctx;
	struct summary summary;

	if (args->by)
		return args->by->analyze(&reading->replay, reading->sink);
	if (reading->format != PRINT_TEXT)
		return analyze_threads(&reading->replay, reading->sink);
	return summary__collect(&summary, &reading->replay) ?:
		       print_overview(stdout, &reading->replay, &summary);
}

int cmd_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "by", required_argument, NULL, OPT_OWN },
		{ 0 },
	};
	static const struct reading_command command = {
		.synopsis =
			"weft report [--by TABLE] [OPTION...] [FILE]\n\n"
			"Shows where the time went. Without --by that is a summary on one screen, or\n"
			"with --json or --csv the table by thread.",
		.options = options,
		.options_help =
			"  --by thread      each thread's time in each state, its switches and its faults\n"
			"  --by cpu         each CPU's time in each state\n"
			"  --by syscall     count, errors and duration of each syscall\n"
			"  --by irq         count and duration of each irq, vector, softirq and trap\n"
			"  --by latency     each thread's waits for a CPU\n",
		.examples = "  weft report\n"
			    "  weft report --by syscall --comm 'redis*'\n"
			    "  weft report --by thread --from 1.5s --to 2s --csv build.data\n",
		.parse = parse,
		.run = run,
	};
	struct report_args args = { 0 };

	return reading_command__main(&command, &args, argc, argv);
}
