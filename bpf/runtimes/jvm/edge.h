/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * At the edges of a frame, where it is being built or given up, each architecture has its own ways
 * to the caller, in its arch_jvm_edges.h. This is what they go by.
 */
#ifndef WEFT_BPF_RUNTIMES_JVM_EDGE_H
#define WEFT_BPF_RUNTIMES_JVM_EDGE_H

#include "runtimes/jvm/cursor.h"

static __always_inline bool is_in_blob(const struct walker *walker, __u64 address)
{
	return address - cursor_of(walker)->blob < BLOB_FIELD(walker, __u32, blob_size);
}

static __always_inline __u64 record_pc(const struct walker *walker, __u64 record)
{
	return plain_address(&walker->scratch->regs,
			     word_at(walker, record + offsetof(struct jvm_link, pc)));
}

/* Whether a return address is that of a call into the blob. */
static __always_inline bool calls_blob(const struct walker *walker, __u64 pc)
{
	return is_generated(walker, pc) && read_code(walker, pc) &&
	       is_in_blob(walker, jvm_code__callee(&cursor_of(walker)->code, pc));
}

/* Whether a frame that ends there was made by such a call. */
PART_WITH(is_called_from, end)
{
	return is_up_the_stack(cursor_of(walker), end) &&
	       calls_blob(walker, word_at(walker, end - sizeof(__u64)));
}

static __always_inline bool is_among(const struct walker *walker,
				     const struct jvm_codelets *codelets, __u64 pc)
{
	const __u64 offset = pc - walker->layout->jvm.interpreter;

	return offset - codelets->start < codelets->end - codelets->start;
}

static __always_inline struct jvm_interpreted_frame *frame_of(const struct walker *walker)
{
	return (struct jvm_interpreted_frame *)walker->scratch->buffers[0];
}

/* Into the first buffer. */
static __always_inline bool read_frame(const struct walker *walker)
{
	const struct jvm_cursor *cursor = cursor_of(walker);

	return is_up_the_stack(cursor, cursor->fp - JVM_FRAME_BELOW_FP) &&
	       walker__read_frame(walker, frame_of(walker), sizeof(struct jvm_interpreted_frame),
				  cursor->fp - JVM_FRAME_BELOW_FP);
}

static __always_inline bool has_own_locals(const struct walker *walker)
{
	const __u64 kept = frame_of(walker)->locals, live = JVM_LOCALS(&walker->scratch->regs);

	return kept == live || cursor_of(walker)->fp + kept * sizeof(__u64) == live;
}

enum settled {
	SETTLED_NOT,
	SETTLED_IN_FRAME,  /* the one that has been read */
	SETTLED_IN_CALLER, /* the cursor has moved */
};

static __always_inline enum settled settle_in_caller(struct jvm_cursor *cursor, __u64 pc, __u64 sp)
{
	return return_to(cursor, pc, sp) ? SETTLED_IN_CALLER : SETTLED_NOT;
}

#endif
