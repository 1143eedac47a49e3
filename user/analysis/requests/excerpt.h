/* The requests and stints of some stretches of a capture, kept so that they can be looked up. */
#ifndef WEFT_ANALYSIS_REQUESTS_EXCERPT_H
#define WEFT_ANALYSIS_REQUESTS_EXCERPT_H

#include "analysis/requests/tracker.h"

typedef VEC(struct request) request_list_t;
typedef VEC(struct stint) stint_list_t;

/* The caller fills in the roots, and zeroes the rest. */
struct excerpt {
	request_list_t roots;	 /* in time order, and apart */
	request_list_t requests; /* by parent, then by start */
	stint_list_t by_task;	 /* then by time */
	stint_list_t by_request; /* likewise */
};

/* From the arrival or the connect of a request. */
static inline uint64_t request__earliest(const struct request *request)
{
	if (request->role == SOCKET_CLIENT)
		return request->connect_ns ?: request->start_ns;
	return request->start_ns - MIN(request->start_ns, request->queue_ns);
}

/* As requests__of_part(), with a margin: a request's relations depend on what came just before. */
int requests__around(struct replay *replay, uint64_t from_ns, uint64_t to_ns,
		     const struct request_observer *observer, void *ctx);

/* Keeps all that overlaps a root. */
int excerpt__fill(struct excerpt *excerpt, struct replay *replay);
void excerpt__clear(struct excerpt *excerpt);

/* Each returns the first, and sets the end. */
const struct request *excerpt__children(const struct excerpt *excerpt, uint64_t parent,
					const struct request **end);
/* The task's that begin before a time. */
const struct stint *excerpt__stints_of_task(const struct excerpt *excerpt, task_id_t task,
					    uint64_t before_ns, const struct stint **end);
const struct stint *excerpt__stints_of_request(const struct excerpt *excerpt, uint64_t request,
					       const struct stint **end);

#endif
