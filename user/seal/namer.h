/* Turns raw stacks into the stacks of a table: unwinds them, and names their frames. */
#ifndef WEFT_SEAL_NAMER_H
#define WEFT_SEAL_NAMER_H

#include "capture/addresses.h"
#include "capture/info.h"
#include "model/model.h"
#include "symbols/binaries.h"

struct namer;

/* All that these point at outlives the namer. */
struct namer_opts {
	const struct capture_info *info;
	const struct names *names;
	const struct model *model;
	struct binaries *binaries;
	struct stack_table *table;
	struct address_table *addresses;
	struct names *sources; /* gets where each binary's symbols came from, or why it had none */
	const char *sysroot;
	bool lines;
	bool libunwind;
};

int namer__new(const struct namer_opts *opts, struct namer **namer);
void namer__delete(struct namer *namer);

/* The task is as it was at the event's time, or NULL. Sets the stack's number and its variant. */
int namer__name(struct namer *namer, const struct event *event, const struct task *task,
		struct ev_stack *stack);

#endif
