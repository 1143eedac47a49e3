#include "seal/seal.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/units.h"
#include "base/vec.h"
#include "cmd/cmd.h"

static const char usage[] =
	"usage: weft seal [OPTION...] [FILE]\n"
	"\n"
	"Finishes a capture that was recorded with --raw, or interrupted: puts its events in\n"
	"order, unwinds and names its stacks, and drops their memory. The file is replaced only\n"
	"once the new one is whole. FILE defaults to " DEFAULT_CAPTURE ".\n"
	"\n"
	"Options:\n"
	"  --sysroot DIR    the recorded machine's files are under this directory\n"
	"  --debug-dir DIR  look here too for separate debug files; may be repeated\n"
	"  --lines          add source lines and inlined functions to the stacks\n"
	"  -h, --help       show this help\n"
	"\n"
	"Examples:\n"
	"  weft seal\n"
	"  weft seal --lines --sysroot /mnt/image --debug-dir ./debug server.data\n";

struct arguments {
	struct seal_opts opts;
	VEC(const char *) debug_dirs;
	bool help;
};

/* Sealing drops what it could not use, so a mistyped directory must not get that far. */
static int check_directory(const char *option, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		log_error(-errno, "%s: cannot use %s: %m", option, path);
	else if (!S_ISDIR(status.st_mode))
		log_error(-ENOTDIR, "%s: cannot use %s: %m", option, path);
	else
		return 0;
	return -EINVAL;
}

static int add_debug_dir(struct arguments *args, const char *path)
{
	return check_directory("--debug-dir", path) ?: vec__push(&args->debug_dirs, path);
}

static int parse_option(struct arguments *args, int option, const char *word)
{
	switch (option) {
	case 's':
		args->opts.sysroot = optarg;
		return check_directory("--sysroot", optarg);
	case 'd':
		return add_debug_dir(args, optarg);
	case 'l':
		args->opts.lines = true;
		return 0;
	case 'h':
		args->help = true;
		return 0;
	case ':':
		return log_error(-EINVAL, "%s needs a value. See 'weft seal --help'", word);
	default:
		return log_error(-EINVAL, "unknown option '%s'. See 'weft seal --help'", word);
	}
}

static int parse_arguments(struct arguments *args, int argc, char **argv)
{
	static const struct option options[] = {
		{ "sysroot", required_argument, NULL, 's' },
		{ "debug-dir", required_argument, NULL, 'd' },
		{ "lines", no_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option, err = 0;

	while (!err && (option = getopt_long(argc, argv, ":h", options, NULL)) != -1)
		err = parse_option(args, option, argv[optind - 1]);
	if (!err && argc - optind > 1)
		return log_error(-EINVAL, "seal takes one file. See 'weft seal --help'");
	err = err ?: vec__push(&args->debug_dirs, NULL);
	args->opts.debug_dirs = args->debug_dirs.items;
	args->opts.path = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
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
	int status = EXIT_SUCCESS;

	if (err)
		status = err == -EINVAL ? EXIT_USAGE : cmd__status(err);
	else if (args.help)
		fputs(usage, stdout);
	else
		status = cmd__status(seal(&args.opts));
	vec__free(&args.debug_dirs);
	return status;
}
