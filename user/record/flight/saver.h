/* Decides when the flight recorder saves its window, and to which file. */
#ifndef WEFT_RECORD_FLIGHT_SAVER_H
#define WEFT_RECORD_FLIGHT_SAVER_H

#include "record/session.h"

/* The caller fills in the first two, and zeroes the rest. */
struct saver {
	const struct record_opts *opts;
	struct session *session;
	uint64_t due_ns; /* where the next capture ends; 0 if none is wanted */
	bool triggered;
	unsigned int saved;
};

/* Asks for a capture that ends now. */
void saver__request(struct saver *saver);

/* With --snapshots the recording ends at that count, and without it at the first trigger. */
bool saver__has_saved_all(const struct saver *saver);

/* Call it after each of the session's ticks. Returns 1 once no more captures are wanted. */
int saver__tick(struct saver *saver);

/* The session has finished. Saves what is due, or the last window if nothing has been saved. */
int saver__finish(struct saver *saver);

#endif
