/* Puts the frames of a managed runtime in their places among the native ones. */
#ifndef WEFT_UNWIND_WEAVE_H
#define WEFT_UNWIND_WEAVE_H

#include "unwind/unwinder.h"

/*
 * Each comes just before the native frame that runs it, as if that had called it. sps has the stack
 * pointer of each native frame.
 */
void weave_frames(struct user_stack *stack, const uint64_t *sps, const struct stack_copy *copy);

/* The frame record with which the generated code at a stack pointer was called; or 0. */
uint64_t find_managed_exit(const struct stack_copy *copy, uint64_t sp);

#endif
