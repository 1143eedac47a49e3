/* The views of a capture's traced calls. Each replays the capture and gives the sink its rows. */
#ifndef WEFT_ANALYSIS_CALLS_CALLS_H
#define WEFT_ANALYSIS_CALLS_CALLS_H

#include "base/table.h"
#include "query/replay.h"

struct calls_opts {
	VEC(const char *) globs; /* of the functions that are asked about; none for all */
	size_t slowest;		 /* how many calls to list */
	bool for_people;
};

int analyze_calls(struct replay *replay, const struct calls_opts *opts, struct sink *sink);
int analyze_call_paths(struct replay *replay, const struct calls_opts *opts, struct sink *sink);
int analyze_slowest_calls(struct replay *replay, const struct calls_opts *opts, struct sink *sink);
int analyze_call_trace(struct replay *replay, const struct calls_opts *opts, struct sink *sink);

/* What the views share. */

bool calls_opts__match(const struct calls_opts *opts, const struct names *names, uint32_t function);

/* Says why a view has no rows. */
void explain_no_calls(const struct replay *replay, const struct calls_opts *opts);

struct strbuf;
void indent_call(struct strbuf *out, uint32_t depth);

#define CALL_TIME_COLUMN(name, title)                            \
	{                                                        \
		name "_ns", title, VALUE_DURATION, COLUMN_SPARSE \
	}
#define CALL_TIME_COLUMNS                                                                     \
	CALL_TIME_COLUMN("on_cpu", "ON-CPU"), CALL_TIME_COLUMN("runnable", "RUNNABLE"),       \
		CALL_TIME_COLUMN("asleep", "ASLEEP"), CALL_TIME_COLUMN("interrupted", "IRQ"), \
		CALL_TIME_COLUMN("unknown", "UNKNOWN")
#define CALL_TIME_CELLS(info, times)                                                          \
	call_time_cell(info, times, CALL_ON_CPU), call_time_cell(info, times, CALL_RUNNABLE), \
		call_time_cell(info, times, CALL_ASLEEP),                                     \
		call_time_cell(info, times, CALL_INTERRUPTED),                                \
		call_time_cell(info, times, CALL_UNKNOWN)

/* Null for a state that the capture cannot tell. */
struct cell call_time_cell(const struct capture_info *info, const struct call_times *times,
			   enum call_state state);

#endif
