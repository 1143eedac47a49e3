/* What a path comes to: its causes, each with its share. */
#ifndef WEFT_ANALYSIS_CAUSES_H
#define WEFT_ANALYSIS_CAUSES_H

#include "analysis/path.h"
#include "base/interner.h"

/* Time by some key, and the key that has most. All zeros is an empty one. */
struct tally {
	struct hashmap by_key;
	uint64_t top;
	uint64_t top_ns;
};

/* Steps are one cause if all this is equal. Threads of one name count together. */
struct cause_key {
	struct call call; /* of a wait */
	char comm[COMM_SIZE];
	char other_comm[COMM_SIZE];
	uint32_t user_path; /* where in the program the wait is */
	uint32_t device;
	uint16_t number; /* as in struct step */
	uint8_t context;
	uint8_t kind; /* enum cause_kind */
};

struct cause {
	struct cause_key key;
	uint64_t total_ns;
	uint64_t kernel_ns; /* of work */
	uint64_t inferred_ns;
	struct tally tasks, others; /* by serial */
	struct tally links;	    /* by place in the explanation's links, from 1 */
	struct tally syscalls;	    /* of work in the kernel */
	struct tally stacks;	    /* work counts each sample as one */

	uint32_t path;	   /* the deepest that holds half of its stacks' weight; or 0 */
	double path_share; /* of that weight */
};

/* A kind of wait that the path came through. */
struct link_key {
	struct call call;
	char comm[COMM_SIZE];
};

/* A process on the path. */
struct stage {
	const struct actor *actor;
	uint64_t first_ns;
	uint64_t total_ns;
	double cpu_ns; /* that all targets had meanwhile */
};

struct explanation {
	struct path path;
	const struct actor *subject;
	uint64_t total_ns;
	uint64_t own_ns; /* the path is on the subject */
	uint64_t by_kind[CAUSE_KINDS];
	double cpu_ns;
	VEC(struct cause *) causes; /* the largest first */
	VEC(struct link_key) links;
	VEC(struct stage *) stages; /* for PATH_CRITICAL; the largest first */
	struct tally tasks;	    /* by serial, without the subject */

	struct interner cause_keys, link_keys;
	struct hashmap stage_of_process;
};

/* Clear it whether or not this fails. */
int explanation__make(struct explanation *explanation, struct replay *replay,
		      const struct path_query *query);
void explanation__clear(struct explanation *explanation);

const struct actor *explanation__actor(const struct explanation *explanation, uint64_t serial);

int tally__add(struct tally *tally, uint64_t key, uint64_t ns);

/* The key of a tally if it has nearly all of this time, or else 0. */
uint64_t tally__dominant(const struct tally *tally, uint64_t total_ns);

/* A row for each cause. */
int explanation__tabulate(const struct explanation *explanation, struct sink *sink);

#endif
