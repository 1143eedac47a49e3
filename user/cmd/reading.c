#include "cmd/reading.h"

#include <errno.h>

#include "base/units.h"
#include "cmd/cmd.h"

#define OPTIONS_MAX 32

enum {
	OPT_FROM = 256,
	OPT_TO,
	OPT_PID,
	OPT_TID,
	OPT_TASK,
	OPT_COMM,
	OPT_JSON,
	OPT_CSV,
};

static const struct option common_options[] = {
	{ "from", required_argument, NULL, OPT_FROM },
	{ "to", required_argument, NULL, OPT_TO },
	{ "pid", required_argument, NULL, OPT_PID },
	{ "tid", required_argument, NULL, OPT_TID },
	{ "task", required_argument, NULL, OPT_TASK },
	{ "comm", required_argument, NULL, OPT_COMM },
	{ "help", no_argument, NULL, 'h' },
};

static const struct option row_options[] = {
	{ "json", no_argument, NULL, OPT_JSON },
	{ "csv", no_argument, NULL, OPT_CSV },
};

static const char common_help[] =
	"  --from TIME      start here: a span since the capture began (1.5s, 250ms), or @NS, in\n"
	"                   nanoseconds of CLOCK_MONOTONIC\n"
	"  --to TIME        stop just before this time\n"
	"  --pid PID,...    only the threads of these processes\n"
	"  --tid TID,...    only these threads\n"
	"  --task N,...     only the tasks with these serials, which unlike tids are never reused\n"
	"  --comm GLOB,...  only the tasks whose last name matches\n";

static const char row_help[] = "  --json           print an object on each line\n"
			       "  --csv            print comma-separated values\n";

struct arguments {
	struct replay_opts replay;
	const char *before;
	enum print_format format;
	bool help;
};

int reading__parse_time(const char *option, const char *text, struct time_arg *time)
{
	*time = (struct time_arg){ .text = text, .absolute = text[0] == '@' };
	if (time->absolute ? parse_number(text + 1, UINT64_MAX, &time->ns) :
			     parse_duration(text, &time->ns))
		return log_error(
			-EINVAL,
			"%s: '%s' is not a time. Give a span since the capture began, such "
			"as 1.5s or 250ms, or @NANOSECONDS of CLOCK_MONOTONIC",
			option, text);
	return 0;
}

static int parse_ids(const char *option, const char *text, struct id_list *list)
{
	char *copy = strdup(text), *rest = copy;
	int err = copy ? 0 : -ENOMEM;
	uint64_t id;

	for (const char *word; !err && (word = strsep(&rest, ","));) {
		if (parse_number(word, UINT32_MAX, &id))
			err = log_error(-EINVAL,
					"%s: '%s' is not an id. Give numbers with commas between",
					option, word);
		else
			err = vec__push(&list->ids, (uint32_t)id);
	}
	free(copy);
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

static int set_format(struct arguments *args, enum print_format format)
{
	if (args->format != PRINT_TEXT && args->format != format)
		return log_error(-EINVAL, "--json and --csv exclude each other");
	args->format = format;
	return 0;
}

static int parse_common(struct arguments *args, int option, const char *value)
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
	case OPT_JSON:
		return set_format(args, PRINT_JSON);
	case OPT_CSV:
		return set_format(args, PRINT_CSV);
	default:
		args->help = true;
		return 0;
	}
}

static int refuse_option(int option, char **argv)
{
	/* Within a cluster of letters, getopt has not yet moved on to the next word. */
	if (option != ':' && optopt && optopt < OPT_FROM && optopt != 'h')
		return log_error(-EINVAL, "unknown option '-%c'. See 'weft %s --help'", optopt,
				 argv[0]);
	if (option == ':')
		return log_error(-EINVAL, "%s needs a value. See 'weft %s --help'",
				 argv[optind - 1], argv[0]);
	return log_error(-EINVAL, "unknown option '%s'. See 'weft %s --help'", argv[optind - 1],
			 argv[0]);
}

static int parse_arguments(const struct reading_command *command, void *ctx, int argc, char **argv,
			   struct arguments *args)
{
	struct option options[OPTIONS_MAX + 1] = { 0 };
	size_t count = ARRAY_SIZE(common_options);
	char letters[OPTIONS_MAX];
	int option, err = 0;

	snprintf(letters, sizeof(letters), ":h%s", command->letters ?: "");
	memcpy(options, common_options, sizeof(common_options));
	for (size_t i = 0; !command->prints_no_rows && i < ARRAY_SIZE(row_options); i++)
		options[count++] = row_options[i];
	for (const struct option *own = command->options; own && own->name && count < OPTIONS_MAX;)
		options[count++] = *own++;

	while (!err && (option = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		if (option == '?' || option == ':')
			err = refuse_option(option, argv);
		else if (option >= OPT_OWN || (option < OPT_FROM && option != 'h'))
			err = command->parse(ctx, option, optarg);
		else
			err = parse_common(args, option, optarg);
	}
	if (!err && command->operand && optind < argc)
		err = command->parse(ctx, command->operand, argv[optind++]);
	if (!err && !args->help && command->compares) {
		if (optind == argc || argc - optind > 2)
			return log_error(-EINVAL, "%s compares two captures. See 'weft %s --help'",
					 argv[0], argv[0]);
		args->before = argv[optind++];
	}
	if (!err && argc - optind > 1)
		return log_error(-EINVAL, "%s reads one capture, but got both '%s' and '%s'",
				 argv[0], argv[optind], argv[optind + 1]);
	args->replay.path = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	args->replay.verify = command->verify;
	return err || args->help || !command->check ? err : command->check(ctx);
}

static int print_help(const struct reading_command *command)
{
	printf("usage: %s\nFILE defaults to %s.\n\nOptions:\n%s%s%s"
	       "  -h, --help       show this help\n\nExamples:\n%s",
	       command->synopsis, DEFAULT_CAPTURE, command->options_help ?: "", common_help,
	       command->prints_no_rows ? "" : row_help, command->examples);
	return EXIT_SUCCESS;
}

static int run(const struct reading_command *command, void *ctx, const struct arguments *args)
{
	struct printer_opts printer = { .format = args->format, .file = stdout };
	struct reading reading = { .format = args->format };
	struct replay_opts before = args->replay;
	int err = replay__open(&reading.replay, &args->replay);

	before.path = args->before;
	if (!err && before.path) {
		err = replay__open(&reading.before, &before);
		if (err)
			replay__close(&reading.replay);
	}
	if (err)
		return err == -EDOM ? EXIT_USAGE : cmd__status(err);
	printer.origin_ns = reading.replay.info->start_ns;
	err = printer__new(&printer, &reading.sink) ?: command->run(ctx, &reading);
	sink__delete(reading.sink);
	if (before.path)
		replay__close(&reading.before);
	replay__close(&reading.replay);
	return cmd__status(err);
}

int reading_command__main(const struct reading_command *command, void *ctx, int argc, char **argv)
{
	struct arguments args = { 0 };
	const int err = parse_arguments(command, ctx, argc, argv, &args);
	int status;

	if (err == READING_DONE)
		status = EXIT_SUCCESS;
	else if (err)
		status = err == -EINVAL ? EXIT_USAGE : cmd__status(err);
	else
		status = args.help ? print_help(command) : run(command, ctx, &args);
	task_filter__clear(&args.replay.filter);
	return status;
}
