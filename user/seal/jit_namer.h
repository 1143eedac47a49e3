/* Names generated code by the perf map of its process. */
#ifndef WEFT_SEAL_JIT_NAMER_H
#define WEFT_SEAL_JIT_NAMER_H

#include "seal/namer.h"

/* All zeros is an empty one. */
struct jit_namer {
	struct hashmap maps; /* by process */
};

/* The task has a process. The name stays the namer's, and is NULL if the code has none. */
int jit_namer__name(struct jit_namer *namer, const struct namer_opts *opts, const struct task *task,
		    uint64_t address, const char **name);
void jit_namer__clear(struct jit_namer *namer);

#endif
