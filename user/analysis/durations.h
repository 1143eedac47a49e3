/* How often something happened and how long it took, by the rules that all reports share. */
#ifndef WEFT_ANALYSIS_DURATIONS_H
#define WEFT_ANALYSIS_DURATIONS_H

#include "base/histogram.h"
#include "base/table.h"

/* All zeros is none. */
struct durations {
	uint64_t count;	   /* of those that began in the range */
	uint64_t total_ns; /* also of those that only reach into it */
	uint64_t max_at_ns;
	struct histogram samples; /* those that count, unless loss cut them short */
};

struct occurrence {
	uint64_t start_ns, end_ns;
	bool began, cut_by_loss;
};

/* From a span or a mode_span. */
#define OCCURRENCE(span)                                                       \
	((struct occurrence){ (span)->start_ns, (span)->end_ns, (span)->began, \
			      (span)->cut_by_loss })

int durations__add(struct durations *durations, struct occurrence occurrence);
void durations__clear(struct durations *durations);

/* What a row keeps of them. */
struct duration_stats {
	uint64_t total_ns, p50_ns, p99_ns, max_ns, max_at_ns;
	bool known;   /* all zeros is not */
	bool sampled; /* there is more than the total */
};

struct duration_stats durations__stats(struct durations *durations);

#define DURATION_COLUMNS                                                                  \
	{ "total_ns", "TOTAL", VALUE_DURATION }, { "p50_ns", "P50", VALUE_DURATION },     \
		{ "p99_ns", "P99", VALUE_DURATION }, { "max_ns", "MAX", VALUE_DURATION }, \
	{                                                                                 \
		"max_at_ns", "MAX AT", VALUE_TIME                                         \
	}
#define DURATION_CELLS(stats)                                                                     \
	cell__if((stats)->known, (stats)->total_ns), cell__if((stats)->sampled, (stats)->p50_ns), \
		cell__if((stats)->sampled, (stats)->p99_ns),                                      \
		cell__if((stats)->sampled, (stats)->max_ns),                                      \
		cell__if((stats)->sampled, (stats)->max_at_ns)

#endif
