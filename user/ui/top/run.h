/* A whole run of weft top: the command, the session, signals, and the screen or the batch. */
#ifndef WEFT_UI_TOP_RUN_H
#define WEFT_UI_TOP_RUN_H

#include "analysis/live/activity_rows.h"
#include "record/options.h"
#include "text/tables/printer.h"

struct top_opts {
	struct record_opts record; /* of a flight recorder */
	uint64_t interval_ns;
	uint64_t count; /* of intervals; 0 for no limit */
	enum activity_order order;
	const char *filter;
	bool batch;
	enum print_format format;
	const struct table *table; /* activity_threads or activity_cpus; NULL for both, as text */
};

/* Sets status to that of a command that ended by itself, or could not be run; or else to 0. */
int top_run(const struct top_opts *opts, int *status);

#endif
