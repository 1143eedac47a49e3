// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * All of V8's code keeps frame pointers, and a frame says which function it runs. Native code need
 * not keep them, but is passed as V8 itself does it: the isolate knows the last frame that has left
 * JavaScript, and each frame that enters it again has saved the one before.
 */
#include "arch_v8.h"
#include "core/task.h"
#include "runtimes/v8/sighting.h"

#define TLS_TABLE_WORDS 32 /* that are tried. glibc has two for a module. */
#define ISOLATE_SELF	8  /* after a word of 0 */

/* V8 maps its builtins once more, right above the code that it generates. */
#define BUILTINS_SIZE_MAX (4 << 20)

/* How far before an instruction the start of its code is sought. */
#define CODE_SEARCH_BYTES (64 << 10)
#define KNOWN_CODES	  2

#define STEPS_MAX (4 * MANAGED_FRAMES_MAX)

static __noinline __u64 isolate_by_key(const struct walker *walker, __u32 key)
{
	const __u64 self = walker->scratch->thread_pointer;
	const __u64 table = walker__word(walker, self + GLIBC_TLS_TABLE) ?:
				    walker__word(walker, self + MUSL_TLS_TABLE);
	const __u64 block = walker__word(walker, table + key * sizeof(__u64));
	const __u64 isolate = walker__word(walker, block + walker->layout->v8.isolate_tls);
	__u64 *header = buffer_of(walker)->header;

	if (!walker__read(walker, header, ISOLATE_SELF + sizeof(*header), isolate))
		return 0;
	return !header[0] && header[1] == isolate ? isolate : 0;
}

/* Which module the binary is depends on the program that has loaded it. The layout remembers. */
static long try_key(__u32 index, struct walker *walker)
{
	if (!isolate_by_key(walker, index + 1))
		return 0;
	walker->layout->thread_key = index + 1;
	return 1;
}

/* Whether an address is in the interpreter, another builtin or C++, and so not in generated code. */
static __always_inline bool is_built_in(const struct walker *walker, __u64 pc)
{
	return pc - walker->layout->v8.text < walker->layout->v8.text_size ||
	       pc - state_of(walker)->builtins < BUILTINS_SIZE_MAX;
}

/* Returns false if the frame has no function. */
static __noinline bool identify_function(const struct walker *walker)
{
	const struct v8_types *types = types_of(walker);
	struct v8_state *state = state_of(walker);
	__u64 *id = &walker->scratch->sighting.code.checks[V8_CHECK_FUNCTION];
	__u64 *name = buffer_of(walker)->header;

	if (open_object(walker, buffer_of(walker)->frame.function, V8_FUNCTION_SIZE) -
		    types->function >=
	    V8_FUNCTION_TYPES)
		return false;
	state->function = state->object;
	if (v8_name_property(&state->map))
		state->computed_name = walker__word(walker, state->object - V8_TAG +
								    v8_name_property(&state->map));
	state->function_code = OPENED(walker, __u64, offsets_of(walker)->function_code);
	if (open_object(walker, OPENED(walker, __u64, offsets_of(walker)->function_shared),
			V8_SHARED_SIZE) != types->shared)
		return false;
	state->shared = state->object;
	state->shared_data = OPENED(walker, __u64, V8_SHARED_DATA);
	*name = OPENED(walker, __u64, V8_SHARED_NAME);
	*id = OPENED(walker, __u32, V8_SHARED_ID);

	/* Mostly it is the script of the frame before. */
	if (state->script_id && OPENED(walker, __u64, V8_SHARED_SCRIPT) == state->script) {
		*id = v8_function_id(state->script_id, *id);
		return true;
	}
	if (open_object(walker, OPENED(walker, __u64, V8_SHARED_SCRIPT), V8_SCRIPT_SIZE) ==
	    types->debug_info)
		open_object(walker, OPENED(walker, __u64, V8_DEBUG_SCRIPT), V8_SCRIPT_SIZE);
	state->script = state->object;
	state->script_id = 0;
	if (state->map.type == types->script) {
		state->script_id = OPENED(walker, __u64, V8_SCRIPT_ID);
		*id = v8_function_id(state->script_id, *id);
		return true;
	}
	/* A builtin has nothing but its name. */
	*id = mix(*name, walker__word(walker, *name - V8_TAG + V8_STRING_HASH));
	return state->map.type != V8_NO_TYPE;
}

