/*
 * What gained or lost time from the captures before a change to those after it. Things are matched
 * by name, and processes by their commands. A side's figures are the means of its captures'.
 */
#ifndef WEFT_ANALYSIS_DIFF_COMPARISON_H
#define WEFT_ANALYSIS_DIFF_COMPARISON_H

#include <math.h>

#include "analysis/profiles/flame.h"
#include "base/util.h"
#include "query/command_names.h"

/* The names of rows that are looked up. */
#define DURATION_NAME "duration"
#define WALL_NAME     "wall"
#define ON_CPU_NAME   "on_cpu"

enum change_kind {
	CHANGE_RANGE,	/* its duration, and the command's wall time */
	CHANGE_PATH,	/* a cause on the command's critical path */
	CHANGE_PROCESS, /* the own time of those that run one command */
	CHANGE_STATE,	/* of all threads */
	CHANGE_THREAD,	/* a state of the threads of one name */
	CHANGE_SYSCALL,
	CHANGE_ENDPOINT, /* its answered requests, in one role */
	CHANGE_LATENCY,	 /* a statistic of those */
	CHANGE_CALL,	 /* a traced function */
	CHANGE_FUNCTION, /* one in stacks */
	CHANGE_STACK,
	CHANGE_KINDS,
};

enum statistic {
	STATISTIC_MEAN,
	STATISTIC_P50,
	STATISTIC_P99,
	STATISTICS,
};

extern const char *const statistic_names[STATISTICS];

/* What each capture's totals are divided by. */
enum per {
	PER_CAPTURE,
	PER_SECOND,
	PER_REQUEST,
	PERS,
};

/* NULL for PER_CAPTURE. */
extern const char *const per_names[PERS];

/* What one capture has of one thing. */
struct amount {
	uint64_t ns;
	uint64_t total_ns;   /* of a call or a function, with its callees; ns is without */
	uint64_t count;	     /* of calls, requests or execs */
	uint64_t untimed;    /* of an endpoint: requests whose state is not known */
	uint64_t path_ns;    /* on the critical path */
	uint64_t sleep_ns;   /* of a syscall's or a thread's */
	uint64_t unknown_ns; /* of a process: may belong to ns, or not */
	uint64_t sampled_ns, sampled_total_ns; /* the parts of those two that samples estimate */
};

/* The mean of a side's amounts. */
struct figure {
	bool known; /* all of its captures recorded such things, so that 0 means none */
	double ns, total_ns, path_ns, sleep_ns;
	double count; /* in a capture, whatever the times are divided by */
	double rate;  /* the count, divided as they are */
};

struct change {
	enum change_kind kind;
	const char *name;	  /* of a stack, that of its innermost frame */
	const char *comm;	  /* of a thread; or NULL */
	uint32_t place;		  /* of a stack, in the flame */
	enum socket_role role;	  /* of an endpoint or a latency */
	enum statistic statistic; /* of a latency */
	uint64_t families;	  /* without which a capture does not know it */
	bool has_waits;		  /* its time is off a CPU, or some of it */

	size_t amounts; /* where its own begin among the comparison's */
	struct figure sides[SIDES];
	double noise_ns; /* a change up to this may be chance; 0 if that cannot be told */
};

/* The command that weft started. */
struct command_life {
	bool whole; /* it began and ended in the range. If not, the rest means nothing */
	uint64_t wall_ns;
	struct ev_exit exit;
};

/* One of the captures. */
struct run {
	struct replay *replay;
	enum side side;
	struct command_life command;
	const char *unsampled;	     /* what its profile leaves out, and another run's has */
	bool lacks_arguments;	     /* it is an import, and another run is not */
	bool lacks_waits;	     /* it does not tell them, and another run does */
	bool lacks_callers;	     /* its stacks may, and another run's do not */
	bool lost_events;	     /* in the range, other than stacks */
	bool lost_stacks;	     /* and nothing else */
	uint64_t cpu_ns, unknown_ns; /* of all threads */
	uint64_t requests[SOCKET_CLIENT + 1]; /* answered, by role */
	uint64_t untimed[SOCKET_CLIENT + 1];
	double scale;	       /* turns its totals into what is compared */
	struct hashmap traced; /* a set of functions, by where the comparison keeps their names */
	struct node_times *times; /* by place in the flame, as far as that had grown by then */
	size_t places;
};

