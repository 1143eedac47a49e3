/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a runtime's walk over one thread's frames is made of. Each runtime has a folder here, and
 * one in user/unwind/runtimes/ that finds its layout and names its frames.
 */
#ifndef WEFT_BPF_RUNTIMES_WALKER_H
#define WEFT_BPF_RUNTIMES_WALKER_H

#include "arch.h"
#include "core/names.h"
#include "runtimes/layout.h"
#include "runtimes/runtimes.h"

#define WALK_BUFFER_BYTES 256
#define MEMO_BITS	  10
#define WINDOW_BYTES	  2048
#define FRAME_BYTES_MAX	  128 /* of what a walk reads of one */

/* See runtimes/memo.h. */
struct memo {
	__u64 tag; /* the question, and the salt */
	__u64 answer;
};

/* In a map, so that the verifier does not follow the values, and the stack stays small. */
struct walk_scratch {
	struct user_regs regs;
	__u64 task; /* the address of its task_struct */
	__u64 thread_pointer;
	__u64 pthread; /* what pthread_self() returns */
	__u64 space;
	__u64 time; /* that the stack tells of */
	__u64 salt;
	struct memo memos[1 << MEMO_BITS];
	__u64 window_start; /* of the part of the stack that has been read last; or 0 */
	__u64 window[(WINDOW_BYTES + FRAME_BYTES_MAX) / sizeof(__u64)];
	__u64 state[24];		    /* the runtime's own */
	__u8 buffers[2][WALK_BUFFER_BYTES]; /* likewise */

	struct {
		union short_string comm;
		struct wire_origin origin;
		struct wire_header header;
		union short_string title;
	} name;

	__u32 ended; /* enum stack_end; END_BAD_RUNTIME until the walk says otherwise */
	__u32 count;
	struct managed_frame frames[MANAGED_FRAMES_MAX];

	__u32 excerpt_bytes;
	__u32 lacks_excerpt;
	struct wire_origin origin;
	struct wire_header header;
	struct wire_sighting sighting; /* its code is that of the frame at hand */
	char excerpts[SIGHTING_BYTES_MAX + sizeof(struct wire_excerpt) + EXCERPT_BYTES_MAX];
};

struct walker {
	struct task_struct *other; /* NULL for the current task */
	struct walk_scratch *scratch;
	struct runtime_layout *layout;
};

/*
 * To read another task's memory may sleep, and most programs may not even hold code that does. So
 * each walk is built twice, and defines the function that WALK() names.
 */
#ifdef WALKS_OTHER
#define WALK(runtime) runtime##__walk_other
#else
#define WALK(runtime) runtime##__walk_own
#endif

#define DECLARE_WALKS(runtime)                                    \
	__hidden void runtime##__walk_own(struct walker *walker); \
	__hidden void runtime##__walk_other(struct walker *walker)

DECLARE_WALKS(jvm);
DECLARE_WALKS(python);
DECLARE_WALKS(v8);

/* It fails for a page that the current task has not touched, or that is in swap. */
static __always_inline bool walker__read(const struct walker *walker, void *to, __u32 size,
					 __u64 from)
{
	if (from < STACK_PAGE || (__s64)from < 0)
		return false;
#ifdef WALKS_OTHER
	return !bpf_copy_from_user_task(to, size, (const void *)from, walker->other, 0);
#else
	return !bpf_probe_read_user(to, size, (const void *)from);
#endif
}

/* 0 if it cannot be read. */
static __always_inline __u64 walker__word(const struct walker *walker, __u64 from)
{
	__u64 word;

	return walker__read(walker, &word, sizeof(word), from) ? word : 0;
}

/* Where the function that is running returns to, if it has no frame. */
static __always_inline __u64 walker__bare_return(const struct walker *walker)
{
	const struct user_regs *regs = &walker->scratch->regs;

	return CALL_PUSHES ? walker__word(walker, REG_SP(regs)) : link_register(regs);
}

/*
 * For a part of the stack, whose size is a constant number of words. One read serves a dozen frames,
 * but fails near the stack's end.
 */
static __always_inline bool walker__read_frame(const struct walker *walker, void *to, __u32 size,
					       __u64 from)
{
	struct walk_scratch *scratch = walker->scratch;

	if (from % sizeof(__u64))
		return walker__read(walker, to, size, from);
	if (from - scratch->window_start >= WINDOW_BYTES || !scratch->window_start) {
		scratch->window_start = 0;
		if (!walker__read(walker, scratch->window, sizeof(scratch->window), from))
			return walker__read(walker, to, size, from);
		scratch->window_start = from;
	}
	__builtin_memcpy(__builtin_assume_aligned(to, sizeof(__u64)),
			 &scratch->window[opaque(from - scratch->window_start) % WINDOW_BYTES /
					  sizeof(__u64)],
			 size);
	return true;
}

