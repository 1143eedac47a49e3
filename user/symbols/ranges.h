/* Ranges of addresses, which may overlap, each with a number. All zeros is an empty set. */
#ifndef WEFT_SYMBOLS_RANGES_H
#define WEFT_SYMBOLS_RANGES_H

#include <stdint.h>

#include "base/vec.h"

struct range {
	uint64_t start, end;
	uint64_t value;
	uint64_t reach; /* the highest end of this range and those before it */
};

struct ranges {
	VEC(struct range) all;
};

/* Leaves out a range that is empty. */
int ranges__add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);

/* Comes between adding and finding. */
void ranges__sort(struct ranges *ranges);

/* Of the ranges around an address, the one that starts last; or NULL. */
const struct range *ranges__find(const struct ranges *ranges, uint64_t address);

/* The next such range after one that was found, or NULL. */
const struct range *ranges__find_next(const struct ranges *ranges, const struct range *found,
				      uint64_t address);

void ranges__clear(struct ranges *ranges);

#endif
