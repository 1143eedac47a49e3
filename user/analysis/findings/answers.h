/* How soon servers begin to answer. It costs far less than the tracker of requests. */
#ifndef WEFT_ANALYSIS_FINDINGS_ANSWERS_H
#define WEFT_ANALYSIS_FINDINGS_ANSWERS_H

#include "analysis/findings/socket_map.h"

/*
 * So many requests may go on setting a connection up. PostgreSQL takes five for TLS and a password,
 * and then fills its caches for the first queries.
 */
#define EARLY_REQUESTS 8

/* The first write for a server's request. */
struct answer {
	uint64_t asked_ns;    /* the request's start */
	task_id_t reader;     /* and the thread that began it */
	uint64_t silent_ns;   /* from its last read */
	unsigned int ordinal; /* on its connection, from 0 and at most EARLY_REQUESTS */
	bool whole;	      /* its first read cannot have come before the range */
};

/* Takes any event. Returns 1 if it is such a write, and then fills in the answer; 0; or -ENOMEM. */
int answers__add(struct socket_map *connections, const struct model *model,
		 const struct event *event, struct answer *answer);

#endif
