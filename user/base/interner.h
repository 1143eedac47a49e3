/* A set of byte strings, each with a number of the caller's choice. All zeros is an empty one. */
#ifndef WEFT_BASE_INTERNER_H
#define WEFT_BASE_INTERNER_H

#include "base/hashmap.h"

struct interned {
	struct interned *next; /* with the same hash */
	uint32_t number;       /* the caller's; 0 at first */
	uint32_t size;
	char bytes[];
};

struct interner {
	struct hashmap by_hash;
	size_t memory; /* that its entries take */
};

/* Finds the bytes, or adds a copy of them. An entry never moves. NULL is out of memory. */
struct interned *interner__obtain(struct interner *interner, const void *bytes, size_t size);

/* The set's copy of a string. NULL is out of memory. */
const char *interner__string(struct interner *interner, const char *text);

void interner__clear(struct interner *interner);

uint64_t hash_bytes(const char *bytes, size_t size);

#endif
