/* The legs of a request's path: its queues, its threads' stints, and its children's paths. */
#ifndef WEFT_ANALYSIS_REQUESTS_ROUTE_H
#define WEFT_ANALYSIS_REQUESTS_ROUTE_H

#include "analysis/why/path.h"

/*
 * Makes the query for the request with an id or, for 0, the one that path_query__choose() makes. That
 * has legs if the thread waits for replies. The legs are empty before, and
 * the caller frees them. Says so if there is no such request or thread.
 */
int route__choose(struct replay *replay, uint64_t request, struct path_query *query,
		  leg_list_t *legs);

#endif
