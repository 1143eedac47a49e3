/* The CPUs that a target may use, and how idle they were: what its events cannot tell. */
#ifndef WEFT_RECORD_TARGET_CPU_BUDGET_H
#define WEFT_RECORD_TARGET_CPU_BUDGET_H

#include <sys/types.h>

#include "base/strbuf.h"
#include "capture/info.h"
#include "wire.h"

/* All zeros is one that knows nothing. */
struct cpu_budget {
	pid_t pid;
	uint64_t ticks;
	bool known;
	bool allowed[CPUS_MAX];
	uint64_t quota_ns;
	uint64_t idle_at_start[CPUS_MAX]; /* in the clock ticks of /proc/stat */
	struct strbuf affinity;
};

/* The process speaks for the whole target; 0 is none. */
void cpu_budget__begin(struct cpu_budget *budget, pid_t pid);

/* Looks again, ever more seldom: a command such as taskset sets its limits once it runs. */
void cpu_budget__tick(struct cpu_budget *budget);

/* The info borrows from the budget. What could not be read stays unknown. */
void cpu_budget__finish(struct cpu_budget *budget, struct capture_info *info);

void cpu_budget__clear(struct cpu_budget *budget);

#endif