struct comparison_opts {
	struct replay *const *replays; /* those before, then those after */
	size_t counts[SIDES];	       /* neither is 0 */
	enum profile_kind profile;     /* that functions and stacks come from */
	enum per per;
};

struct comparison {
	struct comparison_opts opts;
	VEC(struct run) runs;
	VEC(struct change) changes;    /* by kind, then the largest first, then those not known */
	VEC(struct amount) amounts;    /* for each change, one of each run */
	bool has_commands;	       /* every run's is whole */
	bool has_paths;		       /* and its critical path was followed */
	enum socket_role request_role; /* of those that PER_REQUEST divides by */
	struct flame flame;

	struct command_names *commands;
	struct interner names;
	struct interner places;
};

/* The replays outlive it. Clear it whether or not this fails. */
int comparison__make(struct comparison *comparison, const struct comparison_opts *opts);
void comparison__clear(struct comparison *comparison);

/* The first of that kind and name, or NULL. */
const struct change *comparison__find(const struct comparison *comparison, enum change_kind kind,
				      const char *name);

/* Whether that capture recorded such a thing. */
bool comparison__knows(const struct comparison *comparison, const struct change *change,
		       const struct run *run);

#define LACKS_CALLERS "perf's call chains may lack callers"

/* Why that capture, an import, cannot be held against the others in such a thing; or NULL. */
const char *run__blind_spot(const struct run *run, const struct change *change);

/* By which share the longest range exceeds the shortest, if that skews the totals; else 0. */
double comparison__length_skew(const struct comparison *comparison);

/* A run whose command ended otherwise than in the first that tells how, or NULL. */
const struct run *comparison__odd_exit(const struct comparison *comparison,
				       const struct run **first);

/* Whether the capture recorded what the frames of such a profile come from. */
bool replay__has_profile(const struct replay *replay, enum profile_kind kind);

/* Says so if it did not. */
int replay__require_profile(const struct replay *replay, enum profile_kind kind);

/* Warns of runs that ended differently, or differ in length. */
void comparison__warn_of_unlike_runs(const struct comparison *comparison);

static inline const struct amount *comparison__amount(const struct comparison *comparison,
						      const struct change *change,
						      const struct run *run)
{
	return &comparison->amounts.items[change->amounts + (size_t)(run - comparison->runs.items)];
}

static inline bool comparison__knows_noise(const struct comparison *comparison)
{
	return comparison->runs.count > SIDES;
}

static inline const char *run__path(const struct run *run)
{
	return run->replay->capture->path;
}

static inline uint64_t run__ns(const struct run *run)
{
	return run->replay->to_ns - run->replay->from_ns;
}

/* Whether its time grows with the work that a capture holds, so that it makes sense as a rate. */
static inline bool change_kind__is_total(enum change_kind kind)
{
	return kind != CHANGE_RANGE && kind != CHANGE_LATENCY;
}

static inline double run__scale(const struct run *run, enum change_kind kind)
{
	return change_kind__is_total(kind) ? run->scale : 1;
}

static inline bool change__is_known(const struct change *change)
{
	return change->sides[BEFORE].known && change->sides[AFTER].known;
}

/* 0 if it is not known. */
static inline double change__ns(const struct change *change)
{
	return change__is_known(change) ? change->sides[AFTER].ns - change->sides[BEFORE].ns : 0;
}

static inline bool change__is_noise(const struct change *change)
{
	return change->noise_ns > 0 && fabs(change__ns(change)) <= change->noise_ns;
}

/* For a mean that is not negative. What a damaged capture makes too large is capped. */
static inline uint64_t nearest_whole(double value)
{
	return value < 0x1p63 ? (uint64_t)llround(value) : INT64_MAX;
}

#endif
