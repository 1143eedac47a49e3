/* libunwind, on a copy of a stack and the files that were mapped. */
#ifndef WEFT_UNWIND_REMOTE_H
#define WEFT_UNWIND_REMOTE_H

#include "unwind/cfi.h"
#include "unwind/copy.h"

struct remote_space;

int remote_space__new(struct remote_space **remote);

/* Both take NULL. */
void remote_space__delete(struct remote_space *remote);
void remote_space__flush(struct remote_space *remote);

struct remote_frame {
	const struct stack_copy *copy;
	const struct registers *registers;
	uint64_t address; /* in the process, of what the FDE was found for */
	struct fde fde;
};

/* Gives the caller's registers and returns END_UNSEALED, or says why not. It never guesses. */
enum stack_end remote_space__step(struct remote_space *remote, const struct remote_frame *frame,
				  struct registers *caller);

#endif
