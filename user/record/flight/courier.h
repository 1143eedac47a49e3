/*
 * A process of its own that runs --on-save for each pending capture, one at a time, until that
 * succeeds. The recorder only marks captures and nudges it, and so never waits for a command.
 */
#ifndef WEFT_RECORD_FLIGHT_COURIER_H
#define WEFT_RECORD_FLIGHT_COURIER_H

#include <sys/types.h>

#include "record/flight/shelf.h"

/* All zeros is none. */
struct courier {
	pid_t pid;
	int socket;
	uid_t uid; /* of the commands, who must be able to read the captures */
};

/* While the recorder has one thread and nothing loaded. The user is as for account__find(), or NULL. */
int courier__start(struct courier *courier, const struct shelf *shelf, const char *user);
void courier__nudge(const struct courier *courier);

/* It tries once more what is pending. After some seconds it is left to finish that by itself. */
void courier__stop(struct courier *courier);

#endif
