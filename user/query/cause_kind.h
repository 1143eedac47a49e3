/* What a stretch of a task's time is put down to. */
#ifndef WEFT_QUERY_CAUSE_KIND_H
#define WEFT_QUERY_CAUSE_KIND_H

#include "wire.h"

enum cause_kind {
	CAUSE_WORK,
	CAUSE_FAULTS,
	CAUSE_INTERRUPTED,
	CAUSE_CPU_WAIT, /* other has the CPU */
	CAUSE_DEVICE,	/* a request is in flight */
	CAUSE_IO_QUEUE, /* a request has yet to be issued */
	CAUSE_TIMER,
	CAUSE_NETWORK,
	CAUSE_INTERRUPT, /* any other ended the wait */
	CAUSE_OUTSIDE,	 /* other ended it, and is not in the capture */
	CAUSE_UNFINISHED,
	CAUSE_STOPPED, /* until other let it go on */
	CAUSE_UNKNOWN,

	/* The kernel imposes these. Findings and triggers go by the same names. */
	CAUSE_THROTTLED,
	CAUSE_RECLAIM,
	CAUSE_KERNEL_LOCK, /* also the time in the kernel of the task that holds it */
	CAUSE_IO_LIMIT,
	CAUSE_DIRTY_PAGES,
	CAUSE_FROZEN,
	CAUSE_STEAL,

	/* Only on the path of a request. */
	CAUSE_OTHER_REQUEST, /* it waited its turn while its thread served another */
	CAUSE_SET_ASIDE,     /* a loop had read it, and no call is known to explain its wait */

	CAUSE_KINDS,
	CAUSE_TASK, /* other ended it, so a path goes on there: never in one */
};

const char *cause_kind__name(enum cause_kind kind);

enum cause_kind cause_kind__of_restraint(enum restraint_kind kind);

#endif
