/*
 * Puts records in the order of their times. perf empties each CPU's buffer in turn, and marks the end
 * of each such round: nothing that is still to come is older than the newest of the round before.
 */
#ifndef WEFT_IMPORT_PERF_DATA_QUEUE_H
#define WEFT_IMPORT_PERF_DATA_QUEUE_H

#include "import/perf_data/events.h"

struct queued_record {
	uint64_t time_ns;
	uint64_t arrival;
	struct perf_record record; /* owns its body */
};

/* All zeros, but for the first two, is an empty one. */
struct perf_queue {
	/* A record without a time comes first, and gets that of the first that has one. */
	int (*deliver)(void *ctx, struct perf_record record, uint64_t time_ns);
	void *ctx;

	VEC(struct queued_record) records;
	size_t bytes;
	uint64_t arrivals;
	uint64_t newest_ns, settled_ns, delivered_ns;
};

/* Copies the record. Beyond a bound on its memory, it delivers the older half. */
int perf_queue__add(struct perf_queue *queue, struct perf_record record, uint64_t time_ns);
int perf_queue__end_round(struct perf_queue *queue);
int perf_queue__finish(struct perf_queue *queue);
void perf_queue__clear(struct perf_queue *queue);

#endif
