#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/edit_distance.h"
#include "base/log.h"
#include "base/util.h"
#include "cmd/cmd.h"
#include "cmd/helpers/helper.h"
#include "ui/messages.h"

#define TYPOS_MAX 2

struct command {
	const char *name;
	int (*run)(int argc, char **argv); /* NULL for a helper program */
	const char *summary;
};

static int cmd_help(int argc, char **argv);

static const struct command commands[] = {
	{ "record", cmd_record, "record a command or the whole machine (needs root)" },
	{ "top", cmd_top, "watch live where threads spend their time (needs root)" },
	{ "report", cmd_report, "show where the time went" },
	{ "why", cmd_why, "explain a slow span, down to the thread, stack and device behind it" },
	{ "view", NULL, "explore every span in a browser, with why for whatever is selected" },
	{ "requests", cmd_requests, "show the requests on TCP and Unix sockets, slowest first" },
	{ "stacks", cmd_stacks, "show the functions in which threads ran and waited" },
	{ "lines", cmd_lines, "show the hot lines of one function, beside its source" },
	{ "calls", cmd_calls,
	  "show the calls of traced functions, and how long each ran and waited" },
	{ "steps", cmd_steps, "show the slowest steps of a build, and where it left CPUs unused" },
	{ "diff", cmd_diff, "show what gained or lost time between two captures" },
	{ "ps", cmd_ps, "show the tree of processes, with lifetimes, arguments and exit status" },
	{ "state", cmd_state, "show what each CPU, task and disk was doing at one instant" },
	{ "export", cmd_export, "write a capture for Perfetto, a profiler, SQLite or a browser" },
	{ "sql", cmd_sql, "ask anything else, in SQL" },
	{ "dump", cmd_dump, "print every event" },
	{ "info", cmd_info, "show what a capture holds, and whether it is whole" },
	{ "check", cmd_check, "show what this kernel offers (needs root)" },
	{ "seal", cmd_seal, "finish a raw or interrupted capture, or add names and lines to one" },
	{ "import", cmd_import, "make a capture of a trace of LTTng's, ftrace's or perf's" },
	{ "push", NULL, "load captures into ClickHouse, to ask a whole fleet" },
	{ "draw", cmd_draw, "draw folded stacks, such as a fleet's, as a flame graph" },
	{ "help", cmd_help, "show this list, or the options of a command" },
};

static void print_usage(FILE *file)
{
	fputs("weft shows where each thread's time went, and who made it wait.\n\n"
	      "usage: weft COMMAND [OPTION...]\n\n",
	      file);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(file, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\nTo begin:\n"
	      "  sudo weft record -- make -j2\n"
	      "  weft report\n\n"
	      "'weft COMMAND --help' has a command's options and examples.\n",
	      file);
}

/* The command that a word begins, or misses by a typo or two that leave something of it. */
static const struct command *nearest_command(const char *typed)
{
	const struct command *nearest = NULL;
	size_t fewest = TYPOS_MAX + 1;

	for (size_t i = 0; *typed && i < ARRAY_SIZE(commands); i++) {
		const char *name = commands[i].name;
		const size_t typos = strncmp(name, typed, strlen(typed)) ?
					     edit_distance(typed, name) :
					     0;

		if (typos < fewest && typos < strlen(name)) {
			nearest = &commands[i];
			fewest = typos;
		}
	}
	return nearest;
}

static int run_command(int argc, char **argv)
{
	const struct command *nearest;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run ? commands[i].run(argc, argv) :
						 cmd__status(helper__require(argv));
	}
	if (helper__exec(argv))
		return EXIT_FAILURE;
	nearest = nearest_command(argv[0]);
	if (nearest)
		log_info("'%s' is not a command. Did you mean 'weft %s'?", argv[0], nearest->name);
	else
		log_info("'%s' is not a command. 'weft --help' lists them.", argv[0]);
	return EXIT_USAGE;
}

static int cmd_help(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] != '-')
		return run_command(2, (char *[]){ argv[1], "--help", NULL });
	print_usage(stdout);
	return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 1) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h"))
		return cmd_help(argc, argv);
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		puts("weft " WEFT_VERSION);
		return EXIT_SUCCESS;
	}
	return run_command(argc, argv);
}

/* Output that did not arrive is a failure, but a reader that left on purpose needs no message. */
static int flush_output(void)
{
	errno = EIO;
	if (!fflush(stdout) && !ferror(stdout))
		return 0;
	return errno == EPIPE ? -EPIPE : log_error(-errno, "cannot write the output: %m");
}

/*
 * A standard stream that is closed would lend its number to the next file, and messages would go
 * into a capture. What takes its place can be neither read nor written, and no command inherits it.
 */
static void occupy_closed_streams(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

int main(int argc, char **argv)
{
	int status;

	log__use(&messages_on_stderr);
	occupy_closed_streams();
	/* Output is UTF-8 whatever the user's locale, and its widths must be taken as such. */
	setlocale(LC_CTYPE, "C.UTF-8");
	status = dispatch(argc - 1, argv + 1);
	return flush_output() && !status ? EXIT_FAILURE : status;
}
