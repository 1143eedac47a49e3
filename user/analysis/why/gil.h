/*
 * A wait for CPython's GIL that times out asks the holder to let go, and may then get the lock with
 * no wakeup. The holder shows itself by waiting for the GIL next, having been awake until then.
 * Unlike in handovers.h, many threads may wait at once, and on several futexes.
 */
#ifndef WEFT_ANALYSIS_WHY_GIL_H
#define WEFT_ANALYSIS_WHY_GIL_H

#include "analysis/why/handovers.h"

/* All zeros is none. The caller frees the list. */
struct gil_waits {
	VEC(struct expiry) expired; /* the oldest first */
};

/* For a sleep on the GIL, after piecer__add_span(). */
int gil_waits__add(struct gil_waits *waits, const struct piecer *piecer, const struct task *task,
		   const struct span *span);

/* For a task that begins to wait for the GIL: takes a wait that it has caused, the newest first. */
bool gil_waits__take(struct gil_waits *waits, const struct piecer *piecer, const struct task *task,
		     uint64_t now_ns, struct expiry *taken);

#endif
