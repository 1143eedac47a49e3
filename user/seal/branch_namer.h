/* Names the functions in branches that have only addresses, by the task's mappings. */
#ifndef WEFT_SEAL_BRANCH_NAMER_H
#define WEFT_SEAL_BRANCH_NAMER_H

#include "base/interner.h"
#include "capture/event.h"
#include "model/task.h"
#include "symbols/binaries.h"

/* The caller sets the binaries, which it keeps, and leaves the rest zero. */
struct branch_namer {
	struct binaries *binaries;
	struct names names; /* of the functions so far */
	struct interner numbers;
};

/* Probes and imported traces bring their own names. */
bool branch__needs_names(const struct event *event);

/* The task is as it was at the branch's time, or NULL. What has no symbol stays unknown. */
int branch_namer__name(struct branch_namer *namer, const struct task *task,
		       struct ev_branch *branch);

void branch_namer__clear(struct branch_namer *namer);

#endif
