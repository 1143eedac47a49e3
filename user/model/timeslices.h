/*
 * Who has had one CPU while tasks waited for it. Each of thousands of waits can span thousands of
 * timeslices, so a long stretch is answered from sums, in time that grows with its logarithm.
 */
#ifndef WEFT_MODEL_TIMESLICES_H
#define WEFT_MODEL_TIMESLICES_H

#include "model/model.h"

#define SHARES_MAX 16
#define SUM_LEVELS 24

/* A holder's part of a stretch. Without an id, that of several tasks with this name. */
struct share {
	struct task_label holder;
	uint32_t count;
	uint64_t ns, longest_ns;
};

/* Exact for up to SHARES_MAX holders. Of more, the lesser ones are pooled by name or left out. */
struct shares {
	size_t count;
	struct share items[2 * SHARES_MAX];
};

/* All zeros is an empty one. */
struct timeslices {
	VEC(struct timeslice) all;	     /* in time order */
	VEC(struct shares) sums[SUM_LEVELS]; /* of blocks, twice as long at each level */
};

void timeslices__empty(struct timeslices *timeslices);
void timeslices__free(struct timeslices *timeslices);

/* Of the timeslices from first up to end. Returns 0 or -ENOMEM. */
int timeslices__share_out(struct timeslices *timeslices, size_t first, size_t end,
			  struct shares *shares);

#endif
