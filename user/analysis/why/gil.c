#include "analysis/why/gil.h"

#include <string.h>

/* The waiter has to get a CPU to ask, and the holder to answer. */
#define ANSWER_NS (10 * NSEC_PER_MSEC)

static void drop(struct gil_waits *waits, size_t first, size_t count)
{
	struct expiry *items = waits->expired.items;

	waits->expired.count -= count;
	memmove(items + first, items + first + count,
		(waits->expired.count - first) * sizeof(*items));
}

int gil_waits__add(struct gil_waits *waits, const struct piecer *piecer, const struct task *task,
		   const struct span *span)
{
	const struct expiry expiry = { piecer->open, span->end_ns, task->id, task__process(task) };
	const size_t half = waits->expired.count / 2;

	if (piecer->open.kind != INFERRED_FROM_RETRIES || piecer->open.end_ns != span->end_ns)
		return 0;
	if (half && waits->expired.items[half].returned_ns + ANSWER_NS < span->end_ns)
		drop(waits, 0, half);
	return vec__push(&waits->expired, expiry);
}

bool gil_waits__take(struct gil_waits *waits, const struct piecer *piecer, const struct task *task,
		     uint64_t now_ns, struct expiry *taken)
{
	for (size_t i = waits->expired.count; i--;) {
		const struct expiry *expiry = &waits->expired.items[i];
		const struct pieces *pieces = &expiry->pieces;

		/* One that has slept since cannot be the holder of any earlier wait either. */
		if (expiry->returned_ns + ANSWER_NS < now_ns ||
		    piecer->rested_ns > expiry->returned_ns)
			break;
		if (expiry->process != task__process(task) || expiry->task == task->id ||
		    piecer->rested_ns > pieces->last_ns + (pieces->end_ns - pieces->last_ns) / 2)
			continue;
		*taken = *expiry;
		drop(waits, i, 1);
		return true;
	}
	return false;
}
