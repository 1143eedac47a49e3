/* Turns a copy of a user stack into its frames. Invents none, and says why it stopped. */
#ifndef WEFT_UNWIND_UNWINDER_H
#define WEFT_UNWIND_UNWINDER_H

#include "symbols/binaries.h"
#include "symbols/mappings.h"
#include "unwind/copy.h"

/* Has the frame rules of each binary, which all processes share. */
struct unwinder;

struct user_stack {
	unsigned int count;
	enum stack_end ended;
	uint64_t frames[USER_FRAMES_MAX]; /* innermost first, with their FRAME_ bits; or keys */
};

/* The binaries outlive the unwinder. */
int unwinder__new(const struct arch *arch, struct binaries *binaries, struct unwinder **unwinder);
void unwinder__delete(struct unwinder *unwinder);

/* Drops the rules of a set of binaries, by number. It counts as a walk that loads. */
int unwinder__forget(struct unwinder *unwinder, const struct hashmap *numbers);

/* Loads the rules that it lacks, and leaves to libunwind what they cannot say. */
int unwinder__walk(struct unwinder *unwinder, const struct mappings *space,
		   const struct stack_copy *copy, struct user_stack *stack);

/* The same, but libunwind takes each step that .eh_frame describes. Slow: it checks the rules. */
int unwinder__walk_reference(struct unwinder *unwinder, const struct mappings *space,
			     const struct stack_copy *copy, struct user_stack *stack);

/*
 * Opens no file, and never waits for one. Returns false unless the rules that are loaded give just
 * what unwinder__walk() would. One thread may be in each of the two at once.
 */
bool unwinder__walk_cached(struct unwinder *unwinder, const struct mappings *space,
			   const struct stack_copy *copy, struct user_stack *stack);

#endif
