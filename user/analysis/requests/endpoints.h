/* The requests of each server's address, as one program sees them. */
#ifndef WEFT_ANALYSIS_REQUESTS_ENDPOINTS_H
#define WEFT_ANALYSIS_REQUESTS_ENDPOINTS_H

#include "analysis/requests/request.h"
#include "base/histogram.h"
#include "base/interner.h"

/* One request that stands for several. */
struct request_mean {
	uint64_t parts[REQUEST_PARTS];
	uint64_t queue_ns; /* of those whose time in a queue is known; 0 if none's is */
};

struct endpoint {
	struct request slowest;	 /* of those that are known; or else the first */
	struct histogram times;	 /* of the answered */
	uint64_t total_ns;	 /* likewise */
	struct histogram queues; /* likewise, where known */
	bool has_inexact_queues;
	uint64_t by_state[REQUEST_STATES];
	uint64_t retransmits;
	struct hashmap by_time; /* their sums, for each quarter of a power of two */
};

/* All zeros is none. */
struct endpoints {
	VEC(struct endpoint) list;
	struct interner places;
};

int endpoints__add(struct endpoints *endpoints, const struct request *request);
/* Servers first, and among them that with the most time. Nothing may be added afterwards. */
void endpoints__sort(struct endpoints *endpoints);
void endpoints__clear(struct endpoints *endpoints);

/*
 * Those that took about as long as the median, and those that took the 99th percentile or more. The
 * endpoint must have an answered request.
 */
struct request_mean endpoint__typical(struct endpoint *endpoint);
struct request_mean endpoint__slow(struct endpoint *endpoint);

/* A row for each. */
int endpoints__tabulate(struct endpoints *endpoints, struct sink *sink);

#endif