/* Closures of one function can have different names. One that has no hash yet goes by its ends. */
static __noinline __u64 digest_name(const struct walker *walker)
{
	const struct v8_state *state = state_of(walker);
	const __u32 type = open_object(walker, state->computed_name,
				       V8_STRING_TEXT + sizeof(__u64));
	const __u64 header = OPENED(walker, __u64, V8_STRING_HASH);
	const __u64 size = V8_STRING_FORM(type) ? 2 * sizeof(__u64) :
						  string_bytes(type, header >> 32);

	if (type >= V8_STRING_TYPES)
		return 0;
	return mix(mix(header, OPENED(walker, __u64, V8_STRING_TEXT)),
		   walker__word(walker,
				state->object - V8_TAG + V8_STRING_TEXT + size - sizeof(__u64)));
}

/*
 * The code that a frame runs is mostly its function's, or the baseline code of all its closures.
 * It is neither if it was entered in the middle of a loop, or has been replaced since. Then it is
 * found by the header before its instructions. Leaves it open.
 */
static long try_code(__u32 index, struct walker *walker)
{
	const struct v8_offsets *at = offsets_of(walker);
	struct v8_state *state = state_of(walker);
	__u64 *header = buffer_of(walker)->header;
	const __u64 start = (state->pc & -V8_CODE_ALIGNMENT) -
			    (__u64)(index - KNOWN_CODES) * V8_CODE_ALIGNMENT;

	if (index < KNOWN_CODES)
		header[1] = index ? state->shared_data : state->function_code;
	else if (!walker__read(walker, header, 2 * sizeof(*header), start - at->code_header))
		return 1;
	else if (!V8_IS_POINTER(header[0]) || (header[0] | header[1]) >> 48)
		return 0;
	if (open_object(walker, header[1], V8_CODE_SIZE) != types_of(walker)->code)
		return 0;
	if (state->pc - OPENED(walker, __u64, V8_CODE_START) >=
	    OPENED(walker, __u32, at->code_length))
		return index >= KNOWN_CODES && OPENED(walker, __u64, V8_CODE_START) == start;
	state->runs = state->object;
	return 1;
}

/* The code is open. It is not the frame's own if that of a callee has no frame yet, or any more. */
static __noinline void place_in_code(const struct walker *walker)
{
	const struct v8_offsets *at = offsets_of(walker);
	const struct v8_state *state = state_of(walker);
	struct code_place *code = &walker->scratch->sighting.code;
	const __u32 kind = V8_CODE_KIND(OPENED(walker, __u32, V8_CODE_FLAGS));
	const __u64 data = OPENED(walker, __u64, at->code_data);

	code->place = state->pc - OPENED(walker, __u64, V8_CODE_START);
	if (kind == types_of(walker)->baseline && data == buffer_of(walker)->frame.bytecode)
		code->checks[V8_CHECK_TIER] = V8_TIER_BASELINE |
					      (__u64)OPENED(walker, __u32, at->code_length) << 32;
	else if (kind > types_of(walker)->baseline &&
		 open_object(walker, data, V8_OPTIMIZED_INLINED) != V8_NO_TYPE &&
		 OPENED(walker, __u64, V8_ARRAY_LENGTH) &&
		 OPENED(walker, __u64, V8_OPTIMIZED_SHARED) == state->shared)
		code->checks[V8_CHECK_TIER] = V8_TIER_OPTIMIZED |
					      OPENED(walker, __u64, V8_OPTIMIZED_ID);
	else
		code->place = 0;
}

