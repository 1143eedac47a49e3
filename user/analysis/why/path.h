/*
 * The path that explains a stretch of a task's time: each of its waits is followed to the task that
 * ended it, and that task's waits in turn. The steps tile the stretch exactly.
 */
#ifndef WEFT_ANALYSIS_WHY_PATH_H
#define WEFT_ANALYSIS_WHY_PATH_H

#include "analysis/why/joins.h"
#include "analysis/why/leg.h"
#include "analysis/why/timeline.h"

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
	uint64_t whole_ns; /* of a span that began before the range, if that is known; else 0 */
	const leg_list_t *legs; /* or NULL; only with PATH_WAITS. They outlive the path. */
	uint64_t request;	/* that it explains, or 0 */
	bool may_begin_earlier; /* that request, for a time in the queue that was not seen */
	bool is_part;		/* with PATH_CRITICAL: the command ran for longer */
};

struct wait_start {
	uint64_t ns;
	bool earlier; /* it began before this part of the capture, which starts at ns */
};

/* The wait through which the path came to a task. */
struct link {
	/* TASK_NONE on the subject, after a fork, and once the path is back before that wait */
	task_id_t waiter;
	struct operation operation;
	enum inference inferred; /* of this wait, or of one that it lies within */
	struct wait_start since;
	uint64_t until_ns;
	struct restraint lock; /* if the wait was for one of the kernel's */
	uint32_t stack;	       /* the waiter's, or 0 */
	uint32_t waker_stack;  /* at its end; or 0 */
};

struct path_step {
	struct step step;
	const struct path_task *who;	/* these stay the path's */
	const struct path_task *other;	/* the holder of the CPU, or the waker outside; or NULL */
	const struct path_task *waiter; /* that of the link; or NULL */
	const struct path_task *via;	/* that ended the subject's own wait; or NULL */
	const struct leg *leg;		/* or NULL */
	struct link link;
	double cpu_ns; /* that all targets had meanwhile; only for PATH_CRITICAL */
};

typedef int path_visitor(void *ctx, const struct path_step *step);

/* The caller fills in the first two, and zeroes the rest. */
struct path {
	struct replay *replay;
	struct path_query query;
	struct hashmap path_tasks; /* by their keys: the tasks that the steps have named */
	bool met_loss;
	struct joins joins; /* during a walk */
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

/* Whether path_query__choose() would find a trigger's span or a recorded command. */
int path_query__has_default(struct replay *replay, bool *has_default);

/* Whether it is the first thread of the recorded command. The task may be NULL. */
bool task__is_command(const struct task *task);

/* That of the recorded command. Its subject is TASK_NONE if the range has none, or is filtered. */
int path_query__of_command(struct path_query *query, struct replay *replay);

#endif
