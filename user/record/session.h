/* One recording, from the kernel's programs to a raw capture. It knows nothing of signals. */
#ifndef WEFT_RECORD_SESSION_H
#define WEFT_RECORD_SESSION_H

#include <sys/types.h>

#include "record/flight/window_file.h"
#include "record/load/features.h"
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
	uint64_t lost_ends;   /* likewise: of requests, which the kernel hid */
	uint64_t bytes;
};

/*
 * Gets everything ready that takes time. The arguments outlive the session, which has the binaries
 * to itself meanwhile, and leaves in them the files that were mapped. command_pid may be 0.
 */
int session__new(const struct record_opts *opts, const struct features *features,
		 struct binaries *binaries, pid_t command_pid, struct session **session);
void session__delete(struct session *session);

/* Starts to record into an empty file, which stays the caller's; a flight recorder takes -1. */
int session__start(struct session *session, int fd);

/* Call it about every FLUSH_INTERVAL_NS. After an error, nothing more is being written. */
int session__tick(struct session *session);

struct session_progress session__progress(const struct session *session);

/* Gives targets that have exited a moment to be freed, so that their ends are in the capture. */
void session__await_frees(const struct session *session);

/* Stops recording and ends the file. */
int session__finish(struct session *session);

/* Whether the options' max_bytes has ended the recording. */
bool session__is_full(const struct session *session);

const struct capture_info *session__info(const struct session *session);

/*
 * Until the end, the info has room for all possible CPUs. Those from this one on have been absent.
 */
unsigned int session__used_cpus(const struct session *session);

/* The rest is for a flight recorder. Its user trims the flight after each tick. */
struct flight *session__flight(const struct session *session);

/*
 * When a trigger fired, and which of the options' it was; or 0. No other does until the rearming.
 */
uint64_t session__triggered(const struct session *session, unsigned int *index);
void session__rearm(struct session *session);

/* Writes and seals the window up to end_ns, which is not past its watermark. Recording goes on. */
int session__save(struct session *session, uint64_t end_ns, const struct window_file *file,
		  struct saved_window *saved);

#endif