/* The interpreter writes its offset to the frame only before it calls something. */
static __noinline void place_in_bytecode(const struct walker *walker)
{
	const struct user_regs *regs = &walker->scratch->regs;
	const struct v8_frame *frame = &buffer_of(walker)->frame;
	struct v8_state *state = state_of(walker);
	struct code_place *code = &walker->scratch->sighting.code;
	const __u64 offset = (state->is_top ? V8_REG_OFFSET(regs) : frame->offset >> 32) + V8_TAG -
			     offsets_of(walker)->bytecode_start;

	if (state->fp - offsetof(struct v8_frame, caller) < REG_SP(regs) ||
	    !V8_IS_SMALL_INT(frame->offset) ||
	    (state->is_top && V8_REG_BYTECODE(regs) != frame->bytecode) ||
	    open_object(walker, frame->bytecode, V8_ARRAY_ITEMS) != types_of(walker)->bytecode)
		return;
	/* It is -1 while a function checks its stack, before its first instruction. */
	if (offset + 1 > OPENED(walker, __u64, V8_ARRAY_LENGTH) >> 32)
		return;
	code->place = offset;
	code->checks[V8_CHECK_TIER] = V8_TIER_INTERPRETED;
	state->runs = state->object;
}

static __always_inline void find_place(struct walker *walker)
{
	struct v8_state *state = state_of(walker);

	if (state->is_top && is_built_in(walker, state->pc))
		state->pc = walker__bare_return(walker) - 1;
	if (is_built_in(walker, state->pc)) {
		place_in_bytecode(walker);
		return;
	}
	bpf_loop(KNOWN_CODES + CODE_SEARCH_BYTES / V8_CODE_ALIGNMENT, try_code, walker, 0);
	if (state->runs)
		place_in_code(walker);
}

enum frame_kind {
	FRAME_OTHER, /* a stub's, a native one, or one that is not complete yet */
	FRAME_FUNCTION,
	FRAME_WASM,
	FRAME_ENTRY,
	FRAME_DAMAGED,
};

static __always_inline enum frame_kind classify(const struct walker *walker)
{
	const struct v8_state *state = state_of(walker);
	const __u64 context = buffer_of(walker)->frame.context;

	/* What lies below the stack pointer is left from earlier calls. */
	if (state->fp - 2 * sizeof(__u64) < REG_SP(&walker->scratch->regs))
		return FRAME_OTHER;
	if (context == 2 * V8_FRAME_ENTRY || context == 2 * V8_FRAME_CONSTRUCT_ENTRY)
		return FRAME_ENTRY;
	if (context == 2 * V8_FRAME_WASM &&
	    !(state->may_be_native && is_built_in(walker, state->pc)))
		return FRAME_WASM;
	if (!(context & V8_TAG))
		return FRAME_OTHER;
	if (identify_function(walker))
		return FRAME_FUNCTION;
	return state->may_be_native ? FRAME_OTHER : FRAME_DAMAGED;
}

/* Returns false if the walk cannot go on. */
static __always_inline bool add_frame(struct walker *walker, enum frame_kind kind)
{
	struct v8_state *state = state_of(walker);
	struct code_place *code = &walker->scratch->sighting.code;
	enum added added;

	code->address = code->place = state->runs = 0;
	code->checks[V8_CHECK_RUNS] = state->computed_name ? digest_name(walker) : 0;
	code->checks[V8_CHECK_TIER] = kind == FRAME_WASM ? V8_TIER_WASM : V8_TIER_UNKNOWN;
	if (kind == FRAME_WASM)
		code->checks[V8_CHECK_FUNCTION] = state->function = state->shared = state->script =
			state->script_id = 0;
	else
		find_place(walker);
	state->may_be_native = false;
	added = walker__add_frame(walker->scratch, state->fp);
	if (added == ADDED_NEW)
		send_sighting(walker);
	return added != ADDED_NOT;
}

/* Returns false if there is no caller. A native frame can look like an entry frame by chance. */
static __noinline bool move_to_caller(const struct walker *walker, bool is_entry)
{
	const struct v8_frame *frame = &buffer_of(walker)->frame;
	struct v8_state *state = state_of(walker);
	__u64 caller = frame->caller;

	if (is_entry) {
		const __u64 exit = walker__word(walker, state->fp - V8_ENTRY_SAVED_EXIT);

		if (!state->may_be_native || (exit > caller && exit < state->root_fp))
			caller = exit;
	}
	if (caller <= state->fp)
		return false;
	state->fp = caller;
	state->pc = frame->return_address - 1;
	state->is_top = false;
	return true;
}

