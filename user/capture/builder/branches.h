/* The branches of a processor's trace, for the builder. */
#ifndef WEFT_CAPTURE_BUILDER_BRANCHES_H
#define WEFT_CAPTURE_BUILDER_BRANCHES_H

#include "capture/builder/builder.h"

struct trace_place {
	uint64_t address;
	struct slice symbol;
	struct slice binary;
	uint64_t offset; /* in the symbol */
	bool has_offset;
};

struct trace_branch {
	struct trace_thread thread;
	uint64_t time_ns;
	bool has_time; /* without one, it comes a nanosecond after the latest branch */
	bool ends_trace;
	enum branch_kind kind;
	struct trace_place from, to;
};

/* A thread's branches come in the order in which it took them. Threads may come in any order. */
int trace__add_branch(struct trace *trace, const struct trace_branch *branch);

/*
 * The thread's branches are missing after its last one. For NULL, that may be true of any thread.
 */
int trace__add_gap(struct trace *trace, const struct trace_thread *id);

#endif
