/* The slowest of a kind of span, each with its explanation. */
#ifndef WEFT_ANALYSIS_FINDINGS_OUTLIERS_H
#define WEFT_ANALYSIS_FINDINGS_OUTLIERS_H

#include "analysis/why/causes.h"

/* With neither glob, the spans are those in which a thread is busy between two idle waits. */
struct outlier_opts {
	size_t count;
	const char *syscall;
	const char *function;
};

struct outlier {
	struct path_query query;
	uint64_t median_ns; /* of its thread's busy spans, or of all the calls; or 0 */
	size_t spans;	    /* that it stands for: its own, and those of others in the same event */
	struct operation idle; /* the wait that a busy span follows */
	size_t group;	       /* from 1; those with the same top cause share one */
	bool is_life;	       /* the whole of a short-lived process's, which follows none */
	char *arguments;       /* that were recorded with a span of static probes; or NULL */
	struct explanation explanation;
};

struct outliers {
	const struct outlier_opts *opts;
	struct replay *replay;
	uint64_t spans;	     /* that they were chosen from */
	uint64_t lives;	     /* of those: whole lives of processes */
	uint64_t unfinished; /* spans of static probes that are left out for want of an end */
	size_t groups;
	VEC(struct outlier) slowest; /* the slowest first */
};

/* Says so if there is no such span. Clear them whether or not this fails. */
int outliers__find(struct outliers *outliers, struct replay *replay,
		   const struct outlier_opts *opts);
void outliers__clear(struct outliers *outliers);

static inline bool outliers__are_calls(const struct outliers *outliers)
{
	return outliers->opts->syscall || outliers->opts->function;
}

static inline uint64_t outlier__ns(const struct outlier *outlier)
{
	return outlier->query.to_ns - outlier->query.from_ns;
}

static inline const struct cause *outlier__cause(const struct outlier *outlier)
{
	return outlier->explanation.causes.items[0];
}

/* Appends the command that explains it in full. */
void outlier__command(const struct outlier *outlier, struct strbuf *out);

/* A row for each. */
int outliers__tabulate(const struct outliers *outliers, struct sink *sink);

#endif
