/*
 * A command's options as one table, which gives both its parser and its help. The manual page and
 * the shell's completion are made from that help.
 */
#ifndef WEFT_CMD_OPTIONS_H
#define WEFT_CMD_OPTIONS_H

#include <stdbool.h>

struct option_desc {
	int id;		   /* its letter, or else a number from OPT_LONG on */
	const char *name;  /* NULL ends a list */
	const char *value; /* as the help calls it; in [brackets] if optional; NULL for a flag */
	const char *help;  /* may have several lines; NULL if it shares that of the next option */
};

#define OPT_LONG 256

/* Stands for a word that begins with "--" but has a blank in it, as a query with a comment may. */
#define OPT_COMMENT 1

#define OPTION_LISTS_MAX 5

struct command_line {
	const char *usage; /* the help before the options, without its "usage: " */
	const struct option_desc *lists[OPTION_LISTS_MAX]; /* --help comes by itself */
	const char *examples;
	unsigned int help_column;
	bool takes_command; /* its options end at the first operand, and mostly have letters */
	bool takes_comment;
	/* Reports a bad value, as -EINVAL. */
	int (*take)(void *ctx, int id, char *value);
};

/* From command_line__parse(): it has printed the help, and there is nothing more to do. */
#define HELP_SHOWN 1

/* argv[0] is the command's name. Leaves optind at the first operand. Returns -EINVAL for misuse. */
int command_line__parse(const struct command_line *line, void *ctx, int argc, char **argv);

/* The exit status after anything but 0 from that, or from a check of what it has parsed. */
int command_line__status(int result);

#endif
