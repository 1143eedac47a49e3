/* Simulates a small machine from a seed: the events that a recorder would send, and the truth. */
#ifndef WEFT_TESTS_SCHEDULE_H
#define WEFT_TESTS_SCHEDULE_H

#include "replay/words.h"

#define SCHEDULE_CPUS  3
#define SCHEDULE_TASKS 40   /* serials are below this */
#define SCHEDULE_NS    4000 /* the capture is AT(0) to AT(SCHEDULE_NS) */
#define NOT_ALIVE      STATES

struct schedule_opts {
	uint64_t seed;
	bool target_only;
	unsigned int lossy_classes; /* bit n is enum loss_class n */
};

/* A wait that a waker ended. */
struct true_wait {
	task_id_t task;
	uint64_t end_ns;
	struct waker waker;
};

struct true_request {
	struct ev_block_issue issue;
	uint64_t issue_ns, done_ns;
};

/* By its end, every task has exited and been freed, and every request is done. */
struct schedule {
	struct capture_info info;
	VEC(struct event) events;
	VEC(struct true_wait) waits;
	VEC(struct true_request) requests; /* by serial */
	/* Each nanosecond's enum state. Strangers are NOT_ALIVE throughout. */
	uint8_t task_states[SCHEDULE_TASKS][SCHEDULE_NS];
	uint8_t cpu_states[SCHEDULE_CPUS][SCHEDULE_NS];
	task_id_t cpu_tasks[SCHEDULE_CPUS][SCHEDULE_NS];
	uint8_t task_cpus[SCHEDULE_TASKS][SCHEDULE_NS];
	uint8_t task_files[SCHEDULE_TASKS][SCHEDULE_NS]; /* the subject of its syscall, or 0 */
};

struct schedule *schedule__new(const struct schedule_opts *opts);
void schedule__delete(struct schedule *schedule);

/* The same numbers on every machine: the next one below a limit. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

#endif
