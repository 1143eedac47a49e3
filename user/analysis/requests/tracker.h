/*
 * Cuts the traffic of each connection into requests, pairs the two ends, and works out for which
 * request each was made. Its memory follows the open connections.
 */
#ifndef WEFT_ANALYSIS_REQUESTS_TRACKER_H
#define WEFT_ANALYSIS_REQUESTS_TRACKER_H

#include "analysis/requests/request.h"
#include "query/replay.h"

/* A stretch in which a thread was busy with a server's request, or waited in the middle of that. */
struct stint {
	uint64_t from_ns, to_ns;
	uint64_t request;
	task_id_t task;
	bool inferred;	 /* only a wakeup says so */
	bool is_job;	 /* of a pool, which told a loop of its end */
	bool was_queued; /* the job came right after another */
};

/* Any of these may be NULL. */
struct request_observer {
	/* Once nothing more can be learned of it, in no particular order. */
	int (*request)(void *ctx, const struct request *request);
	/* Those of one thread come in time order, but for a pool's jobs. */
	int (*stint)(void *ctx, const struct stint *stint);
};

struct tracker;

int tracker__new(const struct replay *replay, const struct request_observer *observer, void *ctx,
		 struct tracker **result);
void tracker__delete(struct tracker *tracker);

/* For a run that may serve others too. After it, finish gives the requests that are left. */
struct watcher tracker__watcher(struct tracker *tracker);
int tracker__finish(struct tracker *tracker);

/* Whether a target has called io_uring_enter(), whose transfers make no requests. */
bool tracker__saw_io_uring(const struct tracker *tracker);

/* All of that for a part of the capture, as by replay__run_part(). */
int requests__of_part(struct replay *replay, uint64_t from_ns, uint64_t to_ns,
		      const struct request_observer *observer, void *ctx);

#endif
