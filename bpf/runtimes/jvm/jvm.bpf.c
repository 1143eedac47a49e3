// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * HotSpot's frames are on the thread's own stack, in runs that each begin with a call stub. The stub
 * has the anchor of the run before it, so the native frames between two runs need no unwinding here.
 *
 * A walk that begins at an anchor follows what HotSpot itself would. Any other begins with a reading
 * of registers and instructions, and its frames count only once they have led to a call stub.
 */
#include "runtimes/jvm/compiled.h"
#include "runtimes/jvm/interpreted.h"
#include "runtimes/jvm/thread_name.h"

#define THREAD_IN_JAVA 8

/* Only a JavaThread has one of these. Those of the collector and the like are smaller objects. */
#define THREAD_ALIVE_FIRST 0xdeaa
#define THREAD_ALIVE_LAST  0xdeac

#define SEARCH_STEPS_MAX 256
#define NATIVE_FRAME_MAX 16384

static __always_inline bool is_own_thread(const struct walker *walker, __u64 thread)
{
	const struct jvm_offsets *at = offsets_of(walker);

	return word_at(walker, word_at(walker, thread + at->thread_os) + at->os_pthread) ==
	       walker->scratch->pthread;
}

DEFINE_FIND_THREAD(find_thread, is_own_thread)

PART(step_call_stub)
{
	struct jvm_cursor *cursor = cursor_of(walker);

	if (!is_up_the_stack(cursor, cursor->fp) ||
	    word_at(walker, cursor->fp + JVM_CALL_THREAD) != cursor->thread ||
	    !read_anchor(walker, word_at(walker, cursor->fp + JVM_CALL_WRAPPER) +
					 offsets_of(walker)->wrapper_anchor))
		return false;
	cursor->is_sure = true;
	cursor->sp = cursor->fp + sizeof(struct jvm_link);
	if (!walker__add_mark(walker->scratch, MARK_EXIT, cursor->fp))
		return false;
	if (cursor->anchor.sp)
		return move_to_anchor(walker);
	walker->scratch->ended = END_ROOT;
	return false;
}

/* Returns false at the end. */
static __always_inline bool step_frame(const struct walker *walker)
{
	const struct jvm_layout *layout = &walker->layout->jvm;
	const __u64 pc = cursor_of(walker)->pc;
	const bool is_at_call = cursor_of(walker)->reached <= BY_ANCHOR;

	if (pc - (layout->call_return - JVM_CALL_BEFORE) < JVM_CALL_BEFORE + JVM_CALL_AFTER)
		return step_call_stub(walker);
	if (pc - layout->interpreter < layout->interpreter_size)
		return step_interpreted(walker);
	if (!is_generated(walker, pc))
		return false;
	if (cursor_of(walker)->reached == BY_RETURN && memo__recall(walker, pc)) {
		const enum recalled recalled = pass_recalled_nmethod(walker);

		if (recalled != RECALLED_NOT)
			return recalled == RECALLED_AND_LEFT;
	}
	if (!read_blob(walker))
		return false;
	if (!is_nmethod(walker))
		return step_stub(walker);
	if (!step_nmethod(walker))
		return false;
	return !layout->has_load_barriers || is_at_call || !has_called_another(walker);
}

static long step(__u32 index, struct walker *walker)
{
	return !step_frame(walker);
}

/* The address, if it may be that of the frame record after one that lies at from; or 0. */
static __always_inline __u64 next_record(__u64 address, __u64 from)
{
	return address - from - 1 < NATIVE_FRAME_MAX && !(address % sizeof(__u64)) ? address : 0;
}

/*
 * libjvm keeps frame pointers, but the C library that it calls may have put the last one aside. So
 * wherever a chain breaks off, the search goes on with the next word of the stack.
 */
