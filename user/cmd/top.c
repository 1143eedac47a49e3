#include <errno.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "capture/event.h"
#include "cmd/cmd.h"
#include "cmd/flight_options.h"
#include "cmd/target_options.h"
#include "record/target/by_name.h"
#include "ui/top/run.h"

#define INTERVAL_MIN_NS (10 * NSEC_PER_MSEC)

enum {
	OPT_SORT = OPT_LONG,
	OPT_FILTER,
	OPT_BATCH,
	OPT_JSON,
	OPT_CSV,
	OPT_BY,
};

static const struct option_desc options[] = {
	{ 'e', "events", "LIST", "families to trace: " FAMILY_NAMES " (all)" },
	{ 'i', "interval", "TIME", "what the figures cover (1s)" },
	{ 'n', "count", "N", "end after N intervals" },
	{ OPT_SORT, "sort", "KEY",
	  "cpu, runnable, blocked, sleep, irq, fault, worst, tid or comm (cpu)" },
	{ OPT_FILTER, "filter", "TEXT",
	  "only threads with this in their name, or with this pid or tid" },
	{ OPT_BATCH, "batch", NULL, "print each interval as text; the default without a terminal" },
	{ OPT_JSON, "json", NULL, NULL },
	{ OPT_CSV, "csv", NULL, "print rows for programs" },
	{ OPT_BY, "by", "thread|cpu", "print only this table (for programs: thread)" },
	{ 'o', "output", "FILE",
	  "where the key s saves a capture (weft.data, then FILE.2 and so on)" },
	{ 'g', "stacks", NULL, "take stacks for that capture" },
	{ OPT_FLIGHT, "flight", "TIME", "how far back it reaches (10s)" },
	{ OPT_FLIGHT_MEMORY, "flight-memory", "SIZE", "the most memory for that (256M)" },
	{ 0 },
};

static int parse_order(const char *text, enum activity_order *order)
{
	for (*order = 0; *order < ORDERS; ++*order) {
		if (!strcmp(text, activity_order__name(*order)))
			return 0;
	}
	return log_error(
		-EINVAL,
		"--sort: '%s' is not cpu, runnable, blocked, sleep, irq, fault, worst, tid or comm",
		text);
}

static int parse_table(const char *text, const struct table **table)
{
	if (!strcmp(text, "thread"))
		*table = &activity_threads;
	else if (!strcmp(text, "cpu"))
		*table = &activity_cpus;
	else
		return log_error(-EINVAL, "--by: '%s' is not thread or cpu", text);
	return 0;
}

static int parse_option(void *ctx, int option, char *value)
{
	struct top_opts *opts = ctx;

	switch (option) {
	case 'i':
		if (parse_duration(value, &opts->interval_ns) ||
		    opts->interval_ns < INTERVAL_MIN_NS)
			return log_error(-EINVAL,
					 "-i: '%s' is not a duration of 10ms or more, such as 2s",
					 value);
		return 0;
	case 'n':
		if (parse_number(value, UINT64_MAX, &opts->count) || !opts->count)
			return log_error(-EINVAL, "-n: '%s' is not a number of 1 or more", value);
		return 0;
	case OPT_SORT:
		return parse_order(value, &opts->order);
	case OPT_FILTER:
		opts->filter = value;
		return 0;
	case OPT_BATCH:
		opts->batch = true;
		return 0;
	case OPT_JSON:
	case OPT_CSV:
		opts->format = option == OPT_JSON ? PRINT_JSON : PRINT_CSV;
		return 0;
	case OPT_BY:
		return parse_table(value, &opts->table);
	case 'o':
		if (is_standard_stream(value))
			return log_error(-EINVAL,
					 "top itself uses the standard output. Give -o a file");
		opts->record.path = value;
		return 0;
	case OPT_FLIGHT:
	case OPT_FLIGHT_MEMORY:
		return flight_options__parse(option, value, &opts->record.flight);
	default:
		return target_options__parse(option, value, &opts->record);
	}
}

static const struct command_line command_line = {
	.usage =
		"weft top [OPTION...] [-- COMMAND...]\n"
		"\n"
		"Shows live where each thread's time goes, what it waits on and who wakes it. With no\n"
		"target it watches the whole machine. The last line of the screen lists the keys.",
	.lists = { target_options, options },
	.examples = "  sudo weft top\n"
		    "  sudo weft top -g -p \"$(pidof redis-server)\" --sort worst\n"
		    "  sudo weft top --json -i 5s -n 12 --cgroup system.slice/nginx.service\n",
	.help_column = 23,
	.takes_command = true,
	.take = parse_option,
};

static int parse_and_run(int argc, char **argv, struct top_opts *opts)
{
	int status, err = command_line__parse(&command_line, opts, argc, argv);

	if (err)
		return command_line__status(err);
	if (target_options__finish(argv + optind, &opts->record))
		return EXIT_USAGE;
	if (target__resolve_name(&opts->record))
		return EXIT_FAILURE;
	opts->record.whole_machine |= !record_opts__has_target(&opts->record);
	if (opts->format != PRINT_TEXT && !opts->table)
		opts->table = &activity_threads;
	opts->batch |= opts->table || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	/* A batch saves nothing, and so need keep nothing. */
	if (opts->batch) {
		opts->record.flight.window_ns = opts->record.flight.least_ns;
		opts->record.stacks.wanted = opts->record.stacks.at_every_wait;
	}

	err = cmd__status(top_run(opts, &status));
	return status ?: err;
}

int cmd_top(int argc, char **argv)
{
	struct top_opts opts = {
		.record = target_options__defaults(),
		.interval_ns = NSEC_PER_SEC,
		.filter = "",
	};
	int status;

	opts.record.flight = FLIGHT_DEFAULTS;
	status = parse_and_run(argc, argv, &opts);
	target_options__clear(&opts.record);
	return status;
}
