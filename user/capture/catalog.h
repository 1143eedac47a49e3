/* What one pass over a capture's chunks tells, without decoding any event. */
#ifndef WEFT_CAPTURE_CATALOG_H
#define WEFT_CAPTURE_CATALOG_H

#include "capture/chunk_file.h"
#include "capture/event.h"
#include "capture/info.h"

struct chunk_place {
	uint64_t offset;
	uint64_t min_time; /* of this chunk and all later ones of its stream */
};

/* A stream's intact chunks, in the order in which they were written. */
struct chunk_list {
	VEC(struct chunk_place) places;
};

struct catalog {
	struct capture_info info;
	struct capture_totals totals;
	struct names names;
	struct chunk_list *streams;
	unsigned int stream_count;
	VEC(struct event) losses; /* stand for what was damaged or cut off */
};

/* Fills in a catalog of all zeros, and warns of damage. Clear it whether or not this fails. */
int catalog__build(struct catalog *catalog, struct chunk_file *file);
void catalog__clear(struct catalog *catalog);

#endif
