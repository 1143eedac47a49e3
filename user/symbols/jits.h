/* What the recorder has learnt, while they lived, of the processes that generate code. */
#ifndef WEFT_SYMBOLS_JITS_H
#define WEFT_SYMBOLS_JITS_H

#include "base/hashmap.h"
#include "base/vec.h"
#include "symbols/holdings.h"

struct jit {
	int tmp;	   /* its /tmp, or negative if it was gone too soon */
	uint64_t born_ns;  /* CLOCK_REALTIME */
	uint64_t added_ns; /* CLOCK_MONOTONIC */
};

/* All zeros is an empty set. */
struct jits {
	struct hashmap by_pid;
	VEC(int) directories; /* each once */
};

/* Keeps its /tmp open: a container's mounts come apart when its last process exits. */
int jits__add(struct jits *jits, uint32_t pid, uint32_t tid, uint64_t born_ns);
void jits__clear(struct jits *jits);

/* Forgets the processes that had ended by the time of the holdings. */
int jits__release(struct jits *jits, const struct holdings *holdings);

/* The last process that had this pid, or NULL. */
const struct jit *jits__find(const struct jits *jits, uint32_t pid);

#endif
