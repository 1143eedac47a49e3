/* The ways between a goroutine's stack and its thread's system stack, as a walk retraces them. */
#ifndef WEFT_UNWIND_RUNTIMES_GO_MOVES_H
#define WEFT_UNWIND_RUNTIMES_GO_MOVES_H

#include "unwind/runtimes/hooks.h"

enum go_move {
	MOVE_SYSTEM,
	MOVE_AWAY,     /* to the system stack, with no return: the scheduler resumes the caller */
	MOVE_FOREIGN,  /* for a call of C, unless it was on the system stack already */
	MOVE_CALLBACK, /* from C back to the goroutine's */
	MOVE_VDSO,
	MOVE_SCHEDULE, /* none, but from here on the thread has another goroutine */
};

enum stack_end go__move_back(const struct move *move, const struct rule *rule);

#endif
