// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * CPython's frames are a list that begins in the thread's state. Up to 3.10 each has a call of the
 * evaluator to itself. Later, one call runs a whole group, and leaves something on the native stack
 * that tells where: a _PyCFrame in 3.11, and from 3.12 on a frame of its own behind the group.
 */
#include "runtimes/walker.h"

#define OWNED_BY_GENERATOR 1
#define OWNED_BY_EVALUATOR 3 /* and above */
#define BYTECODE_MAX	   (1 << 28)
#define CODE_UNIT	   2
#define STACK_REF_TAGS	   7ULL /* 3.14 keeps flags in the low bits of a reference */

struct python_state {
	__u64 frame; /* the next to look at */
	__u64 cframe;
	__u64 first;		 /* the place of the innermost frame among the entries */
	__u64 passed;		 /* a frame that must not come again */
	__u64 file, file_digest; /* of the last frame, which its callers often share */
	struct python_object object;
	__u64 tail[2];
};

static __always_inline struct python_state *state_of(const struct walker *walker)
{
	return (struct python_state *)walker->scratch->state;
}

static __always_inline const struct python_offsets *offsets_of(const struct walker *walker)
{
	return &walker->layout->python.at;
}

static __always_inline bool is_own_thread(const struct walker *walker, __u64 thread)
{
	return walker__word(walker, thread + offsets_of(walker)->thread_id) ==
	       walker->scratch->pthread;
}

DEFINE_FIND_THREAD(find_thread, is_own_thread)

/* A freed string's address is soon another's. Its hash, or else its last bytes, tell them apart. */
static __noinline __u64 digest_string(const struct walker *walker, __u64 string)
{
	struct python_state *state = state_of(walker);
	__u64 end;

	if (!walker__read(walker, &state->object, sizeof(state->object), string))
		return string;
	if (state->object.hash != ~0ULL)
		return mix(string, state->object.hash);
	end = string + offsets_of(walker)->ascii_text + state->object.size;
	walker__read(walker, state->tail, sizeof(state->tail), end - sizeof(state->tail));
	return mix(mix(end, state->tail[0]), state->tail[1]);
}

static __always_inline void add_string(const struct walker *walker, __u64 string)
{
	const struct python_offsets *at = offsets_of(walker);
	const __u64 flags = walker__word(walker, string + PYTHON_STRING_STATE);
	const __u64 length = walker__word(walker, string + offsetof(struct python_object, size));
	const __u64 text = flags & PYTHON_STRING_ASCII ? at->ascii_text : at->compact_text;

	walker__add_excerpt(walker, string, text + length * PYTHON_STRING_KIND(flags));
}

/* The frame keeps all of these alive, and none of them ever changes. */
static __noinline void send_sighting(const struct walker *walker)
{
	const struct python_offsets *at = offsets_of(walker);
	struct walk_scratch *scratch = walker->scratch;
	const __u64 lines = scratch->sighting.code.checks[PYTHON_CHECK_LINES];

	walker__add_excerpt(walker, scratch->sighting.code.address, at->code_size);
	add_string(walker, FIELD_IN(scratch->buffers[1], __u64, at->code_name));
	add_string(walker, FIELD_IN(scratch->buffers[1], __u64, at->code_file));
	walker__add_excerpt(walker, lines,
			    sizeof(struct python_object) +
				    walker__word(walker,
						 lines + offsetof(struct python_object, size)));
	walker__send_sighting(scratch, true);
}

/* Up to 3.10, a frame notes the top of its stack of values only when the evaluator lets go of it. */
static __always_inline bool is_suspended(const struct walker *walker)
{
	const struct python_offsets *at = offsets_of(walker);
	const __u8 *frame = walker->scratch->buffers[0];

	if (at->minor == 9)
		return FIELD_IN(frame, __u64, at->frame_top);
	return at->frame_top && FIELD_IN(frame, __s32, at->frame_top) >= 0;
}

static __always_inline bool add_frame(const struct walker *walker)
{
	const struct python_offsets *at = offsets_of(walker);
	struct walk_scratch *scratch = walker->scratch;
	struct python_state *state = state_of(walker);
	__u64 *checks = scratch->sighting.code.checks;
	const __u8 *code = scratch->buffers[1];
	const __u64 file = FIELD_IN(code, __u64, at->code_file);
	enum added added;

	if (file != state->file)
		state->file_digest = digest_string(walker, file);
	state->file = file;
	checks[PYTHON_CHECK_FILE] = state->file_digest;
	checks[PYTHON_CHECK_NAME] = digest_string(walker, FIELD_IN(code, __u64, at->code_name));
	checks[PYTHON_CHECK_LINES] = FIELD_IN(code, __u64, at->code_lines);
	checks[PYTHON_CHECK_SHAPE] = ((const struct python_object *)code)->size << 32 |
				     FIELD_IN(code, __u32, at->code_first_line);
	added = walker__add_frame(scratch, is_suspended(walker) ? SP_MAY_BE_SUSPENDED : 0);
	if (added == ADDED_NEW)
		send_sighting(walker);
	return added != ADDED_NOT;
}

