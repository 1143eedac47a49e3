/* Turns a copy of a user stack into its frames. Invents none, and says why it stopped. */
#ifndef WEFT_UNWIND_UNWINDER_H
#define WEFT_UNWIND_UNWINDER_H

#include "capture/event.h"
#include "symbols/binaries.h"
#include "unwind/space.h"

/* Has the frame rules of each binary, which all processes share. */
struct unwinder;

struct stack_copy {
	struct stack_copy_head head;
	const char *bytes; /* not aligned */
	uint32_t size;
	bool cut;
};

/* Borrows the copy from a raw stack. Returns false if it has none, or its sizes do not add up. */
bool stack_copy__from_event(struct stack_copy *copy, const struct event *event);

struct user_stack {
	unsigned int count;
	enum stack_end ended;
	uint64_t frames[USER_FRAMES_MAX]; /* innermost first, with their FRAME_ bits */
};

/* The binaries outlive the unwinder. */
int unwinder__new(struct binaries *binaries, struct unwinder **unwinder);
void unwinder__delete(struct unwinder *unwinder);

/* Loads the rules that it lacks, and leaves to libunwind what they cannot say. */
int unwinder__walk(struct unwinder *unwinder, struct unwind_space *space,
		   const struct stack_copy *copy, struct user_stack *stack);

/*
 * Opens no file, and never waits for one. Returns false unless the rules that are loaded give just
 * what unwinder__walk() would. One thread may be in each of the two at once.
 */
bool unwinder__walk_cached(struct unwinder *unwinder, const struct unwind_space *space,
			   const struct stack_copy *copy, struct user_stack *stack);

#endif
