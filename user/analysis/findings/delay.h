/* Time that was lost in one way, by one task or by all, on its way to being a finding. */
#ifndef WEFT_ANALYSIS_FINDINGS_DELAY_H
#define WEFT_ANALYSIS_FINDINGS_DELAY_H

#include "analysis/findings/findings.h"
#include "analysis/findings/locks.h"

/* All zeros is none. */
struct delay {
	struct finding finding;
	struct incident latest;
	uint64_t worst_cost;
	struct wait_votes places;
	struct hashmap culprits; /* by the address of the name */
	struct lock_evidence evidence;
	struct hashmap merged; /* a set of tasks, since each comes once for each of its programs */
	bool in_bursts;	       /* like a storm, it is one incident until there is a gap */
	uint64_t futex;	       /* of a lock, or 0 */
	unsigned int haunt;    /* of a lock: its number, or one past those */
};

/* For a delay, or NULL. */
void delay__delete(void *value);

/* Returns the incident if it is the worst so far, or else NULL. */
struct incident *delay__add(struct delay *delay, enum finding_kind kind, uint64_t from_ns,
			    uint64_t to_ns, bool began);

/* The name is interned, or NULL if memory ran out. */
int delay__blame(struct delay *delay, const char *name, uint64_t ns);

/* Adds one task's to that of all. */
int delay__merge(struct delay *sum, const struct delay *delay, const struct task *task,
		 enum duty duty);

/* With its place and its culprit. */
struct finding delay__finding(const struct delay *delay);

#endif
