/* What an address space has mapped for execution. */
#ifndef WEFT_SYMBOLS_MAPPINGS_H
#define WEFT_SYMBOLS_MAPPINGS_H

#include <stdint.h>

#include "base/vec.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset;
	uint32_t binary;
};

typedef VEC(struct mapping) mapping_list_t;

/* All zeros is an empty one. */
struct mappings {
	VEC(mapping_list_t) blocks; /* by address; none is empty, and no two mappings overlap */
};

/* Takes the place of what it overlaps. Returns 1 if that changed any address's meaning, else 0. */
int mappings__map(struct mappings *space, const struct mapping *mapping);

/* Gives an empty space the mappings of another. */
int mappings__copy(struct mappings *space, const struct mappings *from);

/* Empties it, and frees all that it holds. */
void mappings__clear(struct mappings *space);

/* Returns NULL if nothing is mapped there. */
const struct mapping *mappings__find(const struct mappings *space, uint64_t address);

/* The first mapping that ends above the address, and the last that does not. Or NULL. */
const struct mapping *mappings__next(const struct mappings *space, uint64_t address);
const struct mapping *mappings__previous(const struct mappings *space, uint64_t address);

size_t mappings__count(const struct mappings *space);

#define mappings__for_each(space, item)                                   \
	for (const struct mapping *item = mappings__next(space, 0); item; \
	     item = mappings__next(space, item->end))

#endif
