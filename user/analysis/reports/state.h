/* What was the machine doing at one instant? */
#ifndef WEFT_ANALYSIS_REPORTS_STATE_H
#define WEFT_ANALYSIS_REPORTS_STATE_H

#include "base/table.h"
#include "query/replay.h"

enum state_audience {
	STATE_FOR_PROGRAMS, /* one table, with each kind's own fields in a record */
	STATE_FOR_PEOPLE,   /* a table each of CPUs, tasks and resources, with those in words */
};

int analyze_state(struct replay *replay, uint64_t time_ns, enum state_audience audience,
		  struct sink *sink);

#endif
