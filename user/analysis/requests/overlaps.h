/* Tells a connection that carries several requests at once, from sizes and order alone. */
#ifndef WEFT_ANALYSIS_REQUESTS_OVERLAPS_H
#define WEFT_ANALYSIS_REQUESTS_OVERLAPS_H

#include <stdbool.h>
#include <stdint.h>

/* A handshake overlaps with the first request, and that says nothing of the protocol. */
#define HANDSHAKE_REQUESTS 3

/* Of one end of a connection. All zeros is a new one. */
struct overlaps {
	uint32_t requests;
	uint32_t crossings; /* a request and an answer have passed each other */
	uint32_t
		late_answers; /* one came with the reply to a call that is older than its request */

	uint32_t first_ask; /* its bytes */
	uint8_t transfers;  /* up to a few */
	bool bare_ask, bare_answer;
	bool seen_whole; /* from its connect or accept on */
};

/* For each, in either direction: an ask goes to the server. */
void overlaps__add_transfer(struct overlaps *overlaps, bool asks, uint32_t bytes);

bool overlaps__are_usual(const struct overlaps *overlaps);

#endif
