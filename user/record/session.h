/* One recording, from the kernel's programs to a raw capture. It knows nothing of signals. */
#ifndef WEFT_RECORD_SESSION_H
#define WEFT_RECORD_SESSION_H

#include <sys/types.h>

#include "record/features.h"
#include "record/options.h"
#include "symbols/binaries.h"

struct session;

struct session_progress {
	uint64_t elapsed_ns;
	uint64_t remaining_ns; /* of the duration; 0 when it is over */
	uint64_t living_targets;
	uint64_t events;
	uint64_t lost;
	uint64_t lost_stacks; /* among those */
	uint64_t bytes;
};

/*
 * Gets everything ready that takes time. The arguments outlive the session, which has the binaries
 * to itself meanwhile, and leaves in them the files that were mapped. command_pid may be 0.
 */
int session__new(const struct record_opts *opts, const struct features *features,
		 struct binaries *binaries, pid_t command_pid, struct session **session);
void session__delete(struct session *session);

/* Starts to record into an empty file, which stays the caller's. */
int session__start(struct session *session, int fd);

/* Call it about every FLUSH_INTERVAL_NS. After an error, nothing more is being written. */
int session__tick(struct session *session);

struct session_progress session__progress(const struct session *session);

/* Gives targets that have exited a moment to be freed, so that their ends are in the capture. */
void session__await_frees(const struct session *session);

/* Stops recording and ends the file. */
int session__finish(struct session *session);

#endif
