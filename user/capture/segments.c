#include "capture/segments.h"

#include "base/util.h"

bool split_raw_stack(const struct event *event, struct segment segments[static SEGMENT_KINDS])
{
	const struct ev_raw_stack *raw = &event->raw_stack;
	const bool has_copy = raw->copy_size;
	const size_t sizes[SEGMENT_KINDS] = {
		[SEGMENT_KERNEL_FRAMES] = raw->kernel_frames * sizeof(uint64_t),
		[SEGMENT_USER_FRAMES] = has_copy ? 0 : raw->user_frames * sizeof(uint64_t),
		[SEGMENT_COPY] = raw->copy_size,
		[SEGMENT_SECOND_COPY] = has_copy ? raw->second_size : 0,
		[SEGMENT_MANAGED_FRAMES] =
			has_copy ? raw->managed_frames * sizeof(struct managed_frame) : 0,
	};
	const char *text = event->text_size ? event->text : "";
	size_t left = event->text_size;
	bool whole = true;

	for (enum segment_kind kind = 0; kind < SEGMENT_KINDS; kind++) {
		const size_t size = MIN(sizes[kind], left);

		segments[kind] = (struct segment){ text, size };
		whole = whole && size == sizes[kind];
		text += size;
		left -= size;
	}
	return whole;
}
