#include "record/run.h"

void take_over_process(sigset_t *signals)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD };

	for (size_t i = 0; i < ARRAY_SIZE(handled); i++) {
		struct sigaction inherited;

		/* Under nohup, a hang-up is not meant for us either. */
		sigaction(handled[i], NULL, &inherited);
		if (handled[i] != SIGHUP || inherited.sa_handler != SIG_IGN)
			sigaddset(signals, handled[i]);
	}
	sigprocmask(SIG_BLOCK, signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/* A cgroup can get new tasks, and the machine always has some. */
bool target_has_ended(const struct record_opts *opts, struct command *command,
		      const struct session_progress *progress)
{
	if (opts->command)
		return !command__is_running(command);
	return record_opts__has_target(opts) && !opts->cgroup && !progress->living_targets;
}
