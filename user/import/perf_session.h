/* What perf's records mean, whether they come in a perf.data or as the text of perf script. */
#ifndef WEFT_IMPORT_PERF_SESSION_H
#define WEFT_IMPORT_PERF_SESSION_H

#include "import/import.h"
#include "import/tracepoints.h"

/* The events whose samples stand for time on a CPU. */
enum perf_clock {
	PERF_CLOCK_NONE,
	PERF_CLOCK_CPU,
	PERF_CLOCK_TASK,
	PERF_CLOCK_CYCLES,
	PERF_CLOCK_REF_CYCLES,
};

/* By an event's name, as in "cycles:Pu" or "cpu_core/cycles/". */
enum perf_clock perf_clock__named(struct slice name);

/* Whether the periods of its samples are nanoseconds. */
static inline bool perf_clock__is_time(enum perf_clock clock)
{
	return clock == PERF_CLOCK_CPU || clock == PERF_CLOCK_TASK;
}

/* The code in which an event counts. */
enum perf_mode {
	PERF_MODE_USER = 1 << 0,
	PERF_MODE_KERNEL = 1 << 1,
};

/* By the modifiers in its name, as in "cycles:Pu", "cpu/cycles/k" or "cpu_core/cycles:u/". */
unsigned int perf_modes__named(struct slice name);

/* The event that a sample is of. */
struct perf_sampler {
	enum perf_clock clock;
	unsigned int modes;
	uint64_t period; /* in nanoseconds, if the clock is time; 0 if not told */
};

/* All zeros, but for the job, before the first record. */
struct perf_session {
	struct import_job *job;
	bool follows_tasks; /* and not whole CPUs */
	bool has_sched_switch;
	bool is_in_namespace;
	bool has_told_of_cpus;
	struct perf_sampler first; /* to have had a sample. Another would count time twice. */
	unsigned int modes;	   /* of all whose samples were taken */
};

/*
 * In a pid namespace either perf's records count, or the tracepoints. Those of followed tasks would not
 * tell how the tasks end.
 */
static inline bool perf_session__has_perfs_ids(const struct perf_session *session)
{
	return !session->is_in_namespace || session->follows_tasks;
}

void perf_session__follow_tasks(struct perf_session *session);

/* Takes the tid that perf gives a tracepoint's record, and the one that the kernel has put in it. */
void perf_session__check_tid(struct perf_session *session, uint32_t perf_tid, uint32_t kernel_tid);

/* Whether a sample is of use. One that is not has been counted as skipped. */
bool perf_session__takes_sample(struct perf_session *session, struct perf_sampler sampler);

/* After the last record. */
void perf_session__finish(const struct perf_session *session);

/* The records that perf adds of its own accord. The stamp's thread is the one that they are about. */
int perf_session__name(struct perf_session *session, const struct trace_stamp *at, bool is_exec);
int perf_session__fork(struct perf_session *session, const struct trace_stamp *maker, uint32_t pid,
		       uint32_t tid);
int perf_session__exit(struct perf_session *session, const struct trace_stamp *at);

int perf_session__loss(struct perf_session *session, const struct trace_stamp *at, uint64_t count);

/* Of perf record --switch-events. */
struct perf_switch {
	bool is_out, is_preempted;
	bool is_cpu_wide;
	uint32_t other_tid; /* only then */
};

int perf_session__switch(struct perf_session *session, const struct trace_stamp *at,
			 const struct perf_switch *change);

#endif
