/* A record for each endpoint, in the order in which they came. */
#ifndef WEFT_ANALYSIS_FINDINGS_ADDRESS_MAP_H
#define WEFT_ANALYSIS_FINDINGS_ADDRESS_MAP_H

#include "base/interner.h"
#include "base/vec.h"

/* All zeros is an empty one. */
struct address_map {
	struct interner places;
	VEC(void *) records;
};

/* A new record is zeroed, and none ever moves. NULL is out of memory. */
void *address_map__obtain(struct address_map *map, const char *address, size_t size);
void address_map__clear(struct address_map *map);

#endif
