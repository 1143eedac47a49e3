/* What the model holds of the disks, and the ways in which that leaves it. Private to the model. */
#ifndef WEFT_MODEL_FAMILIES_BLOCK_STATE_H
#define WEFT_MODEL_FAMILIES_BLOCK_STATE_H

#include "base/hashmap.h"
#include "model/family.h"

struct block_state {
	struct hashmap devices;	 /* by DEVICE_ID(); owns them */
	struct hashmap requests; /* in flight, by serial; owns them. Each has its device. */

	/* These belong to one replay. */
	uint64_t lost_ends;
	size_t ends_ahead; /* of requests in flight, that were found past the range */
};

void block__visit_task(struct codec *codec, struct task *task);
void block__visit(struct codec *codec, struct model *model);
int block__restate(const struct restater *restater, const struct model *model);

#endif
