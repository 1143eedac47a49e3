/*
 * A build, or any command that runs many others: its slowest steps, and the stretches in which it
 * had too little work for its CPUs.
 *
 * A step is a process of the target. Its time is that in which it could be holding the build up:
 * it has a CPU or waits for one; or it has no child, and waits for something outside the target. So
 * make, and a compiler's driver, are brief steps.
 */
#ifndef WEFT_ANALYSIS_STEPS_STEPS_H
#define WEFT_ANALYSIS_STEPS_STEPS_H

#include "analysis/reports/processes.h"
#include "analysis/steps/demand.h"
#include "base/table.h"
#include "query/cause_kind.h"

#define STRETCH_STEPS 3

struct build_step {
	const struct process_row *process;
	uint64_t total_ns;
	uint64_t ns[THREAD_PHASES]; /* the same, by phase */
	uint64_t alone_ns;	    /* with no other step under way */
};

/* What the build did not want of the CPUs that it could use, in CPU time. */
struct unused {
	double total_ns;
	double idle_ns, others_ns; /* parts of that; only a capture of the whole machine tells */
	double unknown_ns; /* besides: threads whose state was not seen may have wanted it */
};

/* A damaged capture can last for centuries on thousands of CPUs. */
static inline uint64_t whole_ns(double ns)
{
	return ns < (double)INT64_MAX ? (uint64_t)ns : INT64_MAX;
}

struct step_share {
	const struct build_step *step; /* or NULL */
	uint64_t ns;
};

struct stretch {
	uint64_t from_ns, to_ns;
	struct unused unused;
	uint64_t steps;			      /* that were under way in it */
	struct step_share top[STRETCH_STEPS]; /* the longest first */
	/* If it has many brief steps: the nearest ancestor of most of them, unless that is a root. */
	const struct process_row *under;
};

struct build {
	struct replay *replay;
	struct process_list processes;
	uint64_t from_ns, to_ns; /* in which any step lives */
	uint64_t cpu_ns, runnable_ns, throttled_ns;
	uint64_t serial_ns; /* with exactly one step under way */

	double capacity;       /* the CPUs that it could use; a quota can make that a fraction */
	bool capacity_given;   /* by the user */
	uint32_t allowed_cpus; /* by its affinity, or else all */
	uint32_t used_cpus;    /* on which it ran for a time worth telling */
	uint32_t usual_demand; /* the most threads that often wanted a CPU at once */
	double full;	       /* the demand below which a stretch begins */
	struct unused unused;

	struct build_step *all;		/* by the places of the processes */
	VEC(struct build_step *) steps; /* those that the filter chose, the slowest first */
	VEC(struct stretch) stretches;	/* in time order */
	uint64_t stretch_min_ns;	/* shorter ones count only in the total */
};

/* With cpus at 0 the capture says how many there were. Clear it also after a failure. */
int build__analyze(struct build *build, struct replay *replay, double cpus);
void build__clear(struct build *build);

/* What most of its time went on. */
enum cause_kind build_step__cause(const struct build_step *step);

/* The CPUs that the build had work for, on average. */
static inline double stretch__busy_cpus(const struct stretch *stretch, const struct build *build)
{
	return build->capacity -
	       stretch->unused.total_ns / (double)(stretch->to_ns - stretch->from_ns);
}

int build__tabulate_steps(const struct build *build, struct sink *sink);
int build__tabulate_stretches(const struct build *build, struct sink *sink);

#endif
