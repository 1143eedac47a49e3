/* What a recorder that keeps only its latest events may let go of. */
#ifndef WEFT_SYMBOLS_HOLDINGS_H
#define WEFT_SYMBOLS_HOLDINGS_H

#include "base/hashmap.h"

/* Each of the three is a set. */
struct holdings {
	uint64_t time_ns;	  /* CLOCK_MONOTONIC; nothing before it is kept */
	struct hashmap processes; /* the pids at that time */
	struct hashmap mapped;	  /* the numbers of the binaries that those had mapped */
	struct hashmap dropped;	  /* of those that nothing can need any more */
};

static inline void holdings__clear(struct holdings *holdings)
{
	hashmap__clear(&holdings->processes, NULL);
	hashmap__clear(&holdings->mapped, NULL);
	hashmap__clear(&holdings->dropped, NULL);
}

#endif
