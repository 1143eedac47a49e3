#include "ui/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

/* Leave at once if it fits the screen, and leave it on the screen. */
#define LESS_OPTIONS "FX"

/* If the shell cannot find or run the pager, the output still gets through. */
#define SCRIPT "trap : INT; (eval \"$0\"); case $? in 126 | 127) exec cat ;; esac"

static const int ending_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static pid_t pager;
static int terminal = STDOUT_FILENO;
static bool has_messages; /* the standard error goes to the pager too */

/* NULL for none. Whoever may run only weft through sudo must not get a shell by way of it. */
static const char *choose_pager(void)
{
	const char *name = getenv("WEFT_PAGER") ?: getenv("PAGER"), *kind = getenv("TERM");

	if (!isatty(STDOUT_FILENO) || !kind || !strcmp(kind, "dumb") ||
	    (name && (!*name || !strcmp(name, "cat"))))
		return NULL;
	if (getenv("SUDO_UID")) {
		if (setenv("LESSSECURE", "1", true))
			return NULL;
		name = NULL;
	}
	setenv("LESS", LESS_OPTIONS, false);
	return name ?: "command -v less >/dev/null || exit 127; exec less";
}

/* A signal handler may call this. */
static void await_pager(void)
{
	dup2(terminal, STDOUT_FILENO);
	if (has_messages)
		dup2(terminal, STDERR_FILENO);
	while (waitpid(pager, NULL, 0) < 0 && errno == EINTR)
		continue;
}

/* Otherwise the shell would take the terminal back while the pager still has it. */
static void end_after_pager(int number)
{
	await_pager();
	raise(number);
}

static void handle_signals(void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = (int)SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		sigaction(ending_signals[i], &action, NULL);
}

static bool spawn(const char *name, int input)
{
	char *const argv[] = { "sh", "-c", SCRIPT, (char *)name, NULL };
	posix_spawn_file_actions_t actions;
	int err = posix_spawn_file_actions_init(&actions);

	if (err)
		return false;
	err = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ?:
		      posix_spawn(&pager, "/bin/sh", &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return !err;
}

void pager__start(void)
{
	const char *name = choose_pager();
	int ends[2], saved;

	if (!name || pipe2(ends, O_CLOEXEC))
		return;
	saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (saved >= 0 && spawn(name, ends[0])) {
		terminal = saved;
		has_messages = isatty(STDERR_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		if (has_messages)
			dup2(ends[1], STDERR_FILENO);
		signal(SIGPIPE, SIG_IGN);
		handle_signals(end_after_pager);
	} else if (saved >= 0) {
		close(saved);
	}
	close(ends[0]);
	close(ends[1]);
}

bool pager__finish(void)
{
	if (terminal == STDOUT_FILENO)
		return false;
	fflush(stdout);
	clearerr(stdout);
	await_pager();
	handle_signals(SIG_DFL);
	close(terminal);
	terminal = STDOUT_FILENO;
	return true;
}

unsigned int terminal_columns(void)
{
	struct winsize size;

	return ioctl(terminal, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}
