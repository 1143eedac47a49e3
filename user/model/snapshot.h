/* All that a model knows at its current time, laid out to be looked through. */
#ifndef WEFT_MODEL_SNAPSHOT_H
#define WEFT_MODEL_SNAPSHOT_H

#include "model/model.h"

struct cpu_snapshot {
	const struct task *current; /* NULL if not known */
	enum state state;
	uint64_t since_ns;
	bool began;
	const uint64_t *raised_ns; /* for each of the SOFTIRQS: since when it is pending, or 0 */
};

/* Borrows from the model, and lasts until its next event. */
struct snapshot {
	VEC(struct cpu_snapshot) cpus;
	VEC(const struct task *) tasks; /* by serial, then the idle ones */
	struct disk_snapshot disks;
};

/* Fills in a snapshot of all zeros. Clear it whether or not this fails. */
int snapshot__take(struct snapshot *snapshot, const struct model *model);
void snapshot__clear(struct snapshot *snapshot);

#endif
