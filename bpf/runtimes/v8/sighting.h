/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The excerpts for a function of V8's: all that names it and finds its position, since any of that
 * may move or die before the recorder looks. Its source and what is inlined in it are read later.
 */
#ifndef WEFT_BPF_RUNTIMES_V8_SIGHTING_H
#define WEFT_BPF_RUNTIMES_V8_SIGHTING_H

#include "runtimes/v8/objects.h"

/* The recorder reads the rest of a longer string or scope from the process. */
#define SHORT_OBJECT_MAX 1024

/* The objects, in the order in which they are found. One that is missing ends only its own branch. */
enum sighted {
	SIGHTED_FUNCTION,
	SIGHTED_COMPUTED_NAME,
	SIGHTED_SHARED,
	SIGHTED_SCRIPT,
	SIGHTED_SOURCE,
	SIGHTED_PATH,
	SIGHTED_PATH_TEXT,
	SIGHTED_SCOPE,
	SIGHTED_NAME,
	SIGHTED_INFERRED_NAME,
	SIGHTED_CODE,
	SIGHTED_CODE_TABLE,
	SIGHTED_BYTECODE, /* or the data of optimized code */
	SIGHTED_POSITIONS,
	SIGHTED_COUNT,
};

_Static_assert(SIGHTED_COUNT <= SIGHTED_MAX, "no room");

static __always_inline __u64 opened_scope_names(const struct walker *walker)
{
	return v8_scope_names(offsets_of(walker), OPENED(walker, __u64, V8_SCOPE_FLAGS) >> 32,
			      OPENED(walker, __u64, V8_SCOPE_LOCALS) >> 32);
}

static __always_inline __u64 shortened(__u64 size)
{
	return size < SHORT_OBJECT_MAX ? size : SHORT_OBJECT_MAX;
}

/* Notes where the object that is open, and has this number, leads. Returns how much of it counts. */
static __noinline __u64 follow_opened(const struct walker *walker, __u32 index)
{
	const struct v8_offsets *at = offsets_of(walker);
	const struct v8_types *types = types_of(walker);
	const struct v8_state *state = state_of(walker);
	const __u64 length = OPENED(walker, __u64, V8_ARRAY_LENGTH) >> 32;
	__u64 *sighted = buffer_of(walker)->sighted;

	if (state->map.type < V8_STRING_TYPES) {
		if (index == SIGHTED_SOURCE)
			return V8_STRING_TEXT;
		if (!V8_STRING_FORM(state->map.type))
			return shortened(V8_STRING_TEXT + string_bytes(state->map.type, length));
		if (index == SIGHTED_PATH)
			sighted[SIGHTED_PATH_TEXT] = OPENED(walker, __u64, V8_STRING_TEXT);
		return V8_SCOPE_HEADER;
	}
	if (state->map.type == types->scope) {
		const __u64 names = opened_scope_names(walker);

		sighted[SIGHTED_NAME] = walker__word(walker, state->object - V8_TAG + names);
		sighted[SIGHTED_INFERRED_NAME] =
			walker__word(walker, state->object - V8_TAG + names + V8_SCOPE_NAME_SIZE);
		return shortened(names + V8_SCOPE_NAME_SIZE + 3 * sizeof(__u64));
	}
	if (state->map.type == types->table)
		return V8_ARRAY_ITEMS + length;
	if (state->map.type == types->bytecode) {
		sighted[SIGHTED_POSITIONS] = OPENED(walker, __u64, at->bytecode_positions);
		return at->bytecode_start + (sighted[SIGHTED_CODE] ? length : 0);
	}
	if (index == SIGHTED_FUNCTION)
		return state->map.words * sizeof(__u64);
	if (index == SIGHTED_SHARED) {
		sighted[SIGHTED_SCOPE] = OPENED(walker, __u64, V8_SHARED_NAME);
	} else if (index == SIGHTED_SCRIPT) {
		sighted[SIGHTED_SOURCE] = OPENED(walker, __u64, V8_SCRIPT_SOURCE);
		sighted[SIGHTED_PATH] = OPENED(walker, __u64, V8_SCRIPT_NAME);
	} else if (index == SIGHTED_CODE) {
		sighted[SIGHTED_CODE_TABLE] = OPENED(walker, __u64, at->code_table);
		sighted[SIGHTED_BYTECODE] = OPENED(walker, __u64, at->code_data);
	}
	return V8_OPTIMIZED_INLINED + sizeof(__u64);
}

static long excerpt_object(__u32 index, struct walker *walker)
{
	const struct v8_state *state = state_of(walker);
	const __u64 pointer = buffer_of(walker)->sighted[opaque(index) & (SIGHTED_MAX - 1)];
	__u64 facts_at;

	if (open_object(walker, pointer, V8_CODE_SIZE) == V8_NO_TYPE)
		return 0;
	if (state->object != pointer)
		walker__add_excerpt(walker, pointer - V8_TAG, sizeof(__u64));
	facts_at = OPENED(walker, __u64, 0) - V8_TAG + V8_MAP_FACTS;
	walker__add_word(walker, facts_at, memo__word(walker, facts_at));
	walker__add_excerpt(walker, state->object - V8_TAG, follow_opened(walker, index));
	return 0;
}

static __always_inline void send_sighting(struct walker *walker)
{
	const struct v8_state *state = state_of(walker);
	struct code_place *code = &walker->scratch->sighting.code;
	const bool is_interpreted = code->checks[V8_CHECK_TIER] == V8_TIER_INTERPRETED;
	__u64 *sighted = buffer_of(walker)->sighted;

	code->address = state->function;
	code->checks[V8_CHECK_RUNS] = state->runs;
	__builtin_memset(sighted, 0, SIGHTED_COUNT * sizeof(*sighted));
	sighted[SIGHTED_FUNCTION] = state->function;
	sighted[SIGHTED_COMPUTED_NAME] = state->computed_name;
	sighted[SIGHTED_SHARED] = state->shared;
	sighted[SIGHTED_SCRIPT] = state->script;
	if (is_interpreted)
		sighted[SIGHTED_BYTECODE] = state->runs;
	else
		sighted[SIGHTED_CODE] = state->runs;
	bpf_loop(SIGHTED_COUNT, excerpt_object, walker, 0);
	walker__send_sighting(walker->scratch, false);
}

#endif
