/* What a capture says of itself. */
#ifndef WEFT_CAPTURE_INFO_H
#define WEFT_CAPTURE_INFO_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "wire.h"

#define INFO_UNKNOWN UINT64_MAX

/* What the recorder writes. A string that is not known is NULL. */
struct capture_info {
	uint64_t start_ns;
	uint64_t wall_ns;	/* CLOCK_REALTIME at start_ns */
	uint64_t cpus;		/* the highest CPU, plus one; until the end, the highest possible */
	uint64_t families;	/* enum family: asked for, and offered by the kernel */
	uint64_t whole_machine; /* every CPU's switches were recorded */
	uint64_t requests_swept; /* a loss event names each request that ended unseen */
	uint64_t stacks;	 /* were taken at blocks and wakeups */
	uint64_t sample_ns;	 /* CPU time between samples; 0 for none */
	uint64_t
		timed_by_samples; /* an import's switches do not tell CPU time, and its samples do */
	uint64_t min_wait_ns;	  /* seal drops the stacks of shorter waits */
	uint64_t probe_ns;	  /* about what the probes add to a traced call; 0 for none */
	uint64_t flight_ns; /* the window that was asked for; 0 unless a flight recorder saved it */
	uint64_t flight_shortened; /* its memory held less than that */
	const char *arch;	   /* a name that arch__named() knows */
	const char *host;
	const char *kernel;
	const char *version;  /* of weft */
	const char *target;   /* the command line, or other words for what was recorded */
	const char *labels;   /* as label_list__join() has them */
	const char *imported; /* the format of the kernel trace that it was made from */
	const char *missing;  /* what the kernel or an imported trace lacked, with commas between */

	/* Known at the end: INFO_UNKNOWN until then. A reader estimates end_ns for a cut file. */
	uint64_t end_ns;
	uint64_t attempted;	  /* events that the kernel side tried to deliver */
	uint64_t unseen_switches; /* of recorded tasks, that the kernel ran no program for */
	uint64_t recorder_cpu_ns; /* from the start until the last event was written */
	uint64_t tick_ns;	  /* of the kernel's clock, or 0 */
	uint64_t steal_ns;	  /* of all CPUs, between start and end; 0 if none was reported */

	/* Of the target's first process. Without an affinity, the other two are unknown as well. */
	const char *affinity; /* the CPUs that it may use: "0-3,8" */
	uint64_t quota_ns; /* the CPU time that its cgroup may have in a second; 0 for no limit */
	uint64_t idle_ns;  /* of those CPUs together, as the kernel counts it */
};

/* What an imported trace may not tell, beyond whole families. None is a part of another's name. */
#define MISSING_WAKEUPS	   "wakeups"
#define MISSING_ARRIVALS   "arrivals"	/* the switches that bring its tasks back onto a CPU */
#define MISSING_PAUSES	   "pauses"	/* which of its silences were such */
#define MISSING_STACK_ENDS "stack-ends" /* most samples do not tell if their stack is whole */
#define MISSING_LOSSES	   "losses"
#define MISSING_EXITS	   "exits"
#define MISSING_CPUS	   "cpus"
#define MISSING_SAMPLES	   "samples"  /* some, as the kernel has throttled them */
#define MISSING_SAMPLING   "sampling" /* was off for some of the time on a CPU */
#define MISSING_KERNEL	   "kernel"   /* its code was not sampled */
#define MISSING_USER	   "user"     /* likewise */

static inline bool capture_info__import_lacks(const struct capture_info *info, const char *what)
{
	return info->imported && info->missing && strstr(info->missing, what);
}

/* What the samples leave out, in words; or NULL. */
static inline const char *capture_info__unsampled(const struct capture_info *info)
{
	if (capture_info__import_lacks(info, MISSING_KERNEL))
		return "the kernel";
	if (capture_info__import_lacks(info, MISSING_USER))
		return "user space";
	return capture_info__import_lacks(info, MISSING_SAMPLING) ? "a part of the run" : NULL;
}

/* Whether a sample stands for its period, and not for a share of the time that switches measure. */
static inline bool capture_info__weighs_by_period(const struct capture_info *info)
{
	return info->timed_by_samples || (info->sample_ns && capture_info__unsampled(info));
}

static inline bool capture_info__tells_waits(const struct capture_info *info)
{
	return !info->timed_by_samples && !capture_info__import_lacks(info, MISSING_WAKEUPS) &&
	       !capture_info__import_lacks(info, MISSING_ARRIVALS);
}

static inline bool capture_info__tells_less_of_waits(const struct capture_info *one,
						     const struct capture_info *other)
{
	return (!capture_info__tells_waits(one) && capture_info__tells_waits(other)) ||
	       (one->timed_by_samples && !other->timed_by_samples);
}

static inline bool capture_info__is_light(const struct capture_info *info)
{
	return info->families & FAMILY_LIGHT;
}

/* What a full recording would add to a light one, in words. */
static inline const char *capture_info__light_lacks(const struct capture_info *info)
{
	return info->families & FAMILY_IRQ ? "every syscall, page faults and requests" :
					     "every syscall, page faults, interrupts and requests";
}

/* What the file holds. */
struct capture_totals {
	uint64_t events; /* without loss events */
	uint64_t lost;
	uint64_t late; /* arrived behind their stream's watermark */
	uint64_t bytes;
	uint64_t trailing_bytes; /* of those: after the capture, and no part of it */
	uint64_t checkpoints;
	uint64_t checkpoint_bytes; /* with the index */
	uint32_t version;	   /* of the format */
	bool has_loss;		   /* even if nobody could count it */
	bool sealed;
	bool truncated; /* has no end marker */
	bool damaged;	/* as far as it has been checked */
};

#endif
