#include "seal/file_frames.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *make_label(struct file_frames *found)
{
	const char *path = names__find(found->names, NAME_BINARY, found->binary);

	snprintf(found->label, sizeof(found->label), "%.*s+0x%" PRIx64, NAME_MAX,
		 path ? basename(path) : "[unknown]", found->address >> ADDRESS_SHIFT);
	return found->label;
}

static void add_frame(struct file_frames *found, const struct location *location)
{
	struct frame frame = { location->function, location->source, location->line,
			       found->binary };

	if (found->count)
		frame.flags |= FRAME_INLINED;
	if (found->guessed)
		frame.flags |= FRAME_GUESSED;
	if (location->managed)
		frame.flags |= FRAME_MANAGED;
	if (location->wrapper)
		frame.flags |= FRAME_FOLDED;
	if (frame.source && !*frame.source)
		frame.source = NULL;
	if (!frame.function) {
		frame.function = make_label(found);
		frame.flags |= FRAME_UNNAMED;
	}
	found->frames[found->count++] = frame;
}

static void resolve_offset(const struct binary *binary, file_address_t *address)
{
	const uint64_t back = *address & ADDRESS_IS_RETURN;
	uint64_t instruction;

	if (binary__address(binary, file_address__instruction(*address), &instruction))
		*address = (instruction + back) << ADDRESS_SHIFT | back;
}

int file_frames__find(struct file_frames *found)
{
	struct binary *binary = binaries__get(found->binaries, found->binary);
	struct location locations[INLINE_DEPTH_MAX] = { 0 };
	int count = 1;

	if (binary && found->address & ADDRESS_IS_OFFSET)
		resolve_offset(binary, &found->address);
	if (binary && !(found->address & ADDRESS_IS_OFFSET)) {
		const struct frame_query query = { file_address__instruction(found->address),
						   found->address & ADDRESS_IS_RETURN,
						   found->lines };

		count = binary__find_frames(binary, query, locations, INLINE_DEPTH_MAX);
	}
	if (count < 0)
		return count;
	found->count = 0;
	for (int i = count ? count - 1 : 0; i >= 0; i--)
		add_frame(found, &locations[i]);
	return 0;
}
