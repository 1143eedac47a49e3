/* What all the commands that read a capture share: their options, their help and their set-up. */
#ifndef WEFT_CMD_READING_H
#define WEFT_CMD_READING_H

#include <getopt.h>

#include "cmd/options.h"
#include "query/replay.h"
#include "text/tables/ordering.h"
#include "text/tables/printer.h"

/* A command's own options take their values from this one on. */
#define OPT_OWN 512

/* From check: the command has answered, and needs no capture. */
#define READING_DONE 1

/* What the options and operands that all commands share have said. */
struct reading_args {
	struct replay_opts replay;
	const char *path;
	enum print_format format;
	struct row_order order;
	bool has_limit; /* which may be 0 */
	bool native;
	bool no_pager;
};

/* The open capture, and a printer in the format that was asked for. */
struct reading {
	struct replay replay;
	enum print_format format;
	struct row_order order; /* that the sink keeps; a command may change it before it prints */
	bool has_limit;
	struct sink *sink;
	struct sink *printer; /* at the end of that */
};

/* For a command whose plain output is no table. */
static inline bool reading__wants_rows(const struct reading *reading)
{
	return reading->format != PRINT_TEXT || reading->order.sort || reading->has_limit;
}

struct reading_command {
	const char *synopsis; /* its usage line, then what it does */
	const char *examples;

	/* Optional. The options end in one of all zeros. parse reports a bad value. */
	const struct option_desc *options;
	int operand; /* the option as which parse gets a word that comes before FILE */
	int (*parse)(void *ctx, int option, const char *value);
	/* Optional. Takes the operands from optind on, and moves that past all but FILE. */
	int (*take_captures)(void *ctx, int argc, char **argv);
	/* Optional. Reports options that are missing or do not go together, as -EINVAL. */
	int (*check)(void *ctx, const struct reading_args *common);

	bool shows_stacks;   /* and so takes --native */
	bool prints_no_rows; /* and so takes neither --json nor --csv */
	bool orders_rows;    /* and so takes --sort and --limit */
	bool verify;	     /* looks for damage in the whole file, and not only in what it reads */
	bool keeps_to_tasks; /* all that it says is about those that pass the filter */
	bool forks;	     /* and so reads on one thread */
	int (*run)(void *ctx, struct reading *reading);
};

/* Reports a text that is no TIME. */
int reading__parse_time(const char *option, const char *text, struct time_arg *time);

/* Returns the exit status. */
int reading_command__main(const struct reading_command *command, void *ctx, int argc, char **argv);

#endif
