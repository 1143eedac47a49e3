/* The requests that 'weft requests' lists, for the tables and traces that have them too. */
#ifndef WEFT_ANALYSIS_REPORTS_RANGE_REQUESTS_H
#define WEFT_ANALYSIS_REPORTS_RANGE_REQUESTS_H

#include "analysis/requests/request.h"
#include "query/replay.h"

/* A pass that sees none has no need of another for requests. */
static inline bool event__is_transfer(const struct event *event)
{
	return event->type == EV_SEND || event->type == EV_RECEIVE;
}

/*
 * Gives those that begin in the range and pass the filter, in no order. It takes a pass of the
 * whole capture, since each is followed to its end and its parent may have begun before.
 */
int range_requests__visit(struct replay *replay,
			  int (*visit)(void *ctx, const struct request *request), void *ctx);

#endif
