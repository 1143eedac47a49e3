/* Makes a stack of whatever a sample has: an address, a call chain, branches, or a copy of memory. */
#ifndef WEFT_IMPORT_PERF_DATA_STACK_H
#define WEFT_IMPORT_PERF_DATA_STACK_H

#include "capture/builder/stacks.h"
#include "import/perf_data/kernel_names.h"

/* All zeros, but for the first two, before any sample. */
struct perf_stack {
	struct trace *trace;
	struct kernel_names *kernel_names;
	uint64_t highest_code;	  /* of any process so far */
	uint64_t unusable_copies; /* of a processor that weft cannot unwind for */

	struct trace_stack made; /* it points into the sample, and into this */
	char regs[USER_REGS_MAX];
	VEC(struct ev_branch) branches;
};

/* The mode is the record's PERF_RECORD_MISC_KERNEL or _USER. */
int perf_stack__make(struct perf_stack *stack, const struct perf_sample *sample, unsigned int mode);

/* Gives the trace the last branches of a sample, if it has any. */
int perf_stack__add_branches(struct perf_stack *stack, const struct perf_sample *sample);

void perf_stack__clear(struct perf_stack *stack);

#endif
