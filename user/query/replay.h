/*
 * One question to an open capture: the range and the tasks that it is about, and the passes of the
 * model that answer it. Every analysis starts from one.
 */
#ifndef WEFT_QUERY_REPLAY_H
#define WEFT_QUERY_REPLAY_H

#include "base/strbuf.h"
#include "model/model.h"
#include "query/filter.h"
#include "query/presence.h"

struct command_names;
struct waypoint_maker;

/* A time as the user gave it. */
struct time_arg {
	const char *text; /* NULL if none was given */
	uint64_t ns;
	bool absolute;	 /* CLOCK_MONOTONIC, and not a span since the capture began */
	bool wall_clock; /* neither: only the capture can tell which day the text means */
};

struct replay_opts {
	struct time_arg from, to;
	struct task_filter filter;
	bool wall_clock; /* times are to be shown by that */
	bool readable;	 /* stacks are to be shown as query/readable.h makes them */
};

/* Gives a stack event the number of another stack, which it may add to the replay's table. */
struct stack_translator {
	int (*translate)(void *ctx, struct ev_stack *stack);
	void *ctx;
};

/* Only replay.c writes to one. */
struct replay {
	const struct replay_opts *opts;
	const struct open_capture *capture;
	/* The parts of that which every analysis uses. */
	const struct capture_info *info;
	const struct arch *arch;
	const struct capture_totals *totals;
	const struct names *names;

	struct stack_table *stacks;	    /* once loaded; an analysis may add to it */
	struct stack_translator translator; /* or all zeros */
	struct waypoint_maker *maker;	    /* or NULL */
	uint64_t from_ns, to_ns;
	struct presence read;		/* the part of that which a run goes through */
	const struct model *model;	/* during a run */
	bool has_loss;			/* in the range, after a run */
	bool lost_only_stacks;		/* so that no time is in doubt */
	uint64_t lost;			/* as far as it could be counted */
	uint64_t lost_ends;		/* of block requests, besides those */
	struct command_names *commands; /* after a run that was to name them; or NULL */
	bool wants_commands;

	bool filtered;
	bool passed_checkpoint;	 /* one could not be used, and the user has been told */
	bool warned;		 /* of what a run of the range finds, which is the same each time */
	bool matched;		 /* some task has passed the filter */
	uint32_t former_tid;	 /* of one that has, but only until an exec; or 0 */
	struct hashmap selected; /* by serial */
};

/* The capture and the options outlive the replay. A range that ends before it starts is -EDOM. */
int replay__begin(struct replay *replay, const struct open_capture *capture,
		  const struct replay_opts *opts);
void replay__end(struct replay *replay);

/*
 * For a question about nothing but the tasks that pass the filter. Later runs leave out the time before
 * the first of those and after the last.
 */
int replay__keep_to_tasks(struct replay *replay);

/* For an analysis that shows stacks. It may be called again. */
int replay__load_stacks(struct replay *replay);

/* Has later runs see each stack as it is translated, and so start from the capture's beginning. */
void replay__translate_stacks(struct replay *replay, struct stack_translator translator);

/* Has the next run make waypoints. It must be the only one. */
static inline void replay__make_waypoints(struct replay *replay, struct waypoint_maker *maker)
{
	replay->maker = maker;
}

/* Whether its stacks are loaded, and may have the frames of a managed runtime. */
static inline bool replay__has_runtimes(const struct replay *replay)
{
	return replay->stacks && replay->names->by_kind[NAME_RUNTIME].count;
}

/* Has the next run of the range name the processes too, which spares a pass of their own. */
static inline void replay__want_commands(struct replay *replay)
{
	replay->wants_commands = true;
}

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

/* The same for one watcher or two, but has_loss and lost stay those of the range. */
int replay__run_aside(struct replay *replay, uint64_t from_ns, uint64_t to_ns, struct watcher first,
		      const struct watcher *second);

/* Calls look with the model as the events up to and at a time leave it. Warns as a run does. */
int replay__inspect(struct replay *replay, uint64_t time_ns,
		    int (*look)(void *ctx, const struct model *model), void *ctx);

/* Leaves ns alone if no time was given. Reports one that is outside the capture. */
int replay__resolve(const struct replay *replay, const char *option, const struct time_arg *time,
		    uint64_t *ns);

/* What must be added to a time to give Unix time. Only if the options ask for the wall clock. */
static inline uint64_t replay__wall_offset(const struct replay *replay)
{
	return replay->info->wall_ns - replay->info->start_ns;
}

/* Appends a time as the options want it shown, and as --from takes it. */
void replay__add_time(const struct replay *replay, uint64_t time_ns, struct strbuf *out);

/*
 * A filter goes by the last ids and name that a task has in the range. An analysis that has a row
 * for each task asks this in task_done, when they are known. Non-targets get no row.
 */
bool replay__gives_row(struct replay *replay, const struct task *task);

/* After a run: whether the range lacks events that times depend on. */
static inline bool replay__lost_times(const struct replay *replay)
{
	return replay->has_loss && !replay->lost_only_stacks;
}

/* After a run: whether what an import lacks may be only pauses, as nothing is counted as lost. */
static inline bool replay__may_have_paused(const struct replay *replay)
{
	return !replay->lost && capture_info__import_lacks(replay->info, MISSING_PAUSES);
}

#define MAY_HAVE_PAUSED "perf's --control may have turned it off wherever it has no records"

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
