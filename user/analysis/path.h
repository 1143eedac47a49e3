/*
 * The path that explains a stretch of a task's time: each of its waits is followed to the task that
 * ended it, and that task's waits in turn. The steps tile the stretch exactly.
 */
#ifndef WEFT_ANALYSIS_PATH_H
#define WEFT_ANALYSIS_PATH_H

#include "analysis/timeline.h"

enum path_rule {
	/* The path leaves the subject only for as long as each of its waits lasts. */
	PATH_WAITS,
	/*
	 * It stays with a waker until that one's own waker or maker takes over: the critical path,
	 * which says what set the time of the subject's end.
	 */
	PATH_CRITICAL,
};

struct path_query {
	task_id_t subject;
	uint64_t from_ns, to_ns; /* within the subject's life */
	enum path_rule rule;
};

/* The wait through which the path came to a task. */
struct link {
	task_id_t waiter; /* TASK_NONE on the subject, and where the path came through a fork */
	struct call call;
	bool inferred;
};

struct path_step {
	struct step step;
	const struct actor *actor; /* these stay the path's */
	const struct actor *other; /* the holder of the CPU, or the waker outside; or NULL */
	struct link link;
	double cpu_ns; /* that all targets had meanwhile; only for PATH_CRITICAL */
};

typedef int path_visitor(void *ctx, const struct path_step *step);

/* The caller fills in the first two, and zeroes the rest. */
struct path {
	struct replay *replay;
	struct path_query query;
	struct hashmap actors; /* by serial: the tasks that the steps have named */
	bool met_loss;
};

/* The latest step first. Needs memory for one checkpoint's worth of the capture at a time. */
int path__walk_back(struct path *path, path_visitor *visit, void *ctx);

/* In time order, which takes twice as long. */
int path__walk(struct path *path, path_visitor *visit, void *ctx);

void path__clear(struct path *path);

/* Says so if the capture lacks what a path is made of. */
int path__require_sched(const struct replay *replay);

/* A row for each step. */
int path__tabulate(struct path *path, struct sink *sink);

/*
 * Makes the query that the user's filter and range stand for: one thread, or without a filter the
 * recorded command. Says so if they match no task, or several.
 */
int path_query__choose(struct path_query *query, struct replay *replay);

/* That of the recorded command. Its subject is TASK_NONE if the range has none, or is filtered. */
int path_query__of_command(struct path_query *query, struct replay *replay);

#endif
