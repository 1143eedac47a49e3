#include "cmd/reading.h"

#include <errno.h>

#include "base/wall_clock.h"
#include "cmd/cmd.h"
#include "ui/pager.h"

#define HELP_COLUMN 19

enum {
	OPT_FROM = OPT_LONG,
	OPT_TO,
	OPT_PID,
	OPT_TID,
	OPT_TASK,
	OPT_COMM,
	OPT_CONTAINER,
	OPT_NS_PID,
	OPT_JSON,
	OPT_CSV,
	OPT_WALL_CLOCK,
	OPT_NATIVE,
	OPT_SORT,
	OPT_LIMIT,
	OPT_NO_PAGER,
};

static const struct option_desc common_options[] = {
	{ OPT_FROM, "from", "TIME",
	  "start here: a span since the capture began (1.5s, 250ms); a time by\n"
	  "the wall clock (14:03:07.250, RFC 3339, Unix time); or @NS, in nanoseconds\n"
	  "of CLOCK_MONOTONIC" },
	{ OPT_TO, "to", "TIME", "stop just before this time" },
	{ OPT_PID, "pid", "PID,...", "only the threads of these processes" },
	{ OPT_TID, "tid", "TID,...", "only these threads" },
	{ OPT_TASK, "task", "N,...",
	  "only the tasks with these serials, which unlike tids are never reused" },
	{ OPT_COMM, "comm", "GLOB,...",
	  "only the tasks whose last name, or a word of whose title, matches" },
	{ OPT_CONTAINER, "container", "NAME", "only the tasks of this container or pod" },
	{ OPT_NS_PID, "ns-pid", "PID,...", "like --pid, but as their own containers see them" },
	{ 0 },
};

static const struct option_desc stack_options[] = {
	{ OPT_NATIVE, "native", NULL,
	  "show a runtime's own frames too, and names in full, as JSON does" },
	{ 0 },
};

static const struct option_desc row_options[] = {
	{ OPT_JSON, "json", NULL, "print an object on each line" },
	{ OPT_CSV, "csv", NULL, "print comma-separated values" },
	{ OPT_WALL_CLOCK, "wall-clock", NULL, "print times of day, and in JSON and CSV Unix time" },
	{ OPT_NO_PAGER, "no-pager", NULL, "on a terminal, print long output without $PAGER" },
	{ 0 },
};

static const struct option_desc order_options[] = {
	{ OPT_SORT, "sort", "COLUMN",
	  "order the rows by a column's title or key, large amounts first;\n"
	  "COLUMN:asc and COLUMN:desc choose the direction" },
	{ OPT_LIMIT, "limit", "N", "print only the first N rows; 0 is all" },
	{ 0 },
};

int reading__parse_time(const char *option, const char *text, struct time_arg *time)
{
	*time = (struct time_arg){ .text = text, .absolute = text[0] == '@' };
	/* No capture lasts as many seconds as there have been since 1970. */
	time->wall_clock = !parse_wall_clock(text, clock_ns(CLOCK_REALTIME), &time->ns);
	if (time->wall_clock)
		return 0;
	if (time->absolute ? parse_number(text + 1, UINT64_MAX, &time->ns) :
			     parse_duration(text, &time->ns))
		return log_error(
			-EINVAL,
			"%s: '%s' is not a time. Give a span since the capture began, such "
			"as 1.5s or 250ms, a time such as 14:03:07.250 or 2026-01-31T14:03:07Z, or @NANOSECONDS of CLOCK_MONOTONIC",
			option, text);
	return 0;
}

static int parse_ids(const char *option, const char *text, struct id_list *list)
{
	const char *word = text;
	const int err = id_list__parse(list, &word);

	if (err == -EINVAL)
		return log_error(err, "%s: '%.*s' is not an id. Give numbers with commas between",
				 option, (int)strcspn(word, ","), word);
	return err;
}

/* A comma after a backslash is part of its glob. */
static int parse_globs(const char *text, struct task_filter *filter)
{
	for (const char *end = text;; text = ++end) {
		char *glob;

		for (; *end && *end != ','; end++)
			end += end[0] == '\\' && end[1];
		glob = strndup(text, (size_t)(end - text));
		if (!glob || vec__push(&filter->comms, glob)) {
			free(glob);
			return -ENOMEM;
		}
		if (!*end)
			return 0;
	}
}

static int set_format(struct reading_args *args, enum print_format format)
{
	if (args->format != PRINT_TEXT && args->format != format)
		return log_error(-EINVAL, "--json and --csv exclude each other");
	args->format = format;
	return 0;
}

