/* What threads and CPUs do, one interval after the other, from events as they come. */
#ifndef WEFT_ANALYSIS_LIVE_ACTIVITY_H
#define WEFT_ANALYSIS_LIVE_ACTIVITY_H

#include "analysis/reports/threads.h"

enum tie_kind {
	TIE_WAITS_IN,
	TIE_WOKEN_BY,
	TIE_CPU_HELD_BY,
	TIE_KINDS,
};

/* Only the fields that its kind has are not zero. It has no padding, since it is hashed. */
struct tie_key {
	struct resource subject;
	uint32_t task;
	uint16_t kind;
	uint16_t state;	  /* of the wait */
	uint32_t syscall; /* as waits_in() gives it */
	uint32_t device;
	uint32_t other;	  /* the waker or the holder */
	uint32_t context; /* of the waker */
	uint32_t number;  /* of the interrupt that was the waker */
	uint32_t unused;
};

/* A part of a thread's waiting, by what it was in or who was behind it. */
struct tie {
	struct tie_key key;
	struct task_label other;
	uint64_t count;
	uint64_t total_ns; /* within the interval */
	uint64_t max_ns;   /* from its start, however early that was */
};

struct thread_activity {
	struct task_label label;
	bool faults_recorded;
	bool ended;
	enum state state; /* its last */
	struct state_times times;
	uint64_t worst_ns;	/* of its waits for a CPU and its blocks, from their starts */
	const struct tie *ties; /* by kind, and then the largest first */
	size_t tie_count;
};

/* All zeros is none yet. */
struct interval {
	uint64_t from_ns, to_ns;
	uint64_t lost;	      /* events */
	uint64_t lost_before; /* in all earlier intervals */
	VEC(struct thread_activity) threads;
	VEC(struct state_times) cpus;
	VEC(struct tie) ties;
};

void interval__clear(struct interval *interval);

struct activity;

/* The first interval begins at the info's start. The info is copied, but not its strings. */
int activity__new(const struct capture_info *info, struct activity **activity);
void activity__delete(struct activity *activity);

int activity__apply(struct activity *activity, const struct event *events, size_t count);

/* Ends the interval at a time before which all events are in, and replaces the result with it. */
int activity__cut(struct activity *activity, uint64_t to_ns, struct interval *result);

#endif
