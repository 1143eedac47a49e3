/* How often something happened and how long it took, by the rules that all reports share. */
#ifndef WEFT_QUERY_DURATIONS_H
#define WEFT_QUERY_DURATIONS_H

#include "base/histogram.h"
#include "base/table.h"

/* All zeros is none. */
struct durations {
	uint64_t count;	   /* of those that began in the range */
	uint64_t partial;  /* those that it cuts, at either end */
	uint64_t total_ns; /* of all */
	uint64_t max_ns;   /* likewise, but for those that loss cut short */
	uint64_t max_at_ns;
	struct histogram samples; /* those that count, unless loss cut them short */
};

struct occurrence {
	uint64_t start_ns, end_ns;
	bool began, cut_by_loss;
	bool goes_on; /* past the end of the range */
};

/* From a span or a mode_span, and the end of the range. */
#define OCCURRENCE(span, to_ns)                                                \
	((struct occurrence){ (span)->start_ns, (span)->end_ns, (span)->began, \
			      (span)->cut_by_loss, (span)->end_ns >= (to_ns) })

/* Whether it would be the new maximum, for a caller that keeps more about that one. */
static inline bool durations__is_longest(const struct durations *durations,
					 struct occurrence occurrence)
{
	if (occurrence.cut_by_loss)
		return false;
	return occurrence.end_ns - occurrence.start_ns > durations->max_ns ||
	       (occurrence.began && !durations->max_at_ns);
}

int durations__add(struct durations *durations, struct occurrence occurrence);
void durations__clear(struct durations *durations);

/* What a row keeps of them. */
struct duration_stats {
	uint64_t total_ns, p50_ns, p99_ns, max_ns, max_at_ns;
	bool known;   /* all zeros is not */
	bool sampled; /* there are percentiles */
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
		cell__if((stats)->max_at_ns, (stats)->max_ns), cell__unless((stats)->max_at_ns, 0)

#define PARTIAL_COLUMN                                           \
	{                                                        \
		"partial", "PARTIAL", VALUE_COUNT, COLUMN_SPARSE \
	}

struct duration_opts {
	bool histogram;
};

/* From [0, 1) to [2^62, 2^63), and the rest. */
#define LOG2_BUCKETS 65

/* What a histogram's cell points at. */
struct histogram_cells {
	struct cell buckets[LOG2_BUCKETS];
	struct cell fields[LOG2_BUCKETS][BAR_FIELDS];
};

/* The powers of two from the shortest sample to the longest. */
struct cell durations__histogram(const struct durations *durations, struct histogram_cells *cells);

#define HISTOGRAM_COLUMN                                                          \
	{                                                                         \
		"histogram", NULL, VALUE_LIST, COLUMN_CHART, .item = &record_item \
	}

/* A table of columns that end in HISTOGRAM_COLUMN, which it has only on request. */
#define DURATION_TABLE(name, columns, opts)                                           \
	((struct table){ (name), (columns), ARRAY_SIZE(columns) - !(opts)->histogram, \
			 .dropped_columns = !(opts)->histogram })

#endif
