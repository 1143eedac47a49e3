/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The frames of HotSpot's interpreter. Each has a frame pointer, and its method in a fixed place. */
#ifndef WEFT_BPF_RUNTIMES_JVM_INTERPRETED_H
#define WEFT_BPF_RUNTIMES_JVM_INTERPRETED_H

#include "arch_jvm_edges.h"

/* Reads the frame's ConstMethod, which the probe then has, into the second buffer. */
PART(read_method)
{
	const struct jvm_interpreted_frame *frame = frame_of(walker);
	struct jvm_cursor *cursor = cursor_of(walker);

	cursor->probe = word_at(walker, frame->method + offsets_of(walker)->method_const);
	return walker__read(walker, walker->scratch->buffers[1],
			    opaque(offsets_of(walker)->const_size) & (WALK_BUFFER_BYTES - 1),
			    cursor->probe);
}

static __always_inline bool read_interpreted(const struct walker *walker)
{
	return read_frame(walker) && read_method(walker);
}

#define CONST_FIELD(walker, type, field) \
	FIELD_IN((walker)->scratch->buffers[1], type, offsets_of(walker)->field)

static __always_inline __u64 index_of_bytecode(const struct walker *walker, __u64 address)
{
	return address - cursor_of(walker)->probe - offsets_of(walker)->const_size;
}

static __always_inline bool is_own_bytecode(const struct walker *walker, __u64 address)
{
	return index_of_bytecode(walker, address) < CONST_FIELD(walker, __u16, const_code_size);
}

static __always_inline __u64 constant_address(const struct walker *walker, __u16 index)
{
	return CONST_FIELD(walker, __u64, const_pool) + offsets_of(walker)->pool_size +
	       index * sizeof(__u64);
}

/* From the start of the ConstMethod. */
static __always_inline __u64 lines_start(const struct walker *walker)
{
	return offsets_of(walker)->const_size + CONST_FIELD(walker, __u16, const_code_size);
}

static __always_inline __u64 lines_room(const struct walker *walker)
{
	return CONST_FIELD(walker, __u32, const_words) * sizeof(__u64) - lines_start(walker);
}

/* Returns false if the method has no names. */
PART(take_checks)
{
	const struct jvm_offsets *at = offsets_of(walker);
	__u64 *checks = walker->scratch->sighting.code.checks;

	checks[JVM_CHECK_CLASS_NAME] = word_at(
		walker, word_at(walker, CONST_FIELD(walker, __u64, const_pool) + at->pool_class) +
				at->class_name);
	checks[JVM_CHECK_NAME] =
		word_at(walker, constant_address(walker, CONST_FIELD(walker, __u16, const_name)));
	checks[JVM_CHECK_STAMPS] = JVM_SYMBOL_STAMP(word_at(walker, checks[JVM_CHECK_CLASS_NAME]))
				   << 32;
	checks[JVM_CHECK_STAMPS] |= JVM_SYMBOL_STAMP(word_at(walker, checks[JVM_CHECK_NAME]));
	checks[JVM_CHECK_LINES] =
		jvm_lines_check(word_at(walker, cursor_of(walker)->probe + lines_start(walker)),
				lines_room(walker));
	return checks[JVM_CHECK_STAMPS] != 0;
}

/* Of the word that points at a symbol, and of the symbol. The checks take whole words of it. */
static __always_inline void excerpt_symbol(const struct walker *walker, __u64 reference)
{
	const __u64 symbol = word_at(walker, reference);
	const __u16 length = word_at(walker, symbol + offsetof(struct jvm_symbol, length));

	walker__add_excerpt(walker, reference, sizeof(symbol));
	walker__add_excerpt(walker, symbol,
			    sizeof(struct jvm_symbol) + sizeof(__u64) +
				    (length < JVM_SYMBOL_LENGTH_MAX ? length :
								      JVM_SYMBOL_LENGTH_MAX));
}

/*
 * All that the recorder reads to name the method and find its line. Most new places are interpreted
 * ones, and each of these would cost it a syscall. Returns false if it needs more.
 */
PART(excerpt_method)
{
	const struct jvm_offsets *at = offsets_of(walker);
	struct jvm_cursor *cursor = cursor_of(walker);

	walker__add_excerpt(walker, frame_of(walker)->method, at->method_size);
	walker__add_excerpt(walker, cursor->probe, at->const_size);
	walker__add_excerpt(walker, cursor->probe + lines_start(walker),
			    lines_room(walker) + sizeof(__u64));
	walker__add_excerpt(walker, CONST_FIELD(walker, __u64, const_pool), at->pool_size);
	excerpt_symbol(walker, constant_address(walker, CONST_FIELD(walker, __u16, const_name)));

	cursor->record = word_at(walker, CONST_FIELD(walker, __u64, const_pool) + at->pool_class);
	walker__add_excerpt(walker, cursor->record + at->class_pool, sizeof(__u64));
	excerpt_symbol(walker, cursor->record + at->class_name);

	/* A method that the VM has made has another pool than its class. */
	if (word_at(walker, cursor->record + at->class_pool) !=
	    CONST_FIELD(walker, __u64, const_pool))
		return false;
	cursor->record = (__u16)word_at(walker,
					CONST_FIELD(walker, __u64, const_pool) + at->pool_source);
	if (cursor->record)
		excerpt_symbol(walker, constant_address(walker, cursor->record));
	return true;
}

