/*
 * A coarse timeline of the whole capture, in bounded memory, for views that would take too long to
 * replay. It is read in the background, a part between two checkpoints at a time, and in an order
 * that spreads the parts which are there evenly. That also makes the waypoints for narrow views.
 */
#ifndef WEFT_HELPERS_VIEW_INDEX_H
#define WEFT_HELPERS_VIEW_INDEX_H

#include "export/html/sketch.h"
#include "helpers/view/jobs.h"
#include "query/waypoints.h"

/* A lane's key is the serial of its task, or this plus the number of its CPU. */
#define CPU_LANES (UINT64_C(1) << 32)

struct index_lane {
	uint64_t key;
	uint64_t start_ns;
	uint32_t offset, size; /* of its pieces in the part's text */
};

struct index_part {
	uint64_t from_ns, to_ns;
	bool is_read;
	uint64_t grain_ns;
	VEC(struct index_lane) lanes; /* by key; a CPU has none if it is unknown throughout */
	char *text;

	struct index *index;
	struct job job;
};

struct index {
	const struct open_capture *capture;
	VEC(struct index_part) parts; /* they tile the capture */
	size_t read_count;

	/* Of those that are read. */
	struct roster roster;
	struct hashmap known_cpus;
	loss_list_t losses;
	struct waypoints waypoints;
	uint64_t thread_grain_ns; /* of the last */
};

/* Queues the reading. The jobs are done or cancelled before it is cleared, also after a failure. */
int index__start(struct index *index, struct open_capture *capture, struct jobs *jobs);
void index__clear(struct index *index);

/* The part that a time of the capture lies in. */
const struct index_part *index__part_at(const struct index *index, uint64_t time_ns);

/* Returns NULL if the part has no such lane, or is not read. */
const struct index_lane *index_part__find(const struct index_part *part, uint64_t key);

static inline struct piece_reader index_part__reader(const struct index_part *part,
						     const struct index_lane *lane)
{
	return (struct piece_reader){ part->text + lane->offset,
				      part->text + lane->offset + lane->size };
}

/* About how many events a replay of the range has to go through. */
uint64_t events_to_replay(const struct open_capture *capture, uint64_t from_ns, uint64_t to_ns);

#endif
