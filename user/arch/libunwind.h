/* libunwind, on a copy of a stack and the files that were mapped. */
#ifndef WEFT_ARCH_LIBUNWIND_H
#define WEFT_ARCH_LIBUNWIND_H

#include "arch/frames.h"

/* It is built for one processor, so the frame is one of arch__native(). */
struct remote_frame {
	const struct registers *registers;
	uint64_t address; /* in the process, of what the FDE was found for */
	struct fde fde;
	bool (*read_stack)(const void *stack, uint64_t address, uint64_t *word);
	const void *stack;
};

/* libunwind's state, which holds what it has learnt of each address. */
struct remote_space;

int remote_space__new(struct remote_space **remote);
void remote_space__delete(struct remote_space *remote);
void remote_space__flush(struct remote_space *remote);

/* Gives the caller's registers and returns END_UNSEALED, or says why not. Never guesses. */
enum stack_end remote_space__step(struct remote_space *remote, const struct remote_frame *frame,
				  struct registers *caller);

#endif
