/* The waits that the kernel imposes on a task. Only the model writes to these. */
#ifndef WEFT_MODEL_FAMILIES_RESTRAINT_H
#define WEFT_MODEL_FAMILIES_RESTRAINT_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.h"

/* All zeros is none. It has no padding, so that it can be part of a key. */
struct restraint {
	uint32_t kind; /* enum restraint_kind */
	uint32_t by;   /* its cgroup or lock, among the capture's names of files; or 0 */
};

static inline bool restraint__equals(struct restraint a, struct restraint b)
{
	return a.kind == b.kind && a.by == b.by;
}

/* A task that reclaims can run out of its quota meanwhile, and then that is what holds it. */
struct task_restraints {
	struct restraint of_wait; /* ends with the task's state, at the latest */
	struct restraint reclaim;
	uint64_t since_ns; /* when the one that holds it last changed */
	bool at_disk;	   /* it has a request there, so for now it waits for no I/O limit */
	bool oom_killed;
	uint32_t oom_cgroup; /* like a restraint's */
};

static inline struct restraint task_restraints__current(const struct task_restraints *restraints)
{
	if (restraints->of_wait.kind == RESTRAINT_IO_LIMIT && restraints->at_disk)
		return (struct restraint){ 0 };
	return restraints->of_wait.kind ? restraints->of_wait : restraints->reclaim;
}

/*
 * A stretch under one restraint, clipped to the model's range, and not empty. Those of one task
 * come in time order, and never overlap. One that ends with a span comes before that span.
 */
struct restraint_span {
	uint64_t start_ns;
	uint64_t end_ns;
	struct restraint restraint;
	bool began; /* within the range */
};

struct model;
struct task;

/* For the model's core: the task is about to leave its state for this one. */
void restraints__leave_state(struct model *model, struct task *task, unsigned int next);
/* The number of its requests in flight has changed. */
void restraints__mind_disk(struct model *model, struct task *task);

#endif
