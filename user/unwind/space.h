/* What an address space has mapped for execution, and what libunwind has learnt of it. */
#ifndef WEFT_UNWIND_SPACE_H
#define WEFT_UNWIND_SPACE_H

#include <stdint.h>

#include "base/vec.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset;
	uint32_t binary;
};

/* All zeros is an empty one. */
struct unwind_space {
	VEC(struct mapping) mappings; /* by address; none overlap */
	struct remote_space *remote;  /* made for the first stack that needs libunwind */
};

/* Takes the place of what it overlaps. Returns 1 if that changed any address's meaning, else 0. */
int unwind_space__map(struct unwind_space *space, const struct mapping *mapping);

/* Gives an empty space the mappings of another. */
int unwind_space__copy(struct unwind_space *space, const struct unwind_space *from);

/* Empties it, and frees all that it holds. */
void unwind_space__clear(struct unwind_space *space);

/* Returns NULL if nothing is mapped there. */
const struct mapping *unwind_space__find(const struct unwind_space *space, uint64_t address);

#endif
