/* The copy of a user stack that a raw stack event holds. */
#ifndef WEFT_UNWIND_COPY_H
#define WEFT_UNWIND_COPY_H

#include <string.h>

#include "capture/event.h"

struct stack_copy {
	struct stack_copy_head head;
	const char *bytes; /* not aligned */
	uint32_t size;
	bool cut;
};

/* Borrows the copy from a raw stack. Returns false if it has none, or its sizes do not add up. */
bool stack_copy__from_event(struct stack_copy *copy, const struct event *event);

static inline bool stack_copy__has_holes(const struct stack_copy *copy)
{
	return copy->head.holes[0] | copy->head.holes[1];
}

/* Whether a word that lies within the copy touches a page that could not be read. */
bool stack_copy__in_hole(const struct stack_copy *copy, uint64_t address);

/* Returns false if the copy lacks the word. Inline, because each frame takes several. */
static inline bool stack_copy__read(const struct stack_copy *copy, uint64_t address, uint64_t *word)
{
	const uint64_t at = address - copy->head.start;

	if (at >= copy->size || copy->size - at < sizeof(*word))
		return false;
	if (stack_copy__has_holes(copy) && stack_copy__in_hole(copy, address))
		return false;
	memcpy(word, copy->bytes + at, sizeof(*word));
	return true;
}

#endif
