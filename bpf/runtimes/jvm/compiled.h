/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The frames of the blobs in HotSpot's code cache: compiled methods, and stubs of many kinds. */
#ifndef WEFT_BPF_RUNTIMES_JVM_COMPILED_H
#define WEFT_BPF_RUNTIMES_JVM_COMPILED_H

#include "arch_jvm_edges.h"

#define SEGMENT_FREE	 0xff
#define SEGMENT_HOPS_MAX 256

/* The first bytes of a blob's name, as a word. */
#define NAME(a, b, c, d, e, f)                                                                   \
	((__u64)(a) | (__u64)(b) << 8 | (__u64)(c) << 16 | (__u64)(d) << 24 | (__u64)(e) << 32 | \
	 (__u64)(f) << 40)
#define NAME_MASK     NAME(0xff, 0xff, 0xff, 0xff, 0xff, 0xff)
#define NAME_ADAPTERS NAME('I', '2', 'C', '/', 'C', '2')
#define NAME_HANDLES  NAME('M', 'e', 't', 'h', 'o', 'd')
#define NAME_VTABLE   NAME('v', 't', 'a', 'b', 'l', 'e')
#define NAME_CACHES   NAME('I', 'n', 'l', 'i', 'n', 'e')
#define NAME_UNWIND   NAME('u', 'n', 'w', 'i', 'n', 'd')
#define NAME_ROUTINES NAME('S', 't', 'u', 'b', 'R', 'o')

static long hop_back(__u32 index, struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	__u8 distance;

	if (!walker__read(walker, &distance, sizeof(distance), cursor->probe) ||
	    distance == SEGMENT_FREE)
		return 1;
	cursor->probe -= distance;
	if (!distance)
		cursor->blob = cursor->probe;
	return !distance;
}

static __always_inline const struct jvm_heap *heap_of(const struct walker *walker)
{
	const struct jvm_heap *heaps = walker->layout->jvm.heaps;
	const __u64 pc = cursor_of(walker)->pc;

	return pc >= heaps[2].start ? &heaps[2] : pc >= heaps[1].start ? &heaps[1] : &heaps[0];
}

/* Returns false unless the blob is in use and has the pc. */
static __always_inline bool read_header(const struct walker *walker)
{
	const struct jvm_block *block = (const struct jvm_block *)walker->scratch->buffers;
	const struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 size = sizeof(*block) + offsets_of(walker)->nmethod_size;

	return walker__read(walker, walker->scratch->buffers,
			    opaque(size) & (JVM_NMETHOD_BYTES - 1),
			    cursor->blob - sizeof(*block)) &&
	       block->used == 1 && is_in_blob(walker, cursor->pc);
}

PART(read_blob)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const struct jvm_heap *heap = heap_of(walker);

	cursor->probe = heap->map +
			((cursor->pc - heap->start) >> walker->layout->jvm.segment_shift);
	cursor->record = heap->start - (heap->map << walker->layout->jvm.segment_shift);
	cursor->blob = 0;
	bpf_loop(SEGMENT_HOPS_MAX, hop_back, (void *)walker, 0);
	if (!cursor->blob)
		return false;
	cursor->blob = cursor->record + (cursor->blob << walker->layout->jvm.segment_shift) +
		       sizeof(struct jvm_block);
	return read_header(walker);
}

static __always_inline bool is_nmethod(const struct walker *walker)
{
	return BLOB_FIELD(walker, __u32, blob_header_size) == offsets_of(walker)->nmethod_size;
}

PART(leave_interrupted_nmethod)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 body = BLOB_FIELD(walker, __u64, blob_code) +
			   BLOB_FIELD(walker, __s32, blob_frame_complete);
	enum jvm_stage stage = STAGE_BARE;

	if (!read_code(walker, cursor->pc))
		return false;
	/* The check of the receiver's class comes before the entry. */
	if (cursor->pc >= BLOB_FIELD(walker, __u64, nmethod_entry) || cursor->pc >= body)
		stage = jvm_code__stage(&cursor->code, cursor->pc < body);
	if (stage == STAGE_LINKED)
		return pop_frame(walker, cursor->sp + sizeof(struct jvm_link));
	if (stage == STAGE_WHOLE)
		return pop_frame(walker, frame_end(walker));
	if (stage == STAGE_UNSAVED)
		cursor->sp = frame_end(walker) - CALL_PUSHES;
	return pop_pc(walker);
}

/* A frame whose code was given up returns to a handler, and keeps where it would have returned. */
static __always_inline bool is_given_up(const struct walker *walker)
{
	return cursor_of(walker)->pc == BLOB_FIELD(walker, __u64, nmethod_deopt) ||
	       cursor_of(walker)->pc == BLOB_FIELD(walker, __u64, nmethod_deopt_handle);
}

static __always_inline __u64 original_pc(const struct walker *walker)
{
	const struct jvm_cursor *cursor = cursor_of(walker);

	if (!is_given_up(walker))
		return cursor->pc;
	return word_at(walker, cursor->sp + BLOB_FIELD(walker, __s32, nmethod_original_pc));
}

