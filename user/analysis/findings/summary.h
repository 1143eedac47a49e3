/* The few threads that matter in a capture, with the rest counted. Holds no pointers. */
#ifndef WEFT_ANALYSIS_FINDINGS_SUMMARY_H
#define WEFT_ANALYSIS_FINDINGS_SUMMARY_H

#include "analysis/findings/findings.h"

#define SUMMARY_LINES	 10
#define SUMMARY_NAMES	 4
#define SUMMARY_FINDINGS 3

/* One thread, or several added up. */
struct thread_group {
	struct task_label label; /* of the first */
	size_t count;
	struct state_times times;
	struct wait_votes sleeps, blocks;
	char title[TITLE_SIZE]; /* of the first; may be empty */
};

/* Threads that get no line. */
struct folded_threads {
	struct thread_group sum;
	char names[SUMMARY_NAMES][COMM_SIZE];
	size_t name_count;
	bool more_names;
};

struct summary {
	struct thread_group all;
	struct thread_group lines[SUMMARY_LINES]; /* the busiest first */
	size_t line_count;
	struct folded_threads lesser; /* found no room */
	struct folded_threads idle;
	bool waited_for_disk;
	struct fired fired;
	struct crashes crashes;
	struct finding findings[SUMMARY_FINDINGS]; /* the most costly first */
	size_t finding_count;			   /* with those that found no room */
	uint64_t sleepers;			   /* as in struct finding_list */
	uint64_t containers[SUMMARY_NAMES]; /* a cgroup of each, the busiest thread's first */
	size_t container_count; /* one more than there is room for, if there are others */
	bool has_requests;
	bool has_steps; /* so many programs were started that it looks like a build or a script */
};

int summary__collect(struct summary *summary, struct replay *replay);

#endif
