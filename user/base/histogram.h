/*
 * A distribution in little memory: exact while the samples are few, then in buckets that are at
 * most 1/64 as wide as their values. All zeros is an empty one.
 */
#ifndef WEFT_BASE_HISTOGRAM_H
#define WEFT_BASE_HISTOGRAM_H

#include <stdint.h>

#include "base/vec.h"

#define HISTOGRAM_EXACT 1024

struct histogram_buckets;

struct histogram {
	uint64_t count;
	uint64_t min, max; /* always exact */
	VEC(uint64_t) samples;
	struct histogram_buckets *buckets; /* take the samples' place beyond HISTOGRAM_EXACT */
};

/* Returns 0 or -ENOMEM. */
int histogram__add(struct histogram *histogram, uint64_t value);

/* The least sample that this share of them does not exceed, within 1%; 0 if there are none. */
uint64_t histogram__percentile(struct histogram *histogram, unsigned int percent);

/* Exact if the limit is a power of two, which is what a printed histogram asks for. */
uint64_t histogram__count_below(const struct histogram *histogram, uint64_t limit);

void histogram__clear(struct histogram *histogram);

#endif
