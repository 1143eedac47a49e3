/*
 * When each thread of the target wanted a CPU or waited for the world outside, and when each CPU
 * was idle. Spans come at their ends, so their edges are kept, and put in time order afterwards.
 */
#ifndef WEFT_ANALYSIS_STEPS_DEMAND_H
#define WEFT_ANALYSIS_STEPS_DEMAND_H

#include "query/replay.h"

/* A wait that another thread of the target ends is none of these: the time is that one's. */
enum phase {
	/* Of a thread. A process is in the first of these that any of its threads is in. */
	PHASE_WANTS_CPU, /* it has one, or waits for one */
	PHASE_DISK,
	PHASE_NETWORK,
	PHASE_OUTSIDE,
	PHASE_TIMER,
	PHASE_INTERRUPT,
	PHASE_UNFINISHED,
	PHASE_UNKNOWN,
	THREAD_PHASES,

	PHASE_HAS_CHILD = THREAD_PHASES, /* of a process, once for each */
	PHASE_CPU_IDLE,
	PHASE_CPU_UNKNOWN,
	PHASES,
	PHASE_NONE = PHASES,
};

struct edge {
	uint64_t time_ns;
	uint32_t who;  /* a task, or a CPU */
	uint8_t phase; /* enum phase */
	int8_t change; /* 1 where it begins, -1 where it ends */
};

struct open_phase {
	uint64_t from_ns, to_ns;
	enum phase phase;
};

struct cpu_demand {
	uint64_t used_ns; /* by the target */
	struct open_phase open;
};

struct demand {
	const struct replay *replay;
	VEC(struct edge) edges;
	struct cpu_demand *cpus; /* as many as the capture has */
	uint64_t throttled_ns;	 /* of all threads, by a quota */
	struct hashmap open;	 /* from a serial to its open_phase */
};

/* Clear it also after a failure. */
int demand__init(struct demand *demand, const struct replay *replay);
void demand__clear(struct demand *demand);

struct watcher demand__watcher(struct demand *demand);
int demand__add(struct demand *demand, uint32_t who, const struct open_phase *phase);

/* After the run, and any additions: puts the edges in order. */
int demand__finish(struct demand *demand);

#endif
