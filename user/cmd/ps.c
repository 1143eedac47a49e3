#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cmd/cmd.h"
#include "cmd/reading.h"

/* 0 for a file or a pipe, which get whole lines. */
static unsigned int terminal_width(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

static int run(void *ctx UNUSED, struct reading *reading)
{
	if (reading->format == PRINT_TEXT)
		return analyze_process_tree(&reading->replay, terminal_width(), reading->sink);
	return analyze_tasks(&reading->replay, reading->sink);
}

int cmd_ps(int argc, char **argv)
{
	static const struct reading_command command = {
		.synopsis =
			"weft ps [OPTION...] [FILE]\n\n"
			"Shows the processes as a tree, with their lifetimes, arguments and exit status.\n"
			"Threads are in {braces}, folded by name; --json and --csv have a row for each.",
		.examples = "  weft ps\n"
			    "  weft ps --comm 'cc1*,ld' | less -S\n"
			    "  weft ps --json | jq 'select(.exit_code > 0) | .args'\n",
		.run = run,
	};

	return reading_command__main(&command, NULL, argc, argv);
}
