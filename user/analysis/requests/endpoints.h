/* The requests of each server's address, as one program sees them. */
#ifndef WEFT_ANALYSIS_REQUESTS_ENDPOINTS_H
#define WEFT_ANALYSIS_REQUESTS_ENDPOINTS_H

#include "analysis/requests/request.h"
#include "base/histogram.h"
#include "base/interner.h"

/* Some requests, added up. */
struct request_sum {
	uint64_t count;
	uint64_t queue_ns;
	uint64_t parts[REQUEST_PARTS];
};

struct endpoint {
	struct request slowest; /* of those that are known; or else the first */
	struct histogram times; /* of the answered */
	uint64_t total_ns;	/* likewise */
	uint64_t by_state[REQUEST_STATES];
	uint64_t retransmits;
	struct hashmap by_time; /* a request_sum for each quarter of a power of two */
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

/* Those that took about as long as the median, and those that took the 99th percentile or more. */
struct request_sum endpoint__typical(struct endpoint *endpoint);
struct request_sum endpoint__slow(struct endpoint *endpoint);

/* A row for each. */
int endpoints__tabulate(struct endpoints *endpoints, struct sink *sink);

#endif
