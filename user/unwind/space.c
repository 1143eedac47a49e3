#include "unwind/space.h"

#include <stdbool.h>
#include <string.h>

#include "unwind/remote.h"

/* The index of the first mapping that ends above an address, or the count. */
static size_t first_above(const struct unwind_space *space, uint64_t address)
{
	size_t low = 0, high = space->mappings.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (space->mappings.items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct mapping *unwind_space__find(const struct unwind_space *space, uint64_t address)
{
	const size_t index = first_above(space, address);

	if (index == space->mappings.count || space->mappings.items[index].start > address)
		return NULL;
	return &space->mappings.items[index];
}

static bool already_maps(const struct unwind_space *space, const struct mapping *mapping)
{
	for (uint64_t at = mapping->start; at < mapping->end;) {
		const struct mapping *old = unwind_space__find(space, at);

		if (!old || old->binary != mapping->binary ||
		    old->start - old->offset != mapping->start - mapping->offset)
			return false;
		at = old->end;
	}
	return true;
}

int unwind_space__map(struct unwind_space *space, const struct mapping *mapping)
{
	struct mapping pieces[3], *items;
	size_t first, after, count = 0;
	int err;

	if (already_maps(space, mapping))
		return 0;
	/* In the middle of an old mapping, it splits that in two. */
	err = vec__reserve(&space->mappings, 2);
	if (err)
		return err;
	items = space->mappings.items;
	first = after = first_above(space, mapping->start);
	while (after < space->mappings.count && items[after].start < mapping->end)
		after++;

	if (after > first && items[first].start < mapping->start) {
		pieces[count] = items[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = *mapping;
	if (after > first && items[after - 1].end > mapping->end) {
		pieces[count] = items[after - 1];
		pieces[count].offset += mapping->end - pieces[count].start;
		pieces[count++].start = mapping->end;
	}
	memmove(&items[first + count], &items[after],
		(space->mappings.count - after) * sizeof(*items));
	memcpy(&items[first], pieces, count * sizeof(*items));
	space->mappings.count += count - (after - first);

	if (after > first)
		remote_space__flush(space->remote);
	return 1;
}

int unwind_space__copy(struct unwind_space *space, const struct unwind_space *from)
{
	const int err = vec__reserve(&space->mappings, from->mappings.count);

	if (err)
		return err;
	vec__for_each(&from->mappings, mapping)
		space->mappings.items[space->mappings.count++] = *mapping;
	return 0;
}

void unwind_space__clear(struct unwind_space *space)
{
	vec__free(&space->mappings);
	remote_space__delete(space->remote);
	space->remote = NULL;
}
