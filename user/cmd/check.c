#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/cmd.h"
#include "output/printer.h"
#include "record/collector.h"

static const char help[] =
	"usage: weft check [--json | --csv]\n"
	"\n"
	"Shows what this kernel offers, and what weft does without each missing piece. Then it\n"
	"loads its programs, to see that the kernel takes them. It records nothing.\n"
	"\n"
	"Example:\n"
	"  sudo weft check\n";

static const struct column columns[] = {
	{ "feature", "FEATURE", VALUE_TEXT },
	{ "available", "AVAILABLE", VALUE_BOOL },
	{ "lacks", "LACKS", VALUE_TEXT, COLUMN_SPARSE },
	{ "without", "WITHOUT IT", VALUE_TEXT },
};

static const struct table table = { TABLE("features", columns) };

static int print_features(const struct features *features, struct sink *sink)
{
	int err = sink__begin(sink, &table);

	for (enum feature feature = 0; !err && feature < FEATURES; feature++) {
		const char *lack = features__lack(features, feature);
		const struct cell row[] = {
			cell__text(feature_descs[feature].name),
			cell__number(!lack),
			cell__text(lack),
			cell__text(feature_descs[feature].without),
		};

		err = sink__row(sink, row);
	}
	return err ?: sink__end(sink);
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
	err = err ?: print_features(features, sink);
	err = err ?: collector__new(&opts, features, NULL, &collector);
	if (!err && format == PRINT_TEXT)
		puts("\nThe programs load and attach: this machine can record.");

	collector__delete(collector);
	sink__delete(sink);
	features__delete(features);
	return err;
}

int cmd_check(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "csv", no_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	enum print_format format = PRINT_TEXT;
	int option;

	argv[0] = "weft";
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (option == '?')
			return EXIT_USAGE;
		format = option == 'j' ? PRINT_JSON : PRINT_CSV;
	}
	if (optind < argc) {
		log_info("check takes no argument, but got '%s'", argv[optind]);
		return EXIT_USAGE;
	}
	return cmd__status(check(format));
}
