/* Turns raw stacks into the stacks of a table: unwinds them, and names their frames. */
#ifndef WEFT_SEAL_NAMER_H
#define WEFT_SEAL_NAMER_H

#include "capture/info.h"
#include "capture/stacks.h"
#include "model/task.h"
#include "symbols/binaries.h"

struct namer;

/* All that these point at outlives the namer. */
struct namer_opts {
	const struct capture_info *info;
	const struct names *names;
	struct binaries *binaries;
	struct stack_table *table;
	const char *sysroot;
	bool lines;
};

int namer__new(const struct namer_opts *opts, struct namer **namer);
void namer__delete(struct namer *namer);

/* The task is as it was at the event's time, or NULL. Gives the stack's number in the table. */
int namer__name(struct namer *namer, const struct event *event, const struct task *task,
		uint32_t *number);

/* For each binary that a frame was in: where its symbols came from, or why there were none. */
const struct names *namer__sources(const struct namer *namer);

#endif
