/*
 * A capture as the tables of a database: a row for each interval or event, for the user to sum.
 * Their names and columns are a contract, which docs/sql.md states.
 */
#ifndef WEFT_ANALYSIS_RELATIONS_RELATIONS_H
#define WEFT_ANALYSIS_RELATIONS_RELATIONS_H

#include "base/table.h"
#include "query/replay.h"

enum relation_id {
	REL_INFO,
	REL_TASKS,
	REL_THREAD_STATES,
	REL_CPU_SLICES,
	REL_WAKEUPS,
	REL_SYSCALLS,
	REL_IRQS,
	REL_IO,
	REL_CALLS,
	REL_SAMPLES,
	REL_STACKS,
	REL_FRAMES,
	REL_LOSS,
	REL_REQUESTS,
	RELATIONS,
};

#define RELATION_INDEXES_MAX 3

struct relation {
	const struct table *table;
	const char *summary;			   /* what a row is */
	const char *indexes[RELATION_INDEXES_MAX]; /* each lists keys, with commas between */
	enum family family;			   /* without which it is empty; or 0 */
};

extern const struct relation relations[RELATIONS];

/* Gives each table to its own sink, or leaves it out for NULL. Requests take a second replay. */
int relations__fill(struct replay *replay, struct sink *const sinks[RELATIONS]);

#endif
