/* weft view: serves a capture to a browser. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <signal.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "cmd/cmd.h"
#include "cmd/options.h"
#include "helpers/view/server.h"
#include "ui/messages.h"

#define HELP_COLUMN 19

/* From here on, a capture without checkpoints makes a zoom wait. */
#define MANY_EVENTS 3000000

enum {
	OPT_PORT = OPT_LONG,
	OPT_NO_OPEN,
	OPT_NATIVE,
};

struct view_args {
	uint64_t port;
	bool no_open, native;
	const char *before, *path;
};

static int take_option(void *ctx, int id, char *value)
{
	struct view_args *args = ctx;

	args->no_open |= id == OPT_NO_OPEN;
	args->native |= id == OPT_NATIVE;
	if (id == OPT_PORT && parse_number(value, UINT16_MAX, &args->port))
		return log_error(-EINVAL, "--port: '%s' is not a number from 0 to %d", value,
				 UINT16_MAX);
	return 0;
}

static int parse_arguments(struct view_args *args, int argc, char **argv)
{
	static const struct option_desc options[] = {
		{ OPT_PORT, "port", "N", "listen on this port of 127.0.0.1 (default: a free one)" },
		{ OPT_NO_OPEN, "no-open", NULL, "only print the address" },
		{ OPT_NATIVE, "native", NULL,
		  "show a runtime's own frames too, and names in full" },
		{ 0 },
	};
	static const struct command_line line = {
		.usage =
			"weft view [OPTION...] [[BEFORE] FILE]\n\n"
			"Shows a capture in a browser: every span, and why for whatever is selected. With\n"
			"BEFORE it compares the two as well. It prints its address, and runs until Ctrl-C.\n"
			"FILE defaults to " DEFAULT_CAPTURE ", and - is the standard input.",
		.lists = { options },
		.examples = "  weft view\n"
			    "  weft view before.data after.data\n"
			    "  weft view --no-open --port 8123 server.data\n",
		.help_column = HELP_COLUMN,
		.take = take_option,
	};
	const int result = command_line__parse(&line, args, argc, argv);

	if (result)
		return result;
	if (argc - optind > 2)
		return log_error(-EINVAL, "view reads one capture or compares two, but got %d",
				 argc - optind);
	args->before = argc - optind == 2 ? argv[optind++] : NULL;
	args->path = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	if (args->before && is_standard_stream(args->before) && is_standard_stream(args->path))
		return log_error(-EINVAL, "only one capture can be the standard input");
	return 0;
}

static int open_subject(struct subject *subject, const struct view_args *args, struct jobs *jobs)
{
	int err = args->before ? open_capture__open(&subject->before, args->before, CHECK_AS_READ) :
				 0;

	if (!err)
		err = open_capture__open(&subject->capture, args->path, CHECK_AS_READ);
	if (err)
		return err;
	subject->native = args->native;
	jobs->last_kept_fd = MAX(capture_reader__fd(subject->capture.reader), STDERR_FILENO);
	if (args->before)
		jobs->last_kept_fd = MAX(jobs->last_kept_fd,
					 capture_reader__fd(subject->before.reader));
	return index__start(&subject->index, &subject->capture, jobs);
}

/* The browser is not to get the terminal, its Ctrl-C, or the signals that are blocked here. */
static void open_browser(const char *address)
{
	char *const argv[] = { "xdg-open", (char *)address, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	errno = posix_spawnp(&pid, argv[0], &actions, &attributes, argv, environ);
	if (errno)
		log_warning("cannot run xdg-open: %m. Open the address in a browser yourself");
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
}

/* Returns a descriptor that can be read once the user wants it to end. */
static int watch_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	return fd < 0 ? log_error(-errno, "cannot watch for signals: %m") : fd;
}

static int serve(struct server *server, const struct subject *subject, const struct view_args *args)
{
	const struct capture_totals *totals = subject->capture.totals;
	const int stop_fd = watch_signals();
	int err = MIN(stop_fd, 0);

	if (!err && (puts(server__address(server)) < 0 || fflush(stdout)))
		err = log_error(-errno, "cannot write the address: %m");
	if (!err && !totals->sealed && totals->events > MANY_EVENTS)
		log_info(
			"%s is not sealed, so each question reads it from its start. 'weft seal' mends that",
			args->path);
	if (!err && !args->no_open)
		open_browser(server__address(server));
	if (!err)
		err = server__run(server, stop_fd);
	if (stop_fd >= 0)
		close(stop_fd);
	return err;
}

int main(int argc, char **argv)
{
	struct subject subject = { 0 };
	struct view_args args = { 0 };
	struct server *server = NULL;
	struct jobs jobs = { 0 };
	int err;

	log__use(&messages_on_stderr);
	setlocale(LC_CTYPE, "C.UTF-8");
	argv[0] = "view";
	err = parse_arguments(&args, argc, argv);
	if (err)
		return command_line__status(err);

	err = open_subject(&subject, &args, &jobs);
	if (!err)
		err = server__new(&subject, &jobs, (uint16_t)args.port, &server);
	if (!err)
		err = serve(server, &subject, &args);
	jobs__cancel_all(&jobs);
	server__delete(server);
	index__clear(&subject.index);
	open_capture__close(&subject.capture);
	open_capture__close(&subject.before);
	return cmd__status(err);
}
