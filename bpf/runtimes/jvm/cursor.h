/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The frame that a walk over HotSpot's frames has come to, and the ways on to its caller. */
#ifndef WEFT_BPF_RUNTIMES_JVM_CURSOR_H
#define WEFT_BPF_RUNTIMES_JVM_CURSOR_H

#include "arch_jvm.h"
#include "runtimes/jvm/part.h"

/* How the walk has come to a frame. */
enum reached {
	BY_RETURN,    /* from a method that it has called */
	BY_ANCHOR,    /* it has called the runtime or a native method, and said so */
	BY_LEAF,      /* it has called native code or a stub, and kept no record */
	BY_INTERRUPT, /* it may be at any instruction */
};

struct jvm_cursor {
	__u64 thread;
	__u64 stack_end;
	__u64 pc, sp, fp;
	__u64 blob;   /* that has the pc; its header is in the buffers */
	__u64 probe;  /* the place of a search */
	__u64 record; /* likewise */
	struct jvm_code code;
	struct jvm_anchor anchor;
	__u8 reached;
	__u8 is_sure; /* of the frames so far: the walk began at an anchor, or has come to a call stub */
};

_Static_assert(sizeof(struct jvm_cursor) <= sizeof(((struct walk_scratch *)0)->state), "no room");
_Static_assert(JVM_NMETHOD_BYTES <= sizeof(((struct walk_scratch *)0)->buffers), "no room");

/* A header comes after its jvm_block, and may take both buffers. */
#define BLOB_FIELD(walker, type, field)                                                  \
	(*(const type *)((const __u8 *)(walker)->scratch->buffers +                      \
			 (opaque(sizeof(struct jvm_block) + offsets_of(walker)->field) & \
			  (JVM_NMETHOD_BYTES - sizeof(type)))))

static __always_inline struct jvm_cursor *cursor_of(const struct walker *walker)
{
	return (struct jvm_cursor *)walker->scratch->state;
}

static __always_inline const struct jvm_offsets *offsets_of(const struct walker *walker)
{
	return &walker->layout->jvm.at;
}

static __always_inline bool is_generated(const struct walker *walker, __u64 pc)
{
	const struct jvm_layout *layout = &walker->layout->jvm;

	return pc - layout->code_start < layout->code_end - layout->code_start;
}

static __always_inline bool is_up_the_stack(const struct jvm_cursor *cursor, __u64 address)
{
	return address - cursor->sp < cursor->stack_end - cursor->sp;
}

PART_WITH(word_at, address)
{
	return walker__word(walker, address);
}

static __always_inline __u64 thread_field(const struct walker *walker, __u16 offset)
{
	return word_at(walker, cursor_of(walker)->thread + offset);
}

PART_WITH(read_code, pc)
{
	return walker__read(walker, &cursor_of(walker)->code, sizeof(struct jvm_code),
			    pc - offsetof(struct jvm_code, at));
}

/* The frame pointer is the caller's already. */
static __always_inline bool return_to(struct jvm_cursor *cursor, __u64 pc, __u64 sp)
{
	const bool is_up = is_up_the_stack(cursor, sp);

	cursor->pc = pc;
	cursor->sp = sp;
	cursor->reached = BY_RETURN;
	return is_up;
}

/* Leaves a function that has no frame. A link register is of use only in the one that is running. */
static __always_inline bool pop_pc(const struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);

	if (CALL_PUSHES)
		return return_to(cursor, word_at(walker, cursor->sp), cursor->sp + CALL_PUSHES);
	return cursor->reached == BY_INTERRUPT &&
	       return_to(cursor, link_register(&walker->scratch->regs), cursor->sp);
}

/* Leaves the frame that ends at an address. */
PART_WITH(pop_frame, end)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	struct jvm_link link;

	if (!walker__read_frame(walker, &link, sizeof(link), end - sizeof(link)))
		return false;
	cursor->fp = link.fp;
	return return_to(cursor, plain_address(&walker->scratch->regs, link.pc), end);
}

/* The end of the frame, if it has the size that its blob gives. */
static __always_inline __u64 frame_end(const struct walker *walker)
{
	return cursor_of(walker)->sp + BLOB_FIELD(walker, __s32, blob_frame_words) * sizeof(__u64);
}

static __always_inline bool read_anchor(const struct walker *walker, __u64 address)
{
	return walker__read(walker, &cursor_of(walker)->anchor, sizeof(struct jvm_anchor), address);
}

static __always_inline bool move_to_anchor(const struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const struct jvm_anchor *anchor = &cursor->anchor;

	if (!return_to(cursor, anchor->pc ?: word_at(walker, anchor->sp - sizeof(__u64)),
		       anchor->sp))
		return false;
	cursor->fp = anchor->fp;
	cursor->reached = BY_ANCHOR;
	cursor->is_sure = true;
	return true;
}

#endif
