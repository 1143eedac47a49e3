#include "seal/seal.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/units.h"
#include "base/vec.h"
#include "cmd/cmd.h"
#include "cmd/helpers/debuginfod.h"
#include "cmd/options.h"

enum {
	OPT_SYSROOT = OPT_LONG,
	OPT_DEBUG_DIR,
	OPT_LINES,
	OPT_UNWINDER,
};

static const struct option_desc options[] = {
	{ OPT_SYSROOT, "sysroot", "DIR", "the recorded machine's files are under this directory" },
	{ OPT_DEBUG_DIR, "debug-dir", "DIR",
	  "look here too for separate debug files; may be repeated" },
	{ OPT_LINES, "lines", NULL, "add source lines and inlined functions to the stacks" },
	{ OPT_UNWINDER, "unwinder", "weft|libunwind",
	  "who unwinds them; libunwind is a slow second opinion" },
	{ 0 },
};

struct arguments {
	struct seal_opts opts;
	VEC(const char *) debug_dirs;
	struct debuginfod debuginfod;
};

static int add_debug_dir(struct arguments *args, const char *path)
{
	int err;

	err = check_directory("--debug-dir", path);
	if (err)
		return err;
	return vec__push(&args->debug_dirs, path);
}

/* Sealing drops what it could not use, so a mistyped directory must not get that far. */
static int take_option(void *ctx, int id, char *value)
{
	struct arguments *args = ctx;

	switch (id) {
	case OPT_SYSROOT:
		args->opts.sysroot = value;
		return check_directory("--sysroot", value);
	case OPT_DEBUG_DIR:
		return add_debug_dir(args, value);
	case OPT_LINES:
		args->opts.lines = true;
		return 0;
	default:
		return parse_unwinder(value, &args->opts.libunwind);
	}
}

static const struct command_line command_line = {
	.usage =
		"weft seal [OPTION...] [FILE]\n"
		"\n"
		"Finishes a capture that was recorded with --raw, or interrupted: puts its events in\n"
		"order, unwinds and names its stacks, and drops their memory. The file is replaced only\n"
		"once the new one is whole. A capture that is sealed already gains the names, and with\n"
		"--lines the lines, that the files at hand can give. Those that are not at hand come from\n"
		"the servers in DEBUGINFOD_URLS, if that is set. FILE defaults to weft.data.",
	.lists = { options },
	.examples = "  weft seal\n"
		    "  weft seal --debug-dir ./debug\n"
		    "  weft seal --lines --sysroot /mnt/image --debug-dir ./debug server.data\n",
	.help_column = 19,
	.take = take_option,
};

static int parse_arguments(struct arguments *args, int argc, char **argv)
{
	int err = command_line__parse(&command_line, args, argc, argv);

	if (!err && argc - optind > 1)
		return log_error(-EINVAL, "seal takes one file. See 'weft seal --help'");
	if (!err)
		err = vec__push(&args->debug_dirs, NULL);
	args->opts.debug_dirs = args->debug_dirs.items;
	args->opts.fetcher = debuginfod__init(&args->debuginfod, args->opts.lines);
	args->opts.path = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	if (!err && is_standard_stream(args->opts.path))
		return log_error(-EINVAL,
				 "seal replaces a file, and cannot take the standard input. "
				 "Save the capture first, or write ./- for a file of that name");
	return err;
}

static int seal(const struct seal_opts *opts)
{
	struct capture_totals totals;
	int err;

	/* A limit on file size is then an error like any other, which leaves no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	err = seal_capture(opts, &totals);
	if (!err)
		log_info("%s: %s, %s lost, %s", opts->path,
			 format_counted(totals.events, "event").text,
			 format_count(totals.lost).text, format_size(totals.bytes).text);
	return err;
}

int cmd_seal(int argc, char **argv)
{
	struct arguments args = { 0 };
	const int err = parse_arguments(&args, argc, argv);
	const int status = err ? command_line__status(err) : cmd__status(seal(&args.opts));

	vec__free(&args.debug_dirs);
	return status;
}
