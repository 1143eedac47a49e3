/* What the files that fill a comparison share. Each adds some kinds of change. */
#ifndef WEFT_ANALYSIS_DIFF_COLLECT_H
#define WEFT_ANALYSIS_DIFF_COLLECT_H

#include "analysis/diff/comparison.h"

/* With more requests that cannot be timed, neither their total nor their number is known. */
#define UNTIMED_ONE_IN 100

/* One capture, as it is being added. */
struct adder {
	struct comparison *comparison;
	struct run *run;
};

static inline unsigned int adder__number(const struct adder *adder)
{
	return (unsigned int)(adder->run - adder->comparison->runs.items);
}

/* Adds to the run's amount of the change that about describes. Adding nothing makes no change. */
int adder__add(const struct adder *adder, const struct change *about, struct amount more);

/* Adds time on the critical path to a change, if there is such a change. */
int adder__add_path(const struct adder *adder, const struct change *about, uint64_t ns);

/* Finds the life of the run's command, and adds its processes to the comparison's names. */
int add_command(const struct adder *adder);

/* States, threads, syscalls and processes. Tells whether a socket moved any bytes. */
int add_times(const struct adder *adder, bool *saw_transfer);

/* Endpoints and their latencies. */
int add_endpoints(const struct adder *adder);

int add_calls(const struct adder *adder);

/* Functions and stacks take two steps, since waits are matched across all the runs between them. */
int add_profile(const struct adder *adder);
int add_frames(struct comparison *comparison);

/* Comes last, since it adds to the changes that the others have made. */
int add_critical_path(const struct adder *adder);

/* What changes call a state: all those on a CPU are one. */
static inline const char *coarse_state__name(enum state state)
{
	return state <= STATE_RUNNING ? ON_CPU_NAME : state__name(state);
}

#endif
