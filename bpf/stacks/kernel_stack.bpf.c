// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Unwinding is most of what a stack costs, and a busy thread waits in the same few places. A return
 * address tells the size of its frame, and so where the next one lies. So if a stack has an earlier
 * one's return addresses in the same slots, unwinding it would give the same frames.
 *
 * Only a syscall's outermost frame varies in size, because the kernel pads it at random. That frame
 * ends at the user's registers, so its return address is the stack's last word.
 */
#include "stacks/kernel_stack.h"
#include "core/registers.h"

#define WORDS_MAX 512
#define SETS	  17
#define WAYS	  4
/* No more frames than these are the tracer's own. They are the same whenever it runs. */
#define OWN_FRAMES_MAX 6
/* Learning costs as much as unwinding, and only a stack that comes often repays it. */
#define MISSES_PER_LESSON 8

struct known_stack {
	__s32 kind;
	__u16 own; /* frames, which have no slot */
	__u16 count;
	__u16 slot[KNOWN_FRAMES_MAX];
	struct known_frames frames;
};

struct memory {
	/* The stack at hand. Its kind is its syscall, or else its size, negated. */
	__u64 word[WORDS_MAX];
	__u32 words; /* 0 if it is too deep, or is not the task's */
	__s32 kind;

	__u32 misses;
	__u32 lessons;
	struct known_stack draft;
	struct known_stack known[SETS][WAYS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1); /* the recorder sets it */
	__type(key, __u32);
	__type(value, struct memory);
} kernel_stacks SEC(".maps");

static __always_inline struct memory *own_memory(void)
{
	return bpf_map_lookup_elem(&kernel_stacks, &(__u32){ bpf_get_smp_processor_id() });
}

static __always_inline struct known_stack *set_of(struct memory *memory)
{
	const __u64 set = opaque((__u32)memory->kind % SETS);

	return memory->known[set < SETS ? set : 0];
}

static __always_inline __u64 word_at(const struct memory *memory, __u64 slot)
{
	return memory->word[opaque(slot) & (WORDS_MAX - 1)];
}

static __always_inline __u64 frame_at(const struct known_stack *stack, __u64 index)
{
	return stack->frames.at[opaque(index) & (KNOWN_FRAMES_MAX - 1)];
}

static __always_inline bool read_words(struct memory *memory, __u64 bottom)
{
	const struct pt_regs *regs = current_user_regs();
	const __u64 size = opaque(address_of(regs) - bottom);

	memory->words = 0;
	if (size > sizeof(memory->word) ||
	    bpf_probe_read_kernel(memory->word, size, (const void *)bottom))
		return false;
	memory->words = size / sizeof(__u64);
	memory->kind = (__s32)syscall_number(regs) < 0 ? -memory->words : syscall_number(regs);
	return true;
}

static __always_inline bool ends_alike(const struct memory *memory, const struct known_stack *stack)
{
	return word_at(memory, memory->words - 1) == frame_at(stack, stack->count - 1);
}

/* Whether the stack at hand has the return addresses of a known one, in the same slots. */
__noinline int kernel_stack__matches(const struct memory *memory, const struct known_stack *stack)
{
	__u64 differences = 0;

	if (!memory || !stack)
		return false;
	/* Without a branch, of which the verifier would follow each outcome. */
	for (__u32 i = 1; i < KNOWN_FRAMES_MAX && i < stack->count; i++) {
		const __u64 has_slot = (__s64)opaque((__u64)stack->own - i) >> 63;

		differences |= has_slot &
			       (word_at(memory, stack->slot[i - 1]) ^ stack->frames.at[i - 1]);
	}
	return !differences;
}

/* Returns how many frames, or 0. */
__noinline __u32 kernel_stack__recall(__u64 bottom, struct known_frames *frames)
{
	struct memory *memory = own_memory();
	const struct known_stack *set;

	if (!memory || !frames || !read_words(memory, bottom))
		return 0;
	set = set_of(memory);
	for (__u32 way = 0; way < WAYS; way++) {
		if (set[way].kind == memory->kind && ends_alike(memory, &set[way]) &&
		    kernel_stack__matches(memory, &set[way])) {
			*frames = set[way].frames;
			return set[way].count;
		}
	}
	return 0;
}

struct search {
	struct memory *memory;
	__u32 frames; /* to find: all but the outermost */
};

/*
 * Meanwhile the draft's count is of the frames that have been passed. What earlier calls left
 * behind can look like a return address. If one is there twice, either may be the real one.
 */
static long search_slot(__u32 slot, struct search *search)
{
	struct known_stack *draft = &search->memory->draft;
	const __u64 word = word_at(search->memory, slot);

	for (__u32 own = OWN_FRAMES_MAX; own && !draft->count; own--) {
		if (word == draft->frames.at[own] && own < search->frames)
			draft->count = draft->own = own;
	}
	if (!draft->count)
		return 0;
	if (word == frame_at(draft, draft->count) && draft->count < search->frames) {
		draft->slot[opaque(draft->count++) & (KNOWN_FRAMES_MAX - 1)] = slot;
	} else if (word == frame_at(draft, draft->count - 1)) {
		draft->count = 0;
		return 1;
	}
	return 0;
}

/* Takes what unwinding gave for the stack that has just missed. */
__noinline int kernel_stack__learn(const struct known_frames *frames, __u64 count)
{
	struct memory *memory = own_memory();
	struct search search = { memory, count - 1 };
	struct known_stack *draft;

	if (!memory || !frames || !memory->words || count < 2 || count > KNOWN_FRAMES_MAX ||
	    memory->misses++ % MISSES_PER_LESSON)
		return 0;
	draft = &memory->draft;
	draft->kind = memory->kind;
	draft->count = 0;
	draft->frames = *frames;
	bpf_loop(memory->words - 1, search_slot, &search, 0);
	if (++draft->count == count && ends_alike(memory, draft))
		set_of(memory)[opaque(memory->lessons++) % WAYS] = *draft;
	return 0;
}