static __always_inline bool add_method(const struct walker *walker)
{
	const enum added added = walker__add_frame(walker->scratch, cursor_of(walker)->sp);

	if (added == ADDED_NEW)
		walker__send_sighting(walker->scratch, excerpt_method(walker));
	return added != ADDED_NOT;
}

static __always_inline bool leave_interpreted(const struct walker *walker)
{
	const struct jvm_interpreted_frame *frame = frame_of(walker);

	cursor_of(walker)->fp = frame->link.fp;
	return return_to(cursor_of(walker), frame->link.pc, frame->caller_sp);
}

/* Adds the frame that has been read, and leaves it. A native method has no bytecodes. */
PART(pass_interpreted)
{
	const struct jvm_interpreted_frame *frame = frame_of(walker);
	struct code_place *code = &walker->scratch->sighting.code;
	struct jvm_cursor *cursor = cursor_of(walker);

	code->address = frame->method;
	code->place = JVM_PLACE_LOOSE;
	if (CONST_FIELD(walker, __u16, const_code_size) && cursor->reached != BY_LEAF) {
		if (!is_own_bytecode(walker, frame->bytecode))
			return false;
		code->place = index_of_bytecode(walker, frame->bytecode);
	}
	return take_checks(walker) && add_method(walker) && leave_interpreted(walker);
}

/*
 * For a frame that is at a call, and so has written down its bytecode. As a part, it would make one
 * call more than the verifier allows.
 */
static __always_inline bool pass_calling(const struct walker *walker)
{
	const struct jvm_interpreted_frame *frame = frame_of(walker);
	__u64 question, key;

	if (!read_frame(walker))
		return false;
	question = mix(mix(0, frame->method), frame->bytecode);
	key = memo__recall(walker, question);
	if (key)
		return walker__add_mark(walker->scratch, key, cursor_of(walker)->sp) &&
		       leave_interpreted(walker);
	if (!read_method(walker) || !pass_interpreted(walker))
		return false;
	memo__remember(walker, question, walker->scratch->sighting.key);
	return true;
}

static __always_inline bool is_in_bytecode(const struct walker *walker)
{
	const struct jvm_layout *layout = &walker->layout->jvm;

	return cursor_of(walker)->pc >= layout->interpreter + layout->entries.end;
}

/*
 * On the way into a method and out of it, the frame pointer is the caller's. If that is compiled, it
 * may still point at the frame of some older method. So a frame is taken for the running one only
 * where a call has just come back to it, in a bytecode that is not past its return, or if the
 * interpreter's registers agree with it.
 */
PART(settle_interrupted)
{
	const struct jvm_layout *layout = &walker->layout->jvm;
	const struct user_regs *regs = &walker->scratch->regs;
	struct jvm_interpreted_frame *frame = frame_of(walker);
	struct jvm_cursor *cursor = cursor_of(walker);
	enum settled at_edge;

	if (!read_code(walker, cursor->pc))
		return SETTLED_NOT;
	if (is_among(walker, &layout->returns, cursor->pc))
		return read_interpreted(walker) ? SETTLED_IN_FRAME : SETTLED_NOT;
	at_edge = settle_at_edge(walker);
	if (at_edge != SETTLED_IN_FRAME)
		return at_edge;
	if (!read_interpreted(walker) || !(is_in_bytecode(walker) || has_own_locals(walker)))
		return SETTLED_NOT;
	if (is_own_bytecode(walker, JVM_BYTECODE(regs)))
		frame->bytecode = JVM_BYTECODE(regs);
	return SETTLED_IN_FRAME;
}

/* The code that passes an exception on to the caller makes a leaf call when its frame is gone. */
static __always_inline bool may_have_left(const struct walker *walker)
{
	const struct jvm_layout *layout = &walker->layout->jvm;

	return cursor_of(walker)->reached == BY_LEAF &&
	       cursor_of(walker)->pc < layout->interpreter + layout->entries.start;
}

static __always_inline bool step_interpreted(const struct walker *walker)
{
	if (cursor_of(walker)->reached <= BY_ANCHOR)
		return pass_calling(walker);
	if (cursor_of(walker)->reached == BY_INTERRUPT) {
		const enum settled settled = settle_interrupted(walker);

		if (settled != SETTLED_IN_FRAME)
			return settled == SETTLED_IN_CALLER;
	} else if (may_have_left(walker) || !read_interpreted(walker)) {
		return false;
	}
	return pass_interpreted(walker);
}

#endif
