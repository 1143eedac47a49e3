/* What the commands that run a session share. */
#ifndef WEFT_RECORD_RUN_H
#define WEFT_RECORD_RUN_H

#include <signal.h>

#include "record/session.h"
#include "record/target/command.h"

/*
 * Adds SIGCHLD, SIGUSR1, SIGUSR2 and the signals that end a run to the set, and blocks them all for
 * good. Any other signal that would kill weft, and is no crash, is ignored. It comes after the
 * command's fork, and before any thread.
 */
void take_over_process(sigset_t *signals);

bool ends_run(int number);
/* Whether a signal that ends the run is passed on. */
bool is_for_command(int number);
/* For a SIGUSR1 or SIGUSR2 that this run has no use for. */
void explain_ignored_signal(int number);

bool target_has_ended(const struct record_opts *opts, struct command *command,
		      const struct session_progress *progress);

#endif
