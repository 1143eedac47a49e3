/* Connections and requests for a scene. Link n has the sockets 2n, the server's, and 2n + 1. */
#ifndef WEFT_TESTS_TRAFFIC_H
#define WEFT_TESTS_TRAFFIC_H

#include "unit/scene.h"

struct link {
	struct story *story;
	uint32_t number;
	const char *endpoint;
	task_id_t server, client; /* either may be none, for one outside the capture */
	uint32_t asked, answered; /* bytes so far */
	uint8_t serials[SOCKET_CLIENT + 1];
};

/* Describes both ends. The link lives until the test ends. */
struct link *link__open(struct link link, double ms);
/* The socket and the listener are filled in. */
void link__accept(struct link *link, double ms, struct ev_accept accept);
/* The server closes its copy, and another task goes on with it. */
void link__hand_over(struct link *link, double ms, task_id_t heir);
/* The client writes at that time, and the server reads 10 us later. */
void link__ask(struct link *link, double ms);
/* The same, but the server reads only after that long. */
void link__ask_and_queue(struct link *link, double ms, double queue_ms);
/* The mirror image of link__ask(). */
void link__answer(struct link *link, double ms);
/* Requests of 0.1 ms, one each millisecond. */
void link__chat(struct link *link, double from_ms, int count);
/* The server's next read skips some bytes, so that the requests around it are not known. */
void link__skip(struct link *link);
void link__retransmit(struct link *link, double ms);

#endif
