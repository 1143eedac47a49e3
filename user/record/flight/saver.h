/* Decides when the flight recorder saves its window, and to which file. */
#ifndef WEFT_RECORD_FLIGHT_SAVER_H
#define WEFT_RECORD_FLIGHT_SAVER_H

#include "record/flight/courier.h"
#include "record/session.h"

/* The caller fills in the first, and the second before the first tick. It zeroes the rest. */
struct saver {
	const struct record_opts *opts;
	struct session *session;
	struct shelf shelf;
	struct courier courier;
	uint64_t due_ns;      /* where the capture ends that a trigger or a signal wants; or 0 */
	uint64_t periodic_ns; /* and the next of --every */
	bool triggered;
	unsigned int saved;
};

/* While the recorder has one thread. Close it whether or not this fails. */
int saver__open(struct saver *saver);
void saver__close(struct saver *saver);

/* Asks for a capture that ends now. */
void saver__request(struct saver *saver);

/* With --snapshots the recording ends at that count, and else at the first trigger, unless unattended. */
bool saver__has_saved_all(const struct saver *saver);

/* Call it after each of the session's ticks. Returns 1 once no more captures are wanted. */
int saver__tick(struct saver *saver);

/* The session has finished. Saves what is due, or the last window if nothing has been saved. */
int saver__finish(struct saver *saver);

#endif
