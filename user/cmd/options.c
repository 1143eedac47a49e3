#include "cmd/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/strbuf.h"
#include "base/vec.h"
#include "cmd/cmd.h"

typedef VEC(struct option_desc) option_list_t;

struct parser {
	const struct command_line *line;
	option_list_t all;
	VEC(struct option) longs;
	struct strbuf letters;
};

static int argument_of(const struct option_desc *option)
{
	if (!option->value)
		return no_argument;
	return option->value[0] == '[' ? optional_argument : required_argument;
}

static int add_option(struct parser *parser, struct option_desc option)
{
	const struct option long_form = { option.name, argument_of(&option), NULL, option.id };

	if (option.id < OPT_LONG)
		strbuf__printf(&parser->letters, "%c%s", option.id, option.value ? ":" : "");
	if (vec__push(&parser->all, option) || vec__push(&parser->longs, long_form))
		return -ENOMEM;
	return parser->letters.err;
}

static int add_options(struct parser *parser)
{
	const struct command_line *line = parser->line;
	int err = 0;

	strbuf__puts(&parser->letters, line->takes_command ? "+:" : ":");
	for (size_t i = 0; i < OPTION_LISTS_MAX; i++) {
		for (const struct option_desc *own = line->lists[i]; !err && own && own->name;
		     own++)
			err = add_option(parser, *own);
	}
	if (!err)
		err = add_option(parser,
				 (struct option_desc){ 'h', "help", NULL, "show this help" });
	if (err)
		return err;
	return vec__push(&parser->longs, (struct option){ 0 });
}

/* Returns its width. */
static int print_name(const struct option_desc *option)
{
	int width = 0;

	if (option->id < OPT_LONG)
		width += printf("-%c, ", option->id);
	width += printf("--%s", option->name);
	if (option->value)
		width += printf("%s%s", strncmp(option->value, "[=", 2) ? " " : "", option->value);
	return width;
}

static void print_description(const char *help, int width, int column)
{
	printf("%*s", width < column ? column - width : 2, "");
	for (; *help; help++) {
		putchar(*help);
		if (*help == '\n')
			printf("%*s", column, "");
	}
	putchar('\n');
}

static int print_help(const struct parser *parser)
{
	const struct command_line *line = parser->line;
	int width = 0;

	printf("usage: %s\n\nOptions:\n", line->usage);
	vec__for_each(&parser->all, option) {
		if (width)
			width += printf(", ");
		else
			width = printf(line->takes_command && option->id >= OPT_LONG ? "      " :
										       "  ");
		width += print_name(option);
		if (option->help) {
			print_description(option->help, width, (int)line->help_column);
			width = 0;
		}
	}
	printf("\nExamples:\n%s", line->examples);
	return HELP_SHOWN;
}

/* Whether getopt has refused a letter. Within a cluster of them, it has not left the word yet. */
static bool refused_a_letter(const struct parser *parser)
{
	vec__for_each(&parser->all, option) {
		if (option->id == optopt)
			return false;
	}
	return optopt;
}

static int refuse(const struct parser *parser, int found, char **argv)
{
	if (found == ':')
		return log_error(-EINVAL, "%s needs a value. See 'weft %s --help'",
				 argv[optind - 1], argv[0]);
	if (refused_a_letter(parser))
		return log_error(-EINVAL, "unknown option '-%c'. See 'weft %s --help'", optopt,
				 argv[0]);
	return log_error(-EINVAL, "unknown option '%s'. See 'weft %s --help'", argv[optind - 1],
			 argv[0]);
}

static bool is_comment(const char *word)
{
	return !strncmp(word, "--", 2) && strpbrk(word, " \t\n");
}

static int parse(struct parser *parser, void *ctx, int argc, char **argv)
{
	const struct command_line *line = parser->line;
	const char *letters = strbuf__text(&parser->letters);
	bool wants_comment = line->takes_comment;
	int found, err = 0;

	while (!err &&
	       (found = getopt_long(argc, argv, letters, parser->longs.items, NULL)) != -1) {
		if (found == 'h') {
			err = print_help(parser);
		} else if (found != '?' && found != ':') {
			err = line->take(ctx, found, optarg);
		} else if (wants_comment && !optopt && is_comment(argv[optind - 1])) {
			err = line->take(ctx, OPT_COMMENT, argv[optind - 1]);
			wants_comment = false;
		} else {
			err = refuse(parser, found, argv);
		}
	}
	return err;
}

int command_line__parse(const struct command_line *line, void *ctx, int argc, char **argv)
{
	struct parser parser = { line };
	const int result = add_options(&parser) ?: parse(&parser, ctx, argc, argv);

	vec__free(&parser.all);
	vec__free(&parser.longs);
	strbuf__free(&parser.letters);
	return result;
}

int command_line__status(int result)
{
	if (result > 0)
		return EXIT_SUCCESS;
	return result == -EINVAL ? EXIT_USAGE : cmd__status(result);
}
