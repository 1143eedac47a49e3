/* A trace's stacks, samples and mappings, for the builder. */
#ifndef WEFT_CAPTURE_BUILDER_STACKS_H
#define WEFT_CAPTURE_BUILDER_STACKS_H

#include "capture/builder/kernel.h"
#include "capture/stacks.h"

/* Either it has its names already, or it has addresses, which seal unwinds and names. */
struct trace_stack {
	uint32_t named; /* from trace__name_stack(); or 0 */

	/* Innermost first. Each of the kernel's needs its NAME_KERNEL. */
	uint64_t kernel[KERNEL_FRAMES_MAX];
	uint64_t user[USER_FRAMES_MAX]; /* with their FRAME_ bits */
	size_t kernel_count, user_count;
	enum stack_end ended;

	/* In the place of the user frames: the architecture's struct user_regs, and memory. */
	struct slice regs, copy;
	uint64_t copy_start;
	bool is_cut;
};

struct trace_frame {
	struct slice function;
	struct slice binary; /* its path */
	uint32_t flags;	     /* enum frame_flag */
};

int trace__name_frame(struct trace *trace, const struct trace_frame *frame, uint32_t *number);
/* Of such frames, innermost first. It takes the stack's end from the stack. */
int trace__name_stack(struct trace *trace, const struct frame_list *frames,
		      struct trace_stack *stack);

/*
 * The stamp's thread was on a CPU, under that name and with that stack. If the info has no sample_ns
 * in the end, it gets the commonest time between two samples of a thread.
 */
int trace__sample(struct trace *trace, const struct trace_stamp *at);

/* The processor's last branches before a sample, oldest first. */
int trace__last_branches(struct trace *trace, const struct trace_stamp *at,
			 const struct ev_branch *branches, size_t count);

/* Into the address space of the stamp's thread. The binary is a number among the trace's names. */
int trace__map(struct trace *trace, const struct trace_stamp *at, const struct ev_map *map);

#endif
