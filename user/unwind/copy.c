#include "unwind/copy.h"

#include "base/util.h"
#include "capture/segments.h"

_Static_assert(STACK_PAGES_MAX == 2 * 64, "stack_copy__has_holes() looks at two words of holes");

bool stack_copy__from_event(struct stack_copy *copy, const struct arch *arch,
			    const struct event *event)
{
	const size_t head_size = arch->frames->regs_size + sizeof(copy->extent);
	struct segment segments[SEGMENT_KINDS];
	const struct segment *first = &segments[SEGMENT_COPY];
	const struct segment *second = &segments[SEGMENT_SECOND_COPY];

	if (!split_raw_stack(event, segments) || first->size < head_size)
		return false;
	arch->frames->read_state(first->bytes, &copy->state);
	memcpy(&copy->extent, first->bytes + arch->frames->regs_size, sizeof(copy->extent));
	copy->bytes = first->bytes + head_size;
	copy->size = (uint32_t)(first->size - head_size);
	copy->cut = event->raw_stack.cut;
	copy->second_start = copy->second_size = 0;
	if (second->size > sizeof(copy->second_start)) {
		memcpy(&copy->second_start, second->bytes, sizeof(copy->second_start));
		copy->second_size = (uint32_t)(second->size - sizeof(copy->second_start));
	}
	copy->managed_count = MIN(event->raw_stack.managed_frames, MANAGED_FRAMES_MAX);
	copy->managed_ended = event->raw_stack.managed_ended < STACK_ENDS ?
				      event->raw_stack.managed_ended :
				      END_BAD_RUNTIME;
	copy->managed_at = (uint32_t)(segments[SEGMENT_MANAGED_FRAMES].bytes - copy->bytes);
	return true;
}

bool stack_copy__read_second(const struct stack_copy *copy, uint64_t address, uint64_t *word)
{
	const uint64_t at = address - copy->second_start;

	if (at >= copy->second_size || copy->second_size - at < sizeof(*word))
		return false;
	memcpy(word, copy->bytes + copy->size + sizeof(copy->second_start) + at, sizeof(*word));
	return true;
}

static bool byte_in_hole(const struct stack_copy *copy, uint64_t address)
{
	const uint64_t page = address / STACK_PAGE - copy->extent.start / STACK_PAGE;

	return page >= STACK_PAGES_MAX || (copy->extent.holes[page / 64] >> page % 64 & 1);
}

bool stack_copy__in_hole(const struct stack_copy *copy, uint64_t address)
{
	return byte_in_hole(copy, address) || byte_in_hole(copy, address + sizeof(uint64_t) - 1);
}
