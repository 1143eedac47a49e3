#include "record/run.h"

#include <string.h>

#include "base/log.h"

enum signal_role {
	/* A stray signal must cost neither the recording nor, if passed on, the command's life. */
	ROLE_IGNORED,
	ROLE_NOTICED,	 /* the caller gets it, and the run goes on */
	ROLE_TIME_IS_UP, /* ends the run, and concerns weft alone */
	ROLE_STOP,	 /* ends the run, and is meant for the command too */
};

/* With the real-time signals, these are all that would kill weft and are no fault of its own. */
static const struct {
	int number;
	enum signal_role role;
} roles[] = {
	{ SIGINT, ROLE_STOP },	     { SIGTERM, ROLE_STOP },	   { SIGHUP, ROLE_STOP },
	{ SIGQUIT, ROLE_STOP },	     { SIGALRM, ROLE_TIME_IS_UP }, { SIGXCPU, ROLE_TIME_IS_UP },
	{ SIGPWR, ROLE_TIME_IS_UP }, { SIGUSR1, ROLE_NOTICED },	   { SIGUSR2, ROLE_NOTICED },
	{ SIGPIPE, ROLE_IGNORED },   { SIGXFSZ, ROLE_IGNORED },	   { SIGIO, ROLE_IGNORED },
	{ SIGVTALRM, ROLE_IGNORED }, { SIGPROF, ROLE_IGNORED },	   { SIGSTKFLT, ROLE_IGNORED },
};

static enum signal_role role_of(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (roles[i].number == number)
			return roles[i].role;
	}
	return ROLE_IGNORED;
}

void take_over_process(sigset_t *signals)
{
	struct sigaction hang_up;

	sigaddset(signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (roles[i].role == ROLE_IGNORED)
			signal(roles[i].number, SIG_IGN);
		else
			sigaddset(signals, roles[i].number);
	}
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		signal(number, SIG_IGN);
	/* Under nohup, a hang-up is not meant for us either. */
	sigaction(SIGHUP, NULL, &hang_up);
	if (hang_up.sa_handler == SIG_IGN)
		sigdelset(signals, SIGHUP);
	sigprocmask(SIG_BLOCK, signals, NULL);
}

bool ends_run(int number)
{
	return role_of(number) == ROLE_TIME_IS_UP || role_of(number) == ROLE_STOP;
}

bool is_for_command(int number)
{
	return role_of(number) == ROLE_STOP;
}

void explain_ignored_signal(int number)
{
	log_info("SIG%s is ignored%s", sigabbrev_np(number),
		 number == SIGUSR1 ? ": only 'record --flight' and top's screen save on it" : "");
}

/* A cgroup can get new tasks, and the machine always has some. */
bool target_has_ended(const struct record_opts *opts, struct command *command,
		      const struct session_progress *progress)
{
	if (opts->command)
		return !command__is_running(command);
	return record_opts__has_target(opts) && !opts->cgroup && !progress->living_targets;
}
