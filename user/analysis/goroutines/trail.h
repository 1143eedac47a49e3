/*
 * What a stretch of a goroutine's time went on. Each of its waits is followed to the goroutine that
 * ended it, and that one's waits in turn. The steps add up to the stretch.
 */
#ifndef WEFT_ANALYSIS_GOROUTINES_TRAIL_H
#define WEFT_ANALYSIS_GOROUTINES_TRAIL_H

#include "analysis/goroutines/sites.h"

struct trail_step {
	uint64_t start_ns;
	uint64_t total_ns;
	uint64_t goroutine;
	enum goroutine_state state;
	uint32_t stack;	  /* where it is parked, or was last; or 0 */
	task_id_t thread; /* of one that runs */
	bool unfinished;  /* nothing was seen to end its wait */

	/* The wait that it ended. All 0 on the subject. */
	uint64_t waiter;
	uint32_t waiter_stack, waker_stack;
	uint32_t subject_stack; /* of the subject's own wait, which may be further down the chain */

	uint64_t
		longest_ns; /* of the steps in a cause; its start, goroutine and thread are that one's */
	uint64_t others; /* the further goroutines that have a step in it */
};

typedef VEC(struct trail_step) trail_step_list_t;

struct trail {
	struct replay *replay;
	uint64_t subject;
	uint64_t total_ns;
	trail_step_list_t steps;  /* in time order */
	trail_step_list_t causes; /* the steps that are alike, added up; the largest first */
};

/*
 * Over the replay's range. Its filter tells the processes apart that have such a goroutine; says so
 * if that leaves none, or several. Clear the trail whether or not this fails.
 */
int trail__follow(struct trail *trail, struct replay *replay, uint64_t goroutine);
void trail__clear(struct trail *trail);

/* A row for each of its steps, or of its causes. */
int trail__tabulate(const struct trail *trail, const trail_step_list_t *steps, struct sink *sink);

#endif
