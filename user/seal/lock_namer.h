/* Gives a futex that lies in a global variable the name of that variable. */
#ifndef WEFT_SEAL_LOCK_NAMER_H
#define WEFT_SEAL_LOCK_NAMER_H

#include "base/interner.h"
#include "capture/event.h"
#include "model/task.h"
#include "symbols/binaries.h"

/* The caller sets the first, and zeroes the rest. */
struct lock_namer {
	struct binaries *binaries;
	struct interner numbers; /* by name */
	struct names names;	 /* of NAME_FILE, to add to the capture */
	uint32_t count;
};

static inline bool subject__needs_name(const struct event *event)
{
	return event->type == EV_SUBJECT && event->subject.futex && !event->subject.file;
}

/* Leaves a subject as it is if no symbol covers its futex. The task may be NULL. */
int lock_namer__name(struct lock_namer *namer, const struct task *task, struct ev_subject *subject);

void lock_namer__clear(struct lock_namer *namer);

#endif
