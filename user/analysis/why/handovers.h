/*
 * A waiter whose time is up may ask the holder to let go, and get the lock without another sleep.
 * No wakeup tells of that, but the holder at once begins to wait in its place. Where that has been
 * seen, later waits at the same place are that holder's too, as long as it runs.
 */
#ifndef WEFT_ANALYSIS_WHY_HANDOVERS_H
#define WEFT_ANALYSIS_WHY_HANDOVERS_H

#include "analysis/why/pieces.h"

struct expiry {
	struct pieces pieces;
	uint64_t returned_ns;
	task_id_t task, process;
};

/* The timed waits for futexes that have just expired. All zeros is none. */
struct expiries {
	struct expiry by_futex[61];
};

/* For any syscall's end, after piecer__add_call(). */
void expiries__add_call(struct expiries *expiries, const struct model *model, struct piecer *piecer,
			const struct task *task, const struct mode_span *call);

/* For an EV_SUBJECT. Returns the wait in whose place the task begins to wait, or NULL. */
const struct expiry *expiries__take(struct expiries *expiries, const struct piecer *piecer,
				    const struct task *task, const struct event *event);

#endif
