/* The one place that says what a wait was for, and what ended it. */
#ifndef WEFT_QUERY_WAITS_H
#define WEFT_QUERY_WAITS_H

#include "base/util.h"
#include "capture/names.h"
#include "model/model.h"

enum wait_purpose {
	WAIT_FOR_OTHER, /* or the span is no wait */
	WAIT_FOR_IO,
	WAIT_FOR_FUTEX,
};

enum wait_ender {
	ENDER_NONE, /* it was still going on at the end of the range */
	ENDER_LOST, /* its end is among the lost events */
	ENDER_TASK,
	ENDER_DISK,
	ENDER_TIMER,
	ENDER_NETWORK,
	ENDER_INTERRUPT, /* any other */
};

bool subject__is_gil(const struct resource *subject, const struct names *names);

enum wait_purpose wait__purpose(const struct span *span);
enum wait_ender wait__ender(const struct span *span, const struct names *names);

/* During a task_span call: from when on the span was under no restraint. It may be its end. */
static inline uint64_t span__free_from(const struct span *span, const struct task *task)
{
	if (task->restraints.reclaim.kind)
		return span->end_ns;
	return MIN(MAX(span->start_ns, task->restraints.since_ns), span->end_ns);
}

/* Likewise: whether all of it was under one. */
static inline bool span__is_imposed(const struct span *span, const struct task *task)
{
	return span->end_ns > span->start_ns && span__free_from(span, task) == span->end_ns;
}

#endif