/* All that the name of a frame depends on, if it is a function's; or 0 if that is not so simple. */
static __always_inline __u64 frame_question(const struct walker *walker)
{
	const struct v8_frame *frame = &buffer_of(walker)->frame;
	const struct v8_state *state = state_of(walker);
	const __u64 question = mix(mix(0, frame->function), state->pc);

	if (state->may_be_native || !(frame->context & V8_TAG) ||
	    state->fp - offsetof(struct v8_frame, caller) < REG_SP(&walker->scratch->regs))
		return 0;
	return is_built_in(walker, state->pc) ? mix(mix(question, frame->bytecode), frame->offset) :
						question;
}

static long step(__u32 index, struct walker *walker)
{
	struct v8_state *state = state_of(walker);
	enum frame_kind kind;
	__u64 question, key;

	if (state->fp == state->root_fp) {
		walker->scratch->ended = END_ROOT;
		return 1;
	}
	if (state->fp > state->root_fp ||
	    !walker__read_frame(walker, &buffer_of(walker)->frame, sizeof(struct v8_frame),
				state->fp - offsetof(struct v8_frame, caller)))
		return 1;
	question = frame_question(walker);
	key = memo__recall(walker, question);
	if (key)
		return !walker__add_mark(walker->scratch, key, state->fp) ||
		       !move_to_caller(walker, false);

	state->computed_name = 0;
	kind = classify(walker);
	if (kind == FRAME_DAMAGED)
		return 1;
	if ((kind == FRAME_FUNCTION || kind == FRAME_WASM) && !add_frame(walker, kind))
		return 1;
	if (kind == FRAME_FUNCTION && question)
		memo__remember(walker, question, walker->scratch->sighting.key);
	return !move_to_caller(walker, kind == FRAME_ENTRY);
}

/* The isolate forgets a frame a few instructions after that has gone. */
static __noinline void find_first_frame(const struct walker *walker)
{
	const struct v8_offsets *at = offsets_of(walker);
	const struct user_regs *regs = &walker->scratch->regs;
	struct v8_state *state = state_of(walker);

	state->is_top = state->may_be_native = false;
	state->pc = 0;
	state->fp = walker__word(walker, state->isolate + at->isolate_exit_fp);
	if (state->fp >= REG_SP(regs))
		return;
	state->fp = walker__word(walker, state->isolate + at->isolate_call_fp);
	state->pc = walker__word(walker, state->isolate + at->isolate_call_fp + sizeof(__u64)) - 1;
	if (state->fp >= REG_SP(regs))
		return;
	state->is_top = state->may_be_native = true;
	state->fp = REG_FP(regs);
	state->pc = REG_IP(regs);
}

/*
 * A new worker's isolate may lie where an old one's did, and counts its scripts anew. A main thread
 * goes without its id, so that the child of a fork has the keys of its parent.
 */
static __always_inline __u64 identify_isolate(const struct walker *walker)
{
	const struct task_struct *task = (const struct task_struct *)walker->scratch->task;
	const bool is_main = BPF_CORE_READ(task, group_leader) == task;

	return mix(mix(walker->scratch->space, state_of(walker)->isolate),
		   is_main ? 0 : task__tid(task));
}

__hidden void WALK(v8)(struct walker *walker)
{
	const struct v8_offsets *at = offsets_of(walker);
	struct v8_state *state = state_of(walker);

	if (!walker->layout->thread_key)
		bpf_loop(TLS_TABLE_WORDS, try_key, walker, 0);
	state->isolate = isolate_by_key(walker, walker->layout->thread_key);
	state->root_fp = walker__word(walker, state->isolate + at->isolate_root_fp);
	if (!state->root_fp) {
		walker->scratch->ended = END_ROOT;
		return;
	}
	state->script_id = 0;
	state->builtins = walker__word(walker, state->isolate + at->isolate_builtins);
	walker->scratch->sighting.code.checks[V8_CHECK_ISOLATE] = identify_isolate(walker);
	find_first_frame(walker);
	bpf_loop(STEPS_MAX, step, walker, 0);
}
