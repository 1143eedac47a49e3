#include "seal/folding.h"

#include "unwind/runtimes/managed.h"

static bool is_managed(const struct stack_table *table, uint32_t number)
{
	return stack_table__frame(table, number)->flags & FRAME_MANAGED;
}

/* called: no managed frame comes after it. */
static bool is_machinery(const struct names *names, const struct frame *frame, bool called)
{
	const char *name = names__find(names, NAME_RUNTIME, frame->binary);
	const struct managed_runtime *runtime = name ? managed_runtime__named(name) : NULL;
	bool (*shows)(const char *function);

	if (frame->flags & FRAME_MANAGED)
		return false;
	if (frame->binary == BINARY_NONE)
		return !called || frame->flags & FRAME_UNNAMED;
	if (!runtime)
		return false;
	shows = called ? runtime->shows : runtime->shows_between;
	return !shows || frame->flags & FRAME_UNNAMED || !shows(frame->function);
}

/* How many frames there are up to the last managed one. */
static size_t managed_end(const struct stack_table *table, const struct frame_list *frames)
{
	size_t end = frames->numbers.count;

	while (end && !is_managed(table, frames->numbers.items[end - 1]))
		end--;
	return end;
}

int fold_renamed_frames(struct stack_table *table, const struct names *names,
			struct frame_list *frames)
{
	const size_t end = managed_end(table, frames);
	int err = 0;

	for (size_t i = 0; !err && end && i < frames->numbers.count; i++) {
		struct frame frame = *stack_table__frame(table, frames->numbers.items[i]);

		if (frame.binary == BINARY_NONE || !is_machinery(names, &frame, i >= end))
			continue;
		frame.flags |= FRAME_FOLDED;
		err = stack_table__add_frame(table, &frame, &frames->numbers.items[i]);
	}
	return err;
}

int mark_folded_frames(struct stack_table *table, const struct names *names,
		       struct frame_list *frames)
{
	uint32_t *numbers = frames->numbers.items;
	const size_t end = managed_end(table, frames);
	size_t kept = 0;

	if (!end)
		return 0;
	for (size_t i = 0; i < frames->numbers.count; i++) {
		struct frame frame = *stack_table__frame(table, numbers[i]);
		const bool is_anonymous = frame.binary == BINARY_NONE &&
					  (frame.flags & ~FRAME_GUESSED) == FRAME_UNNAMED;
		int err;

		if (is_anonymous && i + 1 < end && is_managed(table, numbers[i + 1]))
			continue;
		if (is_machinery(names, &frame, i >= end))
			frame.flags |= FRAME_FOLDED;
		err = stack_table__add_frame(table, &frame, &numbers[kept++]);
		if (err)
			return err;
	}
	frames->numbers.count = kept;
	return 0;
}
