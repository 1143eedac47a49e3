/* The requests that begin in the range and pass the filter, by endpoint and slowest first. */
#ifndef WEFT_ANALYSIS_REQUESTS_LISTING_H
#define WEFT_ANALYSIS_REQUESTS_LISTING_H

#include "analysis/requests/endpoints.h"
#include "base/big_sort.h"
#include "query/replay.h"

struct listing_opts {
	const char *endpoint; /* a glob for the server's address; or NULL */
	size_t most;	      /* of the slowest; SIZE_MAX for all */
};

struct listing {
	struct replay *replay;
	const struct listing_opts *opts;
	struct endpoints endpoints;
	struct big_sort all;
	VEC(struct request) slowest; /* in place of all, if they are few */
	uint64_t by_state[REQUEST_STATES];
};

/* Clear it whether or not this fails. Warns of requests that could not be told apart. */
int listing__make(struct listing *listing, struct replay *replay, const struct listing_opts *opts);
/* Only once. */
int listing__visit(struct listing *listing, int (*visit)(void *ctx, const void *request),
		   void *ctx);
int listing__tabulate(struct listing *listing, struct sink *sink);
void listing__clear(struct listing *listing);

#endif
