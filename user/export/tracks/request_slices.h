/* Requests as slices under their processes, with a flow from each to those made for it. */
#ifndef WEFT_EXPORT_TRACKS_REQUEST_SLICES_H
#define WEFT_EXPORT_TRACKS_REQUEST_SLICES_H

#include "export/tracks/track_set.h"

/* All zeros is none. */
struct request_slices {
	struct hashmap
		pids; /* as the trace has them, by the serial of a thread that used a socket */
};

/* For each event of the trace's own pass, since the threads are gone after that. */
int request_slices__note(struct request_slices *slices, struct track_set *set,
			 const struct event *event, const struct task *task);

/* Takes a pass, unless no thread used a socket. Each slice has been given its track. */
int request_slices__tell(const struct request_slices *slices, struct track_set *set,
			 struct replay *replay,
			 int (*tell)(void *ctx, const struct track_slice *slice), void *ctx);

void request_slices__clear(struct request_slices *slices);

#endif
