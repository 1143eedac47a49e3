/* What all the commands that read a capture share: their options, their help and their set-up. */
#ifndef WEFT_CMD_READING_H
#define WEFT_CMD_READING_H

#include <getopt.h>

#include "analysis/replay.h"
#include "output/printer.h"

/* A command's own options take their values from this one on. */
#define OPT_OWN 512

/* From check: the command has answered, and needs no capture. */
#define READING_DONE 1

/* The open capture, and a printer in the format that was asked for. */
struct reading {
	struct replay replay;
	struct replay before; /* only for a command that compares */
	enum print_format format;
	struct sink *sink;
};

struct reading_command {
	const char *synopsis; /* its usage line, then what it does */
	const char *examples;

	/* Optional. The options end in one of all zeros. parse reports a bad value. */
	const struct option *options;
	const char *letters; /* of short options, as for getopt() */
	const char *options_help;
	int operand; /* the option as which parse gets a word that comes before FILE */
	int (*parse)(void *ctx, int option, const char *value);
	/* Optional. Reports options that are missing or do not go together, as -EINVAL. */
	int (*check)(void *ctx);

	bool prints_no_rows; /* and so takes neither --json nor --csv */
	bool compares;	     /* takes another capture before FILE */
	bool verify;	     /* see struct replay_opts */
	int (*run)(void *ctx, struct reading *reading);
};

/* Reports a text that is no TIME. */
int reading__parse_time(const char *option, const char *text, struct time_arg *time);

/* Returns the exit status. */
int reading_command__main(const struct reading_command *command, void *ctx, int argc, char **argv);

#endif
