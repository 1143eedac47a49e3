#include "unwind/copy.h"

_Static_assert(STACK_PAGES_MAX == 2 * 64, "stack_copy__has_holes() looks at two words of holes");

bool stack_copy__from_event(struct stack_copy *copy, const struct event *event)
{
	const struct ev_raw_stack *raw = &event->raw_stack;
	const size_t kernel_size = raw->kernel_frames * sizeof(uint64_t);

	if (raw->copy_size < sizeof(copy->head) || kernel_size + raw->copy_size > event->text_size)
		return false;
	memcpy(&copy->head, event->text + kernel_size, sizeof(copy->head));
	copy->bytes = event->text + kernel_size + sizeof(copy->head);
	copy->size = raw->copy_size - (uint32_t)sizeof(copy->head);
	copy->cut = raw->cut;
	return true;
}

static bool byte_in_hole(const struct stack_copy *copy, uint64_t address)
{
	const uint64_t page = address / STACK_PAGE - copy->head.start / STACK_PAGE;

	return page >= STACK_PAGES_MAX || (copy->head.holes[page / 64] >> page % 64 & 1);
}

bool stack_copy__in_hole(const struct stack_copy *copy, uint64_t address)
{
	return byte_in_hole(copy, address) || byte_in_hole(copy, address + sizeof(uint64_t) - 1);
}