/* A field of a structure that has been read into one of the buffers. */
#define FIELD_IN(buffer, type, offset) \
	(*(const type *)((buffer) + (opaque(offset) & (WALK_BUFFER_BYTES - sizeof(type)))))

/* Adds a mark. Returns false, with the walk ended as truncated, if there is no room. */
int walker__add_mark(struct walk_scratch *scratch, __u64 mark, __u64 sp);

enum added {
	ADDED_NOT, /* as above */
	ADDED_KNOWN,
	ADDED_NEW, /* the caller adds any excerpts, and then sends the sighting */
};

/* Adds the frame whose code is in the sighting. Returns an enum added. */
int walker__add_frame(struct walk_scratch *scratch, __u64 sp);

/*
 * An excerpt is begun, filled in and ended. The first returns how many bytes it is to have, which is
 * 0 if there is no room.
 */
__u64 walker__begin_excerpt(struct walk_scratch *scratch, __u64 address, __u64 size);
int walker__end_excerpt(struct walk_scratch *scratch, int is_filled);

static __always_inline struct wire_excerpt *walker__next_excerpt(struct walk_scratch *scratch)
{
	return (struct wire_excerpt *)(scratch->excerpts +
				       (opaque(scratch->excerpt_bytes) & (SIGHTING_BYTES_MAX - 8)));
}

/* Spares the recorder a read that may come too late. What does not fit is left out. */
static __always_inline void walker__add_excerpt(const struct walker *walker, __u64 address,
						__u64 size)
{
	size = walker__begin_excerpt(walker->scratch, address, size) & (EXCERPT_BYTES_MAX - 1);
	walker__end_excerpt(walker->scratch,
			    walker__read(walker, walker__next_excerpt(walker->scratch) + 1, size,
					 address));
}

/* The same for a word that has been read already. */
static __always_inline void walker__add_word(const struct walker *walker, __u64 address, __u64 word)
{
	walker__begin_excerpt(walker->scratch, address, sizeof(word));
	*(__u64 *)(walker__next_excerpt(walker->scratch) + 1) = word;
	walker__end_excerpt(walker->scratch, true);
}

/* The recorder looks at it soon, unless the excerpts hold all that it needs and none has failed. */
int walker__send_sighting(struct walk_scratch *scratch, int has_all);

/*
 * Whether the kernel's name of the thread may have been cut. If so, the walk may read the whole name
 * into name.title, which has been zeroed, and offer it. It is sent if it is new and begins alike.
 */
int walker__may_have_long_name(struct walk_scratch *scratch);
int walker__offer_long_name(struct walk_scratch *scratch);

/* The value of pthread_getspecific() for a key, from 1, of one C library or another; or 0. */
static __always_inline __u64 walker__thread_value(const struct walker *walker, __u32 key)
{
	const __u64 self = walker->scratch->pthread;

	if (key <= THREAD_KEYS)
		return walker__word(walker, self + GLIBC_THREAD_VALUE(key - 1));
	return walker__word(walker, walker__word(walker, self + MUSL_THREAD_VALUES) +
					    (key - 1 - THREAD_KEYS) * sizeof(__u64));
}

/*
 * A runtime keeps its state of each thread under a pthread key, and does not export which. So the
 * keys are tried until is_own(walker, value) holds for one, and the layout remembers that. This
 * defines a function that returns the state, or 0 for a thread that has none.
 */
#define DEFINE_FIND_THREAD(name, is_own)                                          \
	static long name##_try(__u32 index, struct walker *walker)                \
	{                                                                         \
		const __u64 value = walker__thread_value(walker, index + 1);      \
                                                                                  \
		if (!value || !is_own(walker, value))                             \
			return 0;                                                 \
		walker->layout->thread_key = index + 1;                           \
		return 1;                                                         \
	}                                                                         \
                                                                                  \
	static __noinline __u64 name(struct walker *walker)                       \
	{                                                                         \
		__u64 value;                                                      \
                                                                                  \
		if (!walker->layout->thread_key)                                  \
			bpf_loop(2 * THREAD_KEYS, name##_try, walker, 0);         \
		if (!walker->layout->thread_key)                                  \
			return 0;                                                 \
		value = walker__thread_value(walker, walker->layout->thread_key); \
		return value && is_own(walker, value) ? value : 0;                \
	}

#endif
