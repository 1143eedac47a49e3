/* The questions whose answer is one table. Each replays the capture and gives the sink its rows. */
#ifndef WEFT_ANALYSIS_REPORTS_REPORTS_H
#define WEFT_ANALYSIS_REPORTS_REPORTS_H

#include "analysis/profiles/profile.h"
#include "base/table.h"
#include "query/durations.h"
#include "query/replay.h"

int analyze_info(struct replay *replay, struct sink *sink);
int analyze_maps(struct replay *replay, struct sink *sink);
int profile__tabulate(const struct profile *profile, const struct replay *replay,
		      struct sink *sink);

/* Is asked before each row, and returns 1 to have it made, 0 to have it left out, or an error. */
struct row_gate {
	int (*admit)(void *ctx);
	void *ctx;
};

/* The gate may be NULL. */
int analyze_events(struct replay *replay, const struct row_gate *gate, struct sink *sink);

int analyze_tasks(struct replay *replay, struct sink *sink);
int analyze_processes(struct replay *replay, struct sink *sink);
int analyze_threads(struct replay *replay, struct sink *sink);
int analyze_findings(struct replay *replay, struct sink *sink);
int analyze_cgroups(struct replay *replay, struct sink *sink);
int analyze_programs(struct replay *replay, struct sink *sink);
int analyze_cpus(struct replay *replay, struct sink *sink);

/* Of analyze_threads(), analyze_findings() and profile__tabulate(). */
extern const struct table thread_table, finding_table, profile_table;

/* The row of analyze_info(), without its warnings. */
extern const struct table info_table;
int tabulate_info(const struct replay *replay, struct sink *sink);

/* Those whose rows are about durations. */
int analyze_syscalls(struct replay *replay, const struct duration_opts *opts, struct sink *sink);
int analyze_irqs(struct replay *replay, const struct duration_opts *opts, struct sink *sink);
int analyze_latency(struct replay *replay, const struct duration_opts *opts, struct sink *sink);
int analyze_io(struct replay *replay, const struct duration_opts *opts, struct sink *sink);

/* The tasks as people read them. Commands are cut to end within that many columns, unless 0. */
int analyze_process_tree(struct replay *replay, unsigned int width, struct sink *sink);

#endif
