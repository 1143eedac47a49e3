/* What a path comes to: its causes, each with its share. */
#ifndef WEFT_ANALYSIS_WHY_CAUSES_H
#define WEFT_ANALYSIS_WHY_CAUSES_H

#include "analysis/why/path.h"
#include "base/interner.h"

/* Time by some key, and the key that has most. All zeros is an empty one. */
struct tally {
	struct hashmap by_key;
	uint64_t top;
	uint64_t top_ns;
};

/*
 * Steps are one cause if all this is equal. Threads of one name count together, and so do titles
 * that differ only in their numbers. It is compared as bytes, so even its padding is set.
 */
struct cause_key {
	struct operation operation; /* of a wait */
	struct restraint restraint;
	char name[TITLE_SIZE];
	char other_name[TITLE_SIZE];
	char endpoint[ADDRESS_SIZE]; /* of a leg that follows no task */
	uint32_t user_path;	     /* where in the program the wait is */
	uint32_t device;
	uint16_t number; /* as in struct step */
	uint8_t context;
	uint8_t kind; /* enum cause_kind */
	bool runs;    /* on a CPU */
	bool waits;   /* only of an unknown cause: the wait was seen, and not what ended it */
	bool own;     /* the subject is never pooled with its namesakes */
};

/* The deepest call path that holds more than half of a cause. */
struct evidence {
	uint32_t path; /* or 0 */
	double share;  /* of the samples, or of the cause's time */
};

#define HOT_FUNCTIONS 3

struct hot_function {
	const char *name; /* the stack table's; NULL past the last */
	double share;	  /* of the samples have it as their innermost frame */
};

struct cause {
	struct cause_key key;
	uint64_t total_ns;
	uint64_t kernel_ns; /* of work */
	uint64_t inferred_ns[INFERENCES];
	struct tally tasks, others, waiters; /* by the keys of path_tasks */
	struct tally vias;		     /* likewise */
	struct tally links;		     /* by place in the explanation's links, from 1 */
	struct tally syscalls;		     /* of work in the kernel */
	struct tally stacks;		     /* on a CPU, each sample counts as one */
	struct tally waiter_stacks;
	struct tally waking_stacks; /* where it woke its waiter, after waits without a stack */
	struct tally requests, other_requests; /* by their ids */
	uint64_t samples;
	uint64_t adopted_ns; /* of waits without a stack, which it was the only place for */
	unsigned int places; /* of one without a stack: the causes that differ only in having one */

	struct evidence own, waiter, waking;
	struct hot_function hot[HOT_FUNCTIONS];
};

/* A kind of wait that the path came through. */
struct link_key {
	struct operation operation;
	struct restraint lock;
	char name[TITLE_SIZE];
};

/* A process on the path. */
struct stage {
	const struct path_task *who;
	uint64_t first_ns;
	uint64_t total_ns;
	double cpu_ns; /* that all targets had meanwhile */
};

struct explanation {
	struct path path;
	const struct path_task *subject;
	uint64_t total_ns;
	uint64_t own_ns; /* the path is on the subject */
	uint64_t by_kind[CAUSE_KINDS];
	bool began_earlier; /* the subject was in a wait already when the capture began */
	double cpu_ns;
	VEC(struct cause *) causes; /* the largest first */
	VEC(struct link_key) links;
	VEC(struct stage *) stages; /* for PATH_CRITICAL; the largest first */
	struct tally tasks;	    /* by the keys of path_tasks, without the subject */

	struct interner cause_keys, link_keys;
	struct hashmap stage_of_process;
};

/* Clear it whether or not this fails. */
int explanation__make(struct explanation *explanation, struct replay *replay,
		      const struct path_query *query);

/* The same, and shows each step to a visitor, the latest first. */
int explanation__make_beside(struct explanation *explanation, struct replay *replay,
			     const struct path_query *query, path_visitor *visit, void *ctx);
void explanation__clear(struct explanation *explanation);

const struct path_task *explanation__task(const struct explanation *explanation, uint64_t key);

int tally__add(struct tally *tally, uint64_t key, uint64_t ns);

/* How most of a cause's time was inferred, or INFERRED_NOT. */
enum inference cause__inference(const struct cause *cause);

/* Finds its stacks, its waiter's and its hot functions. */
int cause__find_evidence(struct cause *cause, const struct stack_table *table);

/* Both are null for a task that is NULL. */
struct cell path_task__comm_cell(const struct path_task *who);
struct cell path_task__title_cell(const struct path_task *who);

/* A row for each cause. */
extern const struct table cause_table;
int explanation__tabulate(const struct explanation *explanation, struct sink *sink);

#endif
