/*
 * Shares one job between two threads. A few trays go round in order: one thread fills each, the
 * other empties it. The trays themselves are the user's, and are known here by their numbers.
 */
#ifndef WEFT_BASE_CONVEYOR_H
#define WEFT_BASE_CONVEYOR_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

#define CONVEYOR_TRAYS 4

struct conveyor {
	pthread_t thread;
	void (*work)(void *ctx, unsigned int tray);
	void *ctx;
	sem_t sent, done;
	atomic_bool stopping;
	unsigned int sends, returns; /* so far; only the first thread looks at these */
};

/*
 * Starts a thread that does the work on each tray that is sent. Returns false if there is no second
 * CPU or no thread to be had; the caller then does the job alone.
 */
bool conveyor__start(struct conveyor *conveyor, void (*work)(void *ctx, unsigned int tray),
		     void *ctx);

/* Trays that have yet to be worked on may stay so. */
void conveyor__stop(struct conveyor *conveyor);

/* How many have been sent and not taken back. */
static inline unsigned int conveyor__away(const struct conveyor *conveyor)
{
	return conveyor->sends - conveyor->returns;
}

/* The tray that goes next. It must not be away. */
static inline unsigned int conveyor__next(const struct conveyor *conveyor)
{
	return conveyor->sends % CONVEYOR_TRAYS;
}

void conveyor__send(struct conveyor *conveyor);

/* Waits for the tray that has been away longest, and returns its number. */
unsigned int conveyor__take_back(struct conveyor *conveyor);

#endif
