/* A capture, and the part of it that the user asked about: what every analysis starts from. */
#ifndef WEFT_ANALYSIS_REPLAY_H
#define WEFT_ANALYSIS_REPLAY_H

#include "analysis/filter.h"
#include "capture/reader.h"
#include "model/model.h"

/* A time as the user gave it. */
struct time_arg {
	const char *text; /* NULL if none was given */
	uint64_t ns;
	bool absolute; /* CLOCK_MONOTONIC, and not a span since the capture began */
};

struct replay_opts {
	const char *path;
	struct time_arg from, to;
	struct task_filter filter;
	bool verify; /* look for damage in the whole file, and not only in what is replayed */
};

/* Only replay.c writes to one. */
struct replay {
	const struct replay_opts *opts;
	const struct capture_info *info;
	const struct capture_totals *totals;
	const struct names *names;
	struct stack_table *stacks; /* once loaded; an analysis may add to it */
	uint64_t from_ns, to_ns;
	const struct model *model; /* during a run */
	bool has_loss;		   /* in the range, after a run */
	bool lost_only_stacks;	   /* so that no time is in doubt */
	uint64_t lost;		   /* as far as it could be counted */

	struct capture_reader *reader;
	bool filtered;
	bool rewind;		 /* the reader has been read from */
	bool passed_checkpoint;	 /* one could not be used, and the user has been told */
	bool warned;		 /* of what a run of the range finds, which is the same each time */
	bool matched;		 /* some task has passed the filter */
	struct hashmap selected; /* by serial */
};

/* The options outlive the replay. A range that ends before it starts is -EDOM. */
int replay__open(struct replay *replay, const struct replay_opts *opts);
void replay__close(struct replay *replay);

/* For an analysis that shows stacks. It may be called again. */
int replay__load_stacks(struct replay *replay);

/* Shows the range to the observer. Warns if it holds loss, or if no task passed the filter. */
int replay__run(struct replay *replay, const struct model_observer *observer, void *ctx);

struct watcher {
	const struct model_observer *observer;
	void *ctx;
};

/* The same, in one pass for two. The second may be NULL. */
int replay__run_both(struct replay *replay, struct watcher first, const struct watcher *second);

/*
 * Shows any part of the capture to the observer, through a model of its own, and warns of nothing.
 * The part lacks to_ns, unless that is 0 for the capture's end. It costs least if it begins at a
 * checkpoint's time. has_loss and lost are then those of the part. As in any range, a span that is
 * open at the end keeps its state, even if a later event would have made all of it unknown.
 */
int replay__run_part(struct replay *replay, uint64_t from_ns, uint64_t to_ns,
		     const struct model_observer *observer, void *ctx);

/* The times of the checkpoints, which never fall as the index rises. A capture may have none. */
size_t replay__checkpoints(const struct replay *replay);
uint64_t replay__checkpoint_time(const struct replay *replay, size_t index);

/* How many are at or before a time. */
size_t replay__checkpoints_until(const struct replay *replay, uint64_t time_ns);

/* Calls look with the model as the events up to and at a time leave it. Warns as a run does. */
int replay__inspect(struct replay *replay, uint64_t time_ns,
		    int (*look)(void *ctx, const struct model *model), void *ctx);

/* Leaves ns alone if no time was given. Reports one that is outside the capture. */
int replay__resolve(const struct replay *replay, const char *option, const struct time_arg *time,
		    uint64_t *ns);

/*
 * A filter goes by the last ids and name that a task has in the range. An analysis that has a row
 * for each task asks this in task_done, when they are known. Strangers get no row.
 */
bool replay__gives_row(struct replay *replay, const struct task *task);

/* Any other has the tasks chosen before its run, which takes a pass if there is a filter... */
int replay__select(struct replay *replay);

/* ...and may then ask at any time. */
static inline bool replay__selects(const struct replay *replay, task_id_t id)
{
	return !replay->filtered || hashmap__find(&replay->selected, id);
}

/* For an answer that has no rows about tasks. Warns if there was a filter. */
void replay__drop_filter(struct replay *replay);

/* Warns that a family which the answer needs was not recorded. */
void replay__expect(const struct replay *replay, enum family family);

#endif