static int parse_common(struct reading_args *args, int option, const char *value)
{
	struct replay_opts *opts = &args->replay;

	switch (option) {
	case OPT_FROM:
		return reading__parse_time("--from", value, &opts->from);
	case OPT_TO:
		return reading__parse_time("--to", value, &opts->to);
	case OPT_PID:
		return parse_ids("--pid", value, &opts->filter.pids);
	case OPT_TID:
		return parse_ids("--tid", value, &opts->filter.tids);
	case OPT_TASK:
		return parse_ids("--task", value, &opts->filter.tasks);
	case OPT_COMM:
		return parse_globs(value, &opts->filter);
	case OPT_CONTAINER:
		opts->filter.container = value;
		return *value ? 0 : log_error(-EINVAL, "--container: no name was given");
	case OPT_NS_PID:
		return parse_ids("--ns-pid", value, &opts->filter.ns_pids);
	case OPT_WALL_CLOCK:
		opts->wall_clock = true;
		return 0;
	case OPT_NATIVE:
		args->native = true;
		return 0;
	case OPT_SORT:
		args->order.sort = value;
		return 0;
	case OPT_LIMIT:
		args->has_limit = true;
		if (parse_number(value, UINT64_MAX, &args->order.limit))
			return log_error(-EINVAL, "--limit: '%s' is not a number of rows", value);
		return 0;
	case OPT_NO_PAGER:
		args->no_pager = true;
		return 0;
	case OPT_JSON:
		return set_format(args, PRINT_JSON);
	default:
		return set_format(args, PRINT_CSV);
	}
}

struct parsing {
	const struct reading_command *command;
	void *ctx;
	struct reading_args *args;
	bool has_operand;
};

static int take_option(void *ctx, int id, char *value)
{
	struct parsing *parsing = ctx;

	if (id >= OPT_LONG && id < OPT_OWN)
		return parse_common(parsing->args, id, value);
	if (id == OPT_COMMENT) {
		parsing->has_operand = true;
		id = parsing->command->operand;
	}
	return parsing->command->parse(parsing->ctx, id, value);
}

static int parse_options(struct parsing *parsing, int argc, char **argv)
{
	const struct reading_command *command = parsing->command;
	struct command_line line = {
		.lists = { command->options, command->shows_stacks ? stack_options : NULL,
			   common_options, command->orders_rows ? order_options : NULL,
			   command->prints_no_rows ? NULL : row_options },
		.examples = command->examples,
		.help_column = HELP_COLUMN,
		.takes_comment = command->operand,
		.take = take_option,
	};
	char *usage;
	int result;

	if (asprintf(&usage, "%s\nFILE defaults to %s, and - is the standard input.",
		     command->synopsis, DEFAULT_CAPTURE) < 0)
		return -ENOMEM;
	line.usage = usage;
	result = command_line__parse(&line, parsing, argc, argv);
	free(usage);
	return result;
}

static int parse_arguments(const struct reading_command *command, void *ctx, int argc, char **argv,
			   struct reading_args *args)
{
	struct parsing parsing = { command, ctx, args };
	int result = parse_options(&parsing, argc, argv);

	if (!result && command->operand && !parsing.has_operand && optind < argc)
		result = command->parse(ctx, command->operand, argv[optind++]);
	if (result)
		return result;
	if (command->take_captures) {
		result = command->take_captures(ctx, argc, argv);
		if (result)
			return result;
	}
	if (argc - optind > 1)
		return log_error(-EINVAL, "%s reads one capture, but got both '%s' and '%s'",
				 argv[0], argv[optind], argv[optind + 1]);
	args->replay.readable = command->shows_stacks && !args->native &&
				args->format == PRINT_TEXT;
	args->path = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	return command->check ? command->check(ctx, args) : 0;
}

static int begin(struct replay *replay, struct open_capture *capture, const char *path,
		 const struct reading_command *command, const struct reading_args *args)
{
	const int err = open_capture__open(capture, path,
					   command->verify ? CHECK_WHOLE : CHECK_AS_READ);

	if (err)
		return err;
	if (!command->forks)
		capture_reader__read_ahead(capture->reader);
	return replay__begin(replay, capture, &args->replay);
}

static int answer(const struct reading_command *command, void *ctx, const struct reading_args *args,
		  struct reading *reading)
{
	struct printer_opts printer = { args->format, stdout, { reading->replay.info->start_ns } };
	int err;

	if (args->replay.wall_clock)
		printer.clock.wall_offset_ns = replay__wall_offset(&reading->replay);
	if (!args->no_pager && !command->prints_no_rows)
		pager__start();
	err = printer__new(&printer, &reading->sink);
	reading->printer = reading->sink;
	if (!err && command->orders_rows)
		err = ordering__insert(&reading->order, &reading->sink);
	if (!err)
		err = command->run(ctx, reading);
	sink__delete(reading->sink);
	/* To leave the pager early is no failure. */
	return pager__finish() && err == -EPIPE ? 0 : err;
}

static int run(const struct reading_command *command, void *ctx, const struct reading_args *args)
{
	struct reading reading = { .format = args->format,
				   .order = args->order,
				   .has_limit = args->has_limit };
	struct open_capture capture = { 0 };
	int err = begin(&reading.replay, &capture, args->path, command, args);
	const bool is_misuse = err == -EDOM;

	if (!err && command->keeps_to_tasks)
		err = replay__keep_to_tasks(&reading.replay);
	if (!err)
		err = answer(command, ctx, args, &reading);
	replay__end(&reading.replay);
	open_capture__close(&capture);
	return is_misuse || err == -ENOKEY ? EXIT_USAGE : cmd__status(err);
}

int reading_command__main(const struct reading_command *command, void *ctx, int argc, char **argv)
{
	struct reading_args args = { 0 };
	const int result = parse_arguments(command, ctx, argc, argv, &args);
	const int status = result ? command_line__status(result) : run(command, ctx, &args);

	task_filter__clear(&args.replay.filter);
	return status;
}
