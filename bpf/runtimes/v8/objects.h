/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The state of a walk over V8's frames, and how it reads the heap. */
#ifndef WEFT_BPF_RUNTIMES_V8_OBJECTS_H
#define WEFT_BPF_RUNTIMES_V8_OBJECTS_H

#include "runtimes/memo.h"

#define OBJECT_BYTES_MAX 127
#define SIGHTED_MAX	 16

struct v8_state {
	__u64 isolate, builtins, root_fp;

	/* The frame at hand. */
	__u64 fp;
	__u64 pc;	    /* 0 if it is not known */
	bool is_top;	    /* the registers are its own, or those of a callee without a frame */
	bool may_be_native; /* no frame of V8's has come yet */

	/* Its function. */
	__u64 function, function_code, shared, shared_data, script;
	__u64 script_id;
	__u64 computed_name; /* a pointer, or 0 */
	__u64 runs;	     /* its bytecode or code */

	/* The object that was opened last. */
	__u64 object;
	struct v8_map_facts map;
};

struct v8_buffer {
	struct v8_frame frame;
	__u64 header[2];
	__u64 sighted[SIGHTED_MAX];
};

_Static_assert(sizeof(struct v8_state) <= sizeof(((struct walk_scratch *)0)->state), "no room");
_Static_assert(sizeof(struct v8_buffer) <= WALK_BUFFER_BYTES, "no room");

static __always_inline struct v8_state *state_of(const struct walker *walker)
{
	return (struct v8_state *)walker->scratch->state;
}

static __always_inline struct v8_buffer *buffer_of(const struct walker *walker)
{
	return (struct v8_buffer *)walker->scratch->buffers[0];
}

static __always_inline const struct v8_offsets *offsets_of(const struct walker *walker)
{
	return &walker->layout->v8.at;
}

static __always_inline const struct v8_types *types_of(const struct walker *walker)
{
	return &walker->layout->v8.types;
}

static __always_inline __u64 string_bytes(__u32 type, __u64 length)
{
	return type & V8_STRING_ONE_BYTE ? length : 2 * length;
}

/* A field of the object that was opened last. */
#define OPENED(walker, type, offset) FIELD_IN((walker)->scratch->buffers[1], type, offset)

/*
 * Reads the first bytes of an object, and returns its type or V8_NO_TYPE. Within a collection a
 * pointer may still lead to where the object was. That place is not used again until all pointers
 * have been mended, and until then it says where the object has gone.
 */
static __noinline __u32 open_object(const struct walker *walker, __u64 pointer, __u32 size)
{
	struct v8_state *state = state_of(walker);
	__u64 *body = (__u64 *)walker->scratch->buffers[1];
	__u64 facts;

	state->object = pointer;
	state->map.type = V8_NO_TYPE;
	size &= OBJECT_BYTES_MAX;
	if (!V8_IS_POINTER(pointer) || !walker__read(walker, body, size, pointer - V8_TAG))
		return V8_NO_TYPE;
	if (!(*body & V8_TAG)) {
		state->object = *body + V8_TAG;
		if (!walker__read(walker, body, size, *body))
			return V8_NO_TYPE;
	}
	facts = memo__word(walker, *body - V8_TAG + V8_MAP_FACTS);
	if (facts)
		__builtin_memcpy(&state->map, &facts, sizeof(state->map));
	return state->map.type;
}

#endif
