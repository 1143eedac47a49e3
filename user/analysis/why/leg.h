/* A path that follows a request changes threads where no wakeup leads. It goes in legs. */
#ifndef WEFT_ANALYSIS_WHY_LEG_H
#define WEFT_ANALYSIS_WHY_LEG_H

#include "base/vec.h"
#include "query/cause_kind.h"

struct leg {
	uint64_t from_ns, to_ns;
	uint64_t request;	/* whose time it is, or 0 */
	uint64_t other_request; /* that the task was busy with instead, or 0 */
	task_id_t task;
	enum cause_kind cause; /* CAUSE_TASK for whatever the task did or waited for */
	bool inferred;
	char endpoint[ADDRESS_SIZE]; /* that of the request; may be empty */
};

/* The latest first. They tile their range. */
typedef VEC(struct leg) leg_list_t;

#endif