/* Returns false if the pc is not in its code. */
PART(take_nmethod)
{
	struct code_place *code = &walker->scratch->sighting.code;
	const struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 pc = original_pc(walker);

	code->address = cursor->blob;
	code->place = (__u32)(pc - BLOB_FIELD(walker, __u64, blob_code)) | JVM_PLACE_COMPILED |
		      (cursor->reached == BY_RETURN ? 0 : JVM_PLACE_LOOSE);
	code->checks[JVM_CHECK_ID] = BLOB_FIELD(walker, __u32, nmethod_id);
	code->checks[JVM_CHECK_METHOD] = BLOB_FIELD(walker, __u64, nmethod_method);
	code->checks[2] = code->checks[3] = 0;
	return is_in_blob(walker, pc);
}

/*
 * The one wrapper of a native method that itself calls Java is that which enters a continuation.
 * Frames that were put back beneath it need not end at its stack pointer, but have its frame pointer.
 */
static __always_inline bool enters_continuation(const struct walker *walker)
{
	return cursor_of(walker)->reached == BY_RETURN &&
	       BLOB_FIELD(walker, __u32, nmethod_places) ==
		       BLOB_FIELD(walker, __u32, nmethod_places_end);
}

/* What is inlined at a place is known only once its scopes are decoded, so there are no excerpts. */
static __always_inline bool add_nmethod(const struct walker *walker)
{
	const enum added added = walker__add_frame(walker->scratch, cursor_of(walker)->sp);

	if (added == ADDED_NEW)
		walker__send_sighting(walker->scratch, false);
	return added != ADDED_NOT;
}

/*
 * Code is freed apart from any collection. So beside the key of a return address, the memos have
 * where its nmethod lies and which compilation made it, and those are checked.
 */
#define NMETHOD_QUESTION(pc) (~(pc))

static __always_inline void remember_nmethod(const struct walker *walker)
{
	const struct jvm_cursor *cursor = cursor_of(walker);

	memo__remember(walker, cursor->pc, walker->scratch->sighting.key);
	memo__remember(walker, NMETHOD_QUESTION(cursor->pc),
		       (cursor->pc - cursor->blob) << 32 | BLOB_FIELD(walker, __u32, nmethod_id));
}

enum recalled {
	RECALLED_NOT,
	RECALLED_AS_LAST, /* the walk cannot go on */
	RECALLED_AND_LEFT,
};

PART(pass_recalled_nmethod)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 key = memo__recall(walker, cursor->pc);
	const __u64 nmethod = memo__recall(walker, NMETHOD_QUESTION(cursor->pc));

	cursor->blob = cursor->pc - (nmethod >> 32);
	if (!key || !nmethod || !read_header(walker) || !is_nmethod(walker) ||
	    BLOB_FIELD(walker, __u32, nmethod_id) != (__u32)nmethod)
		return RECALLED_NOT;
	return walker__add_mark(walker->scratch, key, cursor->sp) &&
			       pop_frame(walker, frame_end(walker)) ?
		       RECALLED_AND_LEFT :
		       RECALLED_AS_LAST;
}

PART(step_nmethod)
{
	struct jvm_cursor *cursor = cursor_of(walker);

	/* A method's calls of interpreted ones go through stubs at its end. */
	if (cursor->reached == BY_INTERRUPT &&
	    cursor->pc >= cursor->blob + BLOB_FIELD(walker, __u32, nmethod_stubs))
		return pop_pc(walker) && is_in_blob(walker, cursor->pc);
	if (!take_nmethod(walker) || !add_nmethod(walker))
		return false;
	if (cursor->reached == BY_INTERRUPT)
		return leave_interrupted_nmethod(walker);
	if (enters_continuation(walker))
		return pop_frame(walker, cursor->fp + sizeof(struct jvm_link));
	if (cursor->reached == BY_RETURN && !is_given_up(walker))
		remember_nmethod(walker);
	return pop_frame(walker, frame_end(walker));
}

/*
 * The slow path of a load barrier saves registers beneath its method's frame, which is then larger
 * than the blob says. What seems to be its return address may be left from an earlier call, and
 * often gives itself away by the other method that it has called. The cursor is at that address.
 */
PART(has_called_another)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 pc = cursor->pc, callee = cursor->blob;
	bool is_another;

	if (!read_code(walker, pc))
		return false;
	cursor->pc = jvm_code__callee(&cursor->code, pc);
	is_another = is_generated(walker, cursor->pc) && read_blob(walker) && is_nmethod(walker) &&
		     cursor->blob != callee && !is_in_blob(walker, pc);
	cursor->pc = pc;
	return is_another;
}

PART(step_stub)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	__u64 name;

	if (cursor->reached == BY_ANCHOR)
		return BLOB_FIELD(walker, __s32, blob_frame_words) > 0 &&
		       pop_frame(walker, frame_end(walker));
	name = word_at(walker, BLOB_FIELD(walker, __u64, blob_name)) & NAME_MASK;
	if (cursor->reached == BY_RETURN) {
		/* A virtual thread's older frames are still on the heap, and this would fetch them. */
		cursor->is_sure |= name == NAME_ROUTINES && walker->layout->jvm.has_continuations;
		return false;
	}
	if (cursor->reached == BY_INTERRUPT && (name == NAME_VTABLE || name == NAME_CACHES))
		return pop_pc(walker);
	if (cursor->reached == BY_INTERRUPT && (name == NAME_ADAPTERS || name == NAME_HANDLES))
		return leave_adapter(walker);
	/* A method that passes an exception on has given up its frame, and jumped here. */
	if (name == NAME_UNWIND)
		return leave_unwinding_stub(walker);
	return leave_any_stub(walker);
}

#endif
