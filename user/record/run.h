/* What the commands that run a session share. */
#ifndef WEFT_RECORD_RUN_H
#define WEFT_RECORD_RUN_H

#include <signal.h>

#include "record/command.h"
#include "record/session.h"

/*
 * Adds SIGCHLD and the signals that end a run to the set, and blocks them all for good. It comes
 * after the command's fork, and before any thread.
 */
void take_over_process(sigset_t *signals);

bool target_has_ended(const struct record_opts *opts, struct command *command,
		      const struct session_progress *progress);

#endif
