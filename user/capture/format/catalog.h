/* What a capture's index or one pass over its chunks tells, without decoding any event. */
#ifndef WEFT_CAPTURE_FORMAT_CATALOG_H
#define WEFT_CAPTURE_FORMAT_CATALOG_H

#include "capture/event.h"
#include "capture/format/chunk_file.h"
#include "capture/info.h"

struct chunk_place {
	uint64_t offset;
	uint64_t min_time; /* of this chunk and all later ones of its stream */
	uint64_t max_time;
	uint64_t lost;
	uint32_t events;
	bool damaged; /* found so after the catalog was built */
};

struct checkpoint_place {
	uint64_t offset;
	uint64_t time;	   /* later than all earlier events, and than their spans */
	size_t next_chunk; /* among the places of the one stream */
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
	VEC(struct event) losses;		  /* for what was damaged or cut off, by time */
	VEC(struct checkpoint_place) checkpoints; /* in time order; only of a file that is plain */
	VEC(uint64_t) stack_chunks;		  /* their offsets */
	VEC(uint64_t) address_chunks;
	uint64_t lives_chunk; /* or 0 */
	bool unchecked;	      /* built from the index: no chunk of events has been looked at */
};

enum catalog_source {
	CATALOG_FROM_CHUNKS,
	CATALOG_FROM_INDEX, /* if the file has one that is intact */
};

/* Fills in a catalog of all zeros, and warns of damage. Clear it whether or not this fails. */
int catalog__build(struct catalog *catalog, struct chunk_file *file, enum catalog_source source);
void catalog__clear(struct catalog *catalog);

/* Whether the file is one stream in time order, with no loss to be merged into it. */
static inline bool catalog__is_plain(const struct catalog *catalog)
{
	return catalog->totals.sealed && catalog->stream_count == 1 && !catalog->losses.count;
}

/* Gives the events that stand for a damaged chunk. The first time, warns and moves the totals. */
void catalog__write_off(struct catalog *catalog, const struct chunk_file *file,
			struct chunk_place *place, struct event losses[LOSS_CLASSES]);

#endif