/* Reads the code of the frame in the first buffer into the second, and finds the place in it. */
static __noinline bool read_code(const struct walker *walker)
{
	const struct python_offsets *at = offsets_of(walker);
	struct walk_scratch *scratch = walker->scratch;
	const struct python_object *object = (const struct python_object *)scratch->buffers[1];
	const __u8 *frame = scratch->buffers[0];
	struct code_place *code = &scratch->sighting.code;
	__s64 place;

	code->address = FIELD_IN(frame, __u64, at->frame_code) & ~STACK_REF_TAGS;
	if (!walker__read(walker, scratch->buffers[1], at->code_size, code->address) ||
	    object->type != walker->layout->python.code_type)
		return false;
	if (at->code_bytecode) {
		place = FIELD_IN(frame, __u64, at->frame_place) - code->address - at->code_bytecode;
		if (place > (__s64)object->size * CODE_UNIT)
			return false;
	} else {
		place = FIELD_IN(frame, __s32, at->frame_place) * (at->minor == 9 ? 1 : CODE_UNIT);
	}
	code->place = place < 0 ? PYTHON_NOT_STARTED : place;
	return place >= -CODE_UNIT && place < BYTECODE_MAX;
}

/* Python shows no frame that is still being set up, and has some that never get further. */
static __always_inline bool is_shown(const struct walker *walker)
{
	const struct python_offsets *at = offsets_of(walker);
	const struct walk_scratch *scratch = walker->scratch;

	return !at->code_first_traceable ||
	       FIELD_IN(scratch->buffers[0], __u8, at->frame_owner) == OWNED_BY_GENERATOR ||
	       (__s64)scratch->sighting.code.place >=
		       FIELD_IN(scratch->buffers[1], __s32, at->code_first_traceable) * CODE_UNIT;
}

/*
 * In 3.11 the first frame of a group is marked, and its caller is the last _PyCFrame's. A generator
 * keeps the mark while an exception is only being thrown through it. Any other frame that does not
 * fit is one of an earlier call: a sample has found a _PyCFrame before that was filled in.
 */
static __noinline bool leave_cframe(const struct walker *walker)
{
	const struct python_offsets *at = offsets_of(walker);
	struct python_state *state = state_of(walker);
	const __u64 left = state->cframe;
	const __u64 previous = walker__word(walker, left + at->cframe_previous);

	if (walker__word(walker, previous + at->cframe_frame) == state->frame) {
		state->cframe = previous;
		return walker__add_mark(walker->scratch, MARK_HOST, left);
	}
	if (FIELD_IN(walker->scratch->buffers[0], __u8, at->frame_owner) == OWNED_BY_GENERATOR &&
	    state->frame)
		return true;
	walker->scratch->count = 0;
	return false;
}

static long step(__u32 index, struct walker *walker)
{
	const struct python_offsets *at = offsets_of(walker);
	struct walk_scratch *scratch = walker->scratch;
	struct python_state *state = state_of(walker);
	const __u8 *frame = scratch->buffers[0];
	const __u64 address = state->frame;

	if (!address) {
		scratch->ended = END_ROOT;
		return 1;
	}
	/* A list that runs in a circle has given frames twice by now, so only the first is kept. */
	if (address == state->passed) {
		if (scratch->count > state->first)
			scratch->count = state->first + 1;
		return 1;
	}
	if (!(index & (index - 1)))
		state->passed = address;
	if (!walker__read(walker, scratch->buffers[0], at->frame_size, address))
		return 1;
	state->frame = FIELD_IN(frame, __u64, at->frame_previous);
	if (at->frame_owner && FIELD_IN(frame, __u8, at->frame_owner) >= OWNED_BY_EVALUATOR)
		return !walker__add_mark(scratch, MARK_HOST, address);
	if (!read_code(walker) || (is_shown(walker) && !add_frame(walker)))
		return 1;
	return at->frame_is_entry && FIELD_IN(frame, __u8, at->frame_is_entry) &&
	       !leave_cframe(walker);
}

__hidden void WALK(python)(struct walker *walker)
{
	const struct python_layout *layout = &walker->layout->python;
	struct python_state *state = state_of(walker);
	const __u64 thread = find_thread(walker);

	if (!thread) {
		walker->scratch->ended = END_ROOT;
		return;
	}
	state->file = state->passed = 0;
	state->cframe = walker__word(walker, thread + layout->at.thread_cframe);
	if (!walker__read(walker, &state->frame, sizeof(state->frame),
			  layout->at.thread_cframe ? state->cframe + layout->at.cframe_frame :
						     thread + layout->at.thread_frame))
		return;
	if (!layout->at.code_bytecode && state->frame)
		walker__add_mark(walker->scratch, MARK_EVALUATOR + layout->evaluator_size,
				 layout->evaluator);
	state->first = walker->scratch->count;
	bpf_loop(2 * MANAGED_FRAMES_MAX, step, walker, 0);
}
