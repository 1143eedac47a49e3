/* The copy of a user stack that a raw stack event holds. */
#ifndef WEFT_UNWIND_COPY_H
#define WEFT_UNWIND_COPY_H

#include <string.h>

#include "arch/arch.h"
#include "arch/frames.h"
#include "capture/event.h"

struct stack_copy {
	struct user_state state;
	struct stack_extent extent;
	const char *bytes; /* not aligned */
	uint32_t size;
	bool cut;

	/* Of the stack from which the task has moved to this one. Its bytes follow the others. */
	uint64_t second_start;
	uint32_t second_size;

	/* The frames of a managed runtime, which come last among the bytes. */
	uint32_t managed_at;
	uint32_t managed_count;
	enum stack_end managed_ended; /* END_UNSEALED if the process has no runtime */
};

/* How many bytes it borrows. */
static inline size_t stack_copy__borrowed(const struct stack_copy *copy)
{
	if (copy->managed_count)
		return copy->managed_at + copy->managed_count * sizeof(struct managed_frame);
	return copy->size +
	       (copy->second_size ? sizeof(copy->second_start) + copy->second_size : 0);
}

static inline struct managed_frame stack_copy__managed(const struct stack_copy *copy, size_t index)
{
	struct managed_frame frame;

	memcpy(&frame, copy->bytes + copy->managed_at + index * sizeof(frame), sizeof(frame));
	return frame;
}

static inline bool stack_copy__in_second(const struct stack_copy *copy, uint64_t address)
{
	return address - copy->second_start < copy->second_size;
}

bool stack_copy__read_second(const struct stack_copy *copy, uint64_t address, uint64_t *word);

/* Borrows the copy from a raw stack. Returns false if it has none, or its sizes do not add up. */
bool stack_copy__from_event(struct stack_copy *copy, const struct arch *arch,
			    const struct event *event);

static inline bool stack_copy__has_holes(const struct stack_copy *copy)
{
	return copy->extent.holes[0] | copy->extent.holes[1];
}

/* Whether a word that lies within the copy touches a page that could not be read. */
bool stack_copy__in_hole(const struct stack_copy *copy, uint64_t address);

/* Returns false if the copy lacks the word. Inline, because each frame takes several. */
static inline bool stack_copy__read(const struct stack_copy *copy, uint64_t address, uint64_t *word)
{
	const uint64_t at = address - copy->extent.start;

	if (at >= copy->size || copy->size - at < sizeof(*word))
		return stack_copy__read_second(copy, address, word);
	if (stack_copy__has_holes(copy) && stack_copy__in_hole(copy, address))
		return false;
	memcpy(word, copy->bytes + at, sizeof(*word));
	return true;
}

#endif