static long search_caller(__u32 index, struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);

	if (!cursor->record) {
		cursor->record = next_record(word_at(walker, cursor->probe), cursor->probe);
		cursor->probe += sizeof(__u64);
		return 0;
	}
	if (is_generated(walker, record_pc(walker, cursor->record))) {
		pop_frame(walker, cursor->record + sizeof(struct jvm_link));
		cursor->sp = end_of_native_frame(walker, cursor->record);
		return 1;
	}
	cursor->record = next_record(word_at(walker, cursor->record), cursor->record);
	return 0;
}

/*
 * Generated code reads the clock, copies memory and wakes a monitor's next owner by calls that set
 * no anchor. What is found here may be left from an earlier call, so the native unwinder checks it.
 */
static __always_inline bool leave_leaf(const struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	const __u64 top = word_at(walker, cursor->sp);

	cursor->probe = cursor->sp;
	cursor->record = top == cursor->fp ? cursor->sp : next_record(cursor->fp, cursor->sp - 1);
	if (is_bare_leaf(walker))
		pop_pc(walker);
	else
		bpf_loop(SEARCH_STEPS_MAX, search_caller, (void *)walker, 0);
	cursor->reached = BY_LEAF;
	if (!is_generated(walker, cursor->pc) ||
	    !walker__add_mark(walker->scratch, MARK_CALLER, cursor->sp))
		return false;
	drop_call_padding(walker);
	return true;
}

static __always_inline bool find_java_thread(struct walker *walker)
{
	struct jvm_cursor *cursor = cursor_of(walker);
	__u32 life;

	cursor->thread = find_thread(walker);
	if (!cursor->thread)
		return false;
	life = thread_field(walker, offsets_of(walker)->thread_terminated);
	return life >= THREAD_ALIVE_FIRST && life <= THREAD_ALIVE_LAST;
}

/* Returns false, with the walk ended, if there is no first frame. */
PART(begin)
{
	const struct user_regs *regs = &walker->scratch->regs;
	const struct jvm_offsets *at = offsets_of(walker);
	struct jvm_cursor *cursor = cursor_of(walker);

	cursor->pc = REG_IP(regs);
	cursor->sp = REG_SP(regs);
	cursor->fp = REG_FP(regs);
	cursor->reached = BY_INTERRUPT;
	cursor->is_sure = false;
	cursor->stack_end = thread_field(walker, at->thread_stack_end);
	/* While a compiled frame is turned into interpreted ones, those are not filled in. */
	if (thread_field(walker, at->thread_unpacking) ||
	    !read_anchor(walker, cursor->thread + at->thread_anchor))
		return false;
	/* The VM calls stubs of its own too, as to flush the instruction cache. */
	if ((__u32)thread_field(walker, at->thread_state) == THREAD_IN_JAVA) {
		/* An anchor without a pc is complete only once the call has been made. */
		if (is_generated(walker, cursor->pc) && !(cursor->anchor.sp && cursor->anchor.pc))
			return true;
		if (!cursor->anchor.sp)
			return leave_leaf(walker);
	}
	if (cursor->anchor.sp)
		return move_to_anchor(walker);
	walker->scratch->ended = END_ROOT;
	return false;
}

/*
 * A class that has a frame now can be unloaded only by a collection that begins later. Until then,
 * no other method can take the place of its own.
 */
static __always_inline void keep_memos(const struct walker *walker)
{
	__u32 collections;

	if (walker__read(walker, &collections, sizeof(collections),
			 walker->layout->jvm.collections))
		memo__keep_during(walker, collections);
}

__hidden void WALK(jvm)(struct walker *walker)
{
	struct walk_scratch *scratch = walker->scratch;

	if (!find_java_thread(walker)) {
		if (cursor_of(walker)->thread || !is_generated(walker, REG_IP(&scratch->regs)))
			scratch->ended = END_ROOT;
		return;
	}
	offer_thread_name(walker);
	if (!begin(walker))
		return;
	keep_memos(walker);
	bpf_loop(2 * MANAGED_FRAMES_MAX, step, walker, 0);
	if (scratch->ended == END_BAD_RUNTIME && !cursor_of(walker)->is_sure)
		scratch->count = 0;
}
