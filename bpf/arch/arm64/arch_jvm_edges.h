/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The ways out of HotSpot's code on arm64 where that has no frame, or none that it tells of. */
#ifndef WEFT_BPF_ARCH_ARM64_ARCH_JVM_EDGES_H
#define WEFT_BPF_ARCH_ARM64_ARCH_JVM_EDGES_H

#include "runtimes/jvm/edge.h"

/* On the way into an interpreted method. It moved to another register when continuations came. */
static __always_inline __u64 sender_sp(const struct walker *walker)
{
	const struct user_regs *regs = &walker->scratch->regs;

	return walker->layout->jvm.has_continuations ? regs->regs[19] : regs->regs[13];
}

/*
 * Until the entry of a method has called something, the link register has its return address. The
 * frame pointer is the method's own once its link has that too.
 */
static __always_inline enum settled settle_at_entry(const struct walker *walker)
{
	const __u64 link = link_register(&walker->scratch->regs);
	struct jvm_cursor *cursor = cursor_of(walker);

	if (is_among(walker, &walker->layout->jvm.entries, link))
		return SETTLED_IN_FRAME;
	if (!read_frame(walker) || frame_of(walker)->link.pc != link || !has_own_locals(walker))
		return settle_in_caller(cursor, link, sender_sp(walker));
	/* The last thing to be written to a frame is the caller's stack pointer. */
	if (cursor->fp - cursor->sp != JVM_FRAME_BELOW_FP)
		return SETTLED_IN_FRAME;
	cursor->fp = frame_of(walker)->link.fp;
	return settle_in_caller(cursor, link, sender_sp(walker));
}

static __always_inline enum settled settle_at_edge(const struct walker *walker)
{
	const struct user_regs *regs = &walker->scratch->regs;
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 caller_sp = regs->regs[20] & -16ULL;
	const struct jvm_code *code = &cursor->code;

	if (code->at == OP_POP_LINK && cursor->sp == cursor->fp)
		return pop_frame(walker, cursor->sp + sizeof(struct jvm_link)) ?
			       settle_in_caller(cursor, cursor->pc, caller_sp) :
			       SETTLED_NOT;
	if (BEFORE(code, 1) == OP_POP_LINK &&
	    (code->at == OP_ALIGN_TO_ESP || code->at == OP_MOVE_TO_ESP))
		return settle_in_caller(cursor, link_register(regs), caller_sp);
	if (code->at == OP_RETURN)
		return settle_in_caller(cursor, link_register(regs), cursor->sp);
	if (is_among(walker, &walker->layout->jvm.entries, cursor->pc))
		return settle_at_entry(walker);
	return SETTLED_IN_FRAME;
}

/* A stub that has a frame begins it with its link. Each way is tried until it leads to a call. */
static __always_inline bool leave_any_stub(const struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const bool is_top = cursor->reached == BY_INTERRUPT;
	bool left;

	if (is_top && read_code(walker, cursor->pc) && BEFORE(&cursor->code, 1) == OP_PUSH_LINK)
		cursor->fp = cursor->sp;
	if (is_called_from(walker, cursor->fp + sizeof(struct jvm_link)))
		left = pop_frame(walker, cursor->fp + sizeof(struct jvm_link));
	else if (is_top && calls_blob(walker, link_register(&walker->scratch->regs)))
		left = pop_pc(walker);
	else
		left = is_called_from(walker, frame_end(walker)) &&
		       pop_frame(walker, frame_end(walker));
	cursor->reached = BY_LEAF;
	return left;
}

/* It moves the stack pointer as it goes, which only an interpreted caller can do without. */
static __always_inline bool leave_adapter(const struct walker *walker)
{
	const struct jvm_layout *layout = &walker->layout->jvm;

	return pop_pc(walker) && (cursor_of(walker)->pc == layout->call_return ||
				  is_among(walker, &layout->returns, cursor_of(walker)->pc));
}

/* Its return address moves between registers. */
static __always_inline bool leave_unwinding_stub(const struct walker *walker)
{
	return false;
}

/* A native function has its record at the bottom of its frame. Its prologue says where the top is. */
PART_WITH(end_of_native_frame, record)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 pc = record_pc(walker, record);
	__u64 room = 0;

	if (!read_code(walker, pc) ||
	    !read_code(walker, jvm_code__callee(&cursor->code, pc) + sizeof(cursor->code.before)))
		return record + sizeof(struct jvm_link);
	for (int i = 0; i < JVM_CODE_BEFORE; i++) {
		const __u32 op = cursor->code.before[i];

		if (PUSHES_FRAME(op) || SAVES_LINK(op))
			return record - PAIR_OFFSET(op) + (PUSHES_FRAME(op) ? 0 : room);
		if (GROWS(op))
			room = IMMEDIATE(op);
	}
	return record + sizeof(struct jvm_link);
}

/* Around some calls of native code, generated code keeps two words more on the stack. */
static __always_inline void drop_call_padding(const struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);

	if (read_code(walker, cursor->pc) &&
	    (cursor->code.at == OP_DROP_PAIR || cursor->code.at == OP_POP_SCRATCH))
		cursor->sp += 2 * sizeof(__u64);
}

/* Whether the native function that is running has been called by generated code, and has no record. */
static __always_inline bool is_bare_leaf(const struct walker *walker)
{
	const __u64 link = link_register(&walker->scratch->regs);

	return is_generated(walker, link) && record_pc(walker, cursor_of(walker)->fp) != link;
}

#endif
