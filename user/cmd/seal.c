#include "seal/seal.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"
#include "cmd/cmd.h"

static const char usage[] =
	"usage: weft seal [FILE]\n"
	"\n"
	"Finishes a capture that was recorded with --raw, or interrupted: puts its events in\n"
	"order and closes it. The file is replaced only once the new one is whole.\n"
	"FILE defaults to " DEFAULT_CAPTURE ".\n";

int cmd_seal(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	struct capture_totals totals;
	struct seal_opts opts;
	int option, err;

	opterr = 0;
	option = getopt_long(argc, argv, "h", options, NULL);
	if (option == 'h') {
		fputs(usage, stdout);
		return EXIT_SUCCESS;
	}
	if (option != -1 || argc - optind > 1) {
		log_info("seal takes one file and no options. Try: weft seal --help");
		return EXIT_USAGE;
	}
	opts = (struct seal_opts){ .path = optind < argc ? argv[optind] : DEFAULT_CAPTURE };

	/* A limit on file size is then an error like any other, which leaves no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	err = seal_capture(&opts, &totals);
	if (!err)
		log_info("%s: %s events, %s lost, %s", opts.path, format_count(totals.events).text,
			 format_count(totals.lost).text, format_size(totals.bytes).text);
	return cmd__status(err);
}
