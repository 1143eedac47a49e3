/*
 * Checkpoints that are kept in memory, between those of the file. With many tasks the file has few,
 * and a program that asks many questions gains by making its own as it first reads the capture.
 */
#ifndef WEFT_QUERY_WAYPOINTS_H
#define WEFT_QUERY_WAYPOINTS_H

#include "base/strbuf.h"
#include "base/util.h"
#include "capture/reader.h"
#include "model/model.h"

/* One block without pointers, so that another process can be sent it. */
struct waypoint {
	uint64_t time_ns; /* as that of a checkpoint */
	struct reader_place place;
	uint32_t size, packed_size;
	char packed[];
};

static inline size_t waypoint__size(const struct waypoint *waypoint)
{
	return roundup(sizeof(*waypoint) + waypoint->packed_size, _Alignof(struct waypoint));
}

/* All zeros is none. */
struct waypoints {
	VEC(struct waypoint *) list; /* by time */
};

/* Takes a copy. */
int waypoints__add(struct waypoints *waypoints, const struct waypoint *waypoint);
void waypoints__clear(struct waypoints *waypoints);

/* How many are at or before a time. The waypoints may be NULL. */
size_t waypoints__until(const struct waypoints *waypoints, uint64_t time_ns);

/* Makes its model, and takes the reader to the events that follow. */
int waypoint__restore(const struct waypoint *waypoint, struct capture_reader *reader,
		      const struct model_opts *opts, struct model **model);

/* Makes waypoints during a run. The caller sets the first two, and zeroes the rest. */
struct waypoint_maker {
	uint64_t events_min;	  /* between two */
	uint64_t events_per_byte; /* likewise, for each byte of the one before */
	struct strbuf made;	  /* one after the other */
	uint64_t count;

	uint64_t events, due;
	uint64_t latest_ns; /* that any event so far speaks of */
};

/* For each batch of the reader's that the model has taken whole. */
int waypoint_maker__pass(struct waypoint_maker *maker, const struct capture_reader *reader,
			 const struct model *model, const struct event *events, size_t count);

#endif
