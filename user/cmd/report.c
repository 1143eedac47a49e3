#include <errno.h>

#include "analysis/goroutines/sites.h"
#include "analysis/reports/reports.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"
#include "text/overview.h"

enum {
	OPT_BY = OPT_OWN,
	OPT_HISTOGRAM,
};

/* Has one of the two functions. */
struct report {
	const char *name;
	int (*analyze)(struct replay *replay, struct sink *sink);
	int (*measure)(struct replay *replay, const struct duration_opts *opts, struct sink *sink);
	bool keeps_to_tasks; /* as for a command */
};

static const struct report reports[] = {
	{ "thread", analyze_threads, .keeps_to_tasks = true },
	{ "cpu", analyze_cpus },
	{ "syscall", .measure = analyze_syscalls, .keeps_to_tasks = true },
	{ "irq", .measure = analyze_irqs },
	{ "latency", .measure = analyze_latency, .keeps_to_tasks = true },
	{ "io", .measure = analyze_io },
	{ "finding", analyze_findings },
	{ "program", analyze_programs, .keeps_to_tasks = true },
	{ "cgroup", analyze_cgroups, .keeps_to_tasks = true },
	{ "goroutine", analyze_goroutine_waits },
};

struct report_args {
	const struct report *by;
	struct duration_opts durations;
};

static int parse_table(struct report_args *args, const char *value)
{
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

static int parse(void *ctx, int option, const char *value)
{
	struct report_args *args = ctx;

	if (option == OPT_BY)
		return parse_table(args, value);
	args->durations.histogram = true;
	return 0;
}

static int check(void *ctx, const struct reading_args *common UNUSED)
{
	const struct report_args *args = ctx;

	if (args->durations.histogram && !(args->by && args->by->measure))
		return log_error(-EINVAL, "--histogram needs --by syscall, irq, latency or io");
	return 0;
}

static int tabulate(const struct report *report, const struct duration_opts *durations,
		    struct reading *reading)
{
	const int err = report->keeps_to_tasks ? replay__keep_to_tasks(&reading->replay) : 0;

	if (err)
		return err;
	if (report->measure)
		return report->measure(&reading->replay, durations, reading->sink);
	return report->analyze(&reading->replay, reading->sink);
}

static int run(void *ctx, struct reading *reading)
{
	const struct report_args *args = ctx;
	struct summary summary;
	int err;

	if (args->by || reading__wants_rows(reading))
		return tabulate(args->by ?: &reports[0], &args->durations, reading);
	err = summary__collect(&summary, &reading->replay);
	if (err)
		return err;
	return print_overview(stdout, &reading->replay, &summary);
}

static const struct option_desc options[] = {
	{ OPT_BY, "by", "thread", "each thread's time in each state, its switches and its faults" },
	{ OPT_BY, "by", "program", "the same times for each program, split at each exec" },
	{ OPT_BY, "by", "cgroup", "the same times for each cgroup, with its container" },
	{ OPT_BY, "by", "cpu", "each CPU's time in each state" },
	{ OPT_BY, "by", "syscall", "count, errors and duration of each syscall" },
	{ OPT_BY, "by", "irq", "count and duration of each irq, vector, softirq and trap" },
	{ OPT_BY, "by", "latency",
	  "each thread's waits for a CPU, and who held it in the longest" },
	{ OPT_BY, "by", "io", "count, size and duration of each disk's reads, writes and flushes" },
	{ OPT_BY, "by", "finding", "what went wrong, ranked by the time that it cost" },
	{ OPT_BY, "by", "goroutine", "where goroutines waited, for what, and how long" },
	{ OPT_HISTOGRAM, "histogram", NULL,
	  "with syscall, irq, latency or io: how the durations are spread" },
	{ 0 },
};

int cmd_report(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft report [--by TABLE [--histogram]] [OPTION...] [FILE]\n\n"
			"Shows where the time went. Without --by that is a summary on one screen, or\n"
			"with --json, --csv, --sort or --limit the table by thread.",
		.options = options,
		.examples = "  weft report\n"
			    "  weft report --by syscall --comm 'redis*'\n"
			    "  weft report --by latency --histogram --tid 412\n"
			    "  weft report --by thread --from 1.5s --to 2s --csv build.data\n",
		.parse = parse,
		.check = check,
		.orders_rows = true,
		.run = run,
	};
	struct report_args args = { 0 };

	return reading_command__main(&command, &args, argc, argv);
}
