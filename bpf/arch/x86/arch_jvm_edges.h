/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The ways out of HotSpot's code on x86-64 where that has no frame, or none that it tells of. */
#ifndef WEFT_BPF_ARCH_X86_ARCH_JVM_EDGES_H
#define WEFT_BPF_ARCH_X86_ARCH_JVM_EDGES_H

#include "runtimes/jvm/edge.h"

#define ARGUMENTS_MAX (256 * sizeof(__u64))

/* Until a method has its frame, the time is its caller's. */
static __always_inline enum settled settle_before_frame(const struct walker *walker)
{
	const struct user_regs *regs = &walker->scratch->regs;
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 pc = word_at(
		walker, cursor->sp + (jvm_code__sets_fp(&cursor->code) ? sizeof(__u64) : 0));

	return settle_in_caller(cursor, is_generated(walker, pc) ? pc : JVM_ENTRY_PC(regs),
				JVM_ENTRY_SP(regs));
}

static __always_inline enum settled settle_in_partial_frame(const struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 sp = cursor->sp == cursor->fp ? JVM_ENTRY_SP(&walker->scratch->regs) :
						    word_at(walker, cursor->fp - sizeof(__u64));

	if (!pop_frame(walker, cursor->fp + sizeof(struct jvm_link)))
		return SETTLED_NOT;
	return settle_in_caller(cursor, cursor->pc, sp);
}

/* Of the interpreter. SETTLED_IN_FRAME leaves it to be seen whether the frame is the running one. */
static __always_inline enum settled settle_at_edge(const struct walker *walker)
{
	const struct user_regs *regs = &walker->scratch->regs;
	struct jvm_cursor *cursor = cursor_of(walker);

	if (is_among(walker, &walker->layout->jvm.entries, cursor->pc)) {
		if (cursor->fp - cursor->sp < JVM_FRAME_BELOW_FP)
			return settle_in_partial_frame(walker);
		if (is_up_the_stack(cursor, JVM_ENTRY_SP(regs)))
			return settle_before_frame(walker);
	} else if (jvm_code__pops_exit_pc(&cursor->code)) {
		return settle_in_caller(cursor, word_at(walker, cursor->sp), JVM_EXIT_SP(regs));
	} else if (is_generated(walker, JVM_EXIT_PC(regs))) {
		return settle_in_caller(cursor, JVM_EXIT_PC(regs), JVM_EXIT_SP(regs));
	}
	return SETTLED_IN_FRAME;
}

/* Stubs build their frames in many ways, so each is tried until one leads to a call of the stub. */
static __always_inline bool leave_any_stub(const struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	bool left;

	if (is_called_from(walker, cursor->sp + sizeof(__u64)))
		left = pop_pc(walker);
	else if (is_called_from(walker, cursor->sp + sizeof(struct jvm_link)))
		left = pop_frame(walker, cursor->sp + sizeof(struct jvm_link));
	else if (is_called_from(walker, cursor->fp + sizeof(struct jvm_link)))
		left = pop_frame(walker, cursor->fp + sizeof(struct jvm_link));
	else if (is_called_from(walker, cursor->fp + JVM_BARRIER_FRAME_END))
		left = pop_frame(walker, cursor->fp + sizeof(struct jvm_link)) && pop_pc(walker);
	else
		left = is_called_from(walker, frame_end(walker)) &&
		       pop_frame(walker, frame_end(walker));
	cursor->reached = BY_LEAF;
	return left;
}

/* On the way into the interpreter, it moves the return address to make room for the arguments. */
static __always_inline bool leave_adapter(const struct walker *walker)
{
	const struct user_regs *regs = &walker->scratch->regs;
	struct jvm_cursor *cursor = cursor_of(walker);

	if (!pop_pc(walker))
		return false;
	if (!is_generated(walker, cursor->pc))
		cursor->pc = JVM_ENTRY_PC(regs);
	if (cursor->pc == JVM_ENTRY_PC(regs) && JVM_ENTRY_SP(regs) - cursor->sp <= ARGUMENTS_MAX)
		cursor->sp = JVM_ENTRY_SP(regs);
	return true;
}

/* Nothing is beneath the return address but what aligns the stack for a call. */
static __always_inline bool leave_unwinding_stub(const struct walker *walker)
{
	cursor_of(walker)->sp = JVM_RETURN_SLOT(cursor_of(walker)->sp);
	return pop_pc(walker);
}

static __always_inline __u64 end_of_native_frame(const struct walker *walker, __u64 record)
{
	return record + sizeof(struct jvm_link);
}

/* Generated code calls native code from the bottom of its frame. */
static __always_inline void drop_call_padding(const struct walker *walker)
{
}

/* Whether the native function that is running has been called by generated code, and has no record. */
static __always_inline bool is_bare_leaf(const struct walker *walker)
{
	return is_generated(walker, walker__bare_return(walker));
}

#endif
