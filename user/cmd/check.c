#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/cmd.h"
#include "cmd/options.h"
#include "record/family.h"
#include "record/load/collector.h"
#include "record/load/surroundings.h"
#include "text/tables/printer.h"

static const struct column columns[] = {
	{ "feature", "FEATURE", VALUE_TEXT },
	{ "available", "AVAILABLE", VALUE_BOOL },
	{ "lacks", "LACKS", VALUE_TEXT, COLUMN_SPARSE },
	{ "without", "WITHOUT IT", VALUE_TEXT },
};

static const struct table table = { TABLE("features", columns) };

static int print_feature(const struct feature *feature, const char *lack, struct sink *sink)
{
	const struct cell row[] = {
		cell__text(feature->name),
		cell__number(!lack),
		cell__text(lack),
		cell__text(feature->without),
	};

	return sink__row(sink, row);
}

static int print_features(const struct features *features, struct sink *sink)
{
	int err = sink__begin(sink, &table);

	for (size_t i = 0; !err && feature__at(i); i++)
		err = print_feature(feature__at(i), features__lack(features, feature__at(i)), sink);
	for (const struct feature *feature = surroundings; !err && feature->name; feature++)
		err = print_feature(feature, feature->find_lack(features), sink);
	if (err)
		return err;
	return sink__end(sink);
}

static int check(enum print_format format)
{
	const struct record_opts opts = { .families = FAMILIES_ALL };
	struct collector *collector = NULL;
	struct features *features = NULL;
	struct sink *sink = NULL;
	int err;

	err = features__probe(&features);
	if (!err)
		err = printer__new(&(struct printer_opts){ .format = format, .file = stdout },
				   &sink);
	if (!err)
		err = print_features(features, sink);
	if (!err)
		err = collector__new(&opts, features, NULL, &collector);
	if (!err && format == PRINT_TEXT)
		puts("\nThe programs load and attach: this machine can record.");

	collector__delete(collector);
	sink__delete(sink);
	features__delete(features);
	return err;
}

static const struct option_desc options[] = {
	{ OPT_LONG + PRINT_JSON, "json", NULL, "print an object on each line" },
	{ OPT_LONG + PRINT_CSV, "csv", NULL, "print comma-separated values" },
	{ 0 },
};

static int take_format(void *ctx, int id, char *value UNUSED)
{
	*(enum print_format *)ctx = id - OPT_LONG;
	return 0;
}

static const struct command_line command_line = {
	.usage =
		"weft check [--json | --csv]\n"
		"\n"
		"Shows what this kernel offers, which capabilities and mounts weft has, and what it does\n"
		"without each missing piece. Then it loads its programs, to see that the kernel takes them.\n"
		"It records nothing.",
	.lists = { options },
	.examples = "  sudo weft check\n",
	.help_column = 19,
	.take = take_format,
};

int cmd_check(int argc, char **argv)
{
	enum print_format format = PRINT_TEXT;
	const int result = command_line__parse(&command_line, &format, argc, argv);

	if (result)
		return command_line__status(result);
	if (optind < argc) {
		log_info("check takes no argument, but got '%s'", argv[optind]);
		return EXIT_USAGE;
	}
	return cmd__status(check(format));
}
