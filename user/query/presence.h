/* The part of a capture outside of which no task that passes a filter appears. */
#ifndef WEFT_QUERY_PRESENCE_H
#define WEFT_QUERY_PRESENCE_H

#include "query/filter.h"
#include "query/open_capture.h"

struct presence {
	uint64_t from_ns, to_ns;
};

/* It is all of the capture if the file or the filter does not tell, and short if none passes. */
int presence__find(struct presence *presence, const struct open_capture *capture,
		   const struct task_filter *filter);

#endif
