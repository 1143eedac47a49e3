#include "symbols/mappings.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

/* A block that has this many is split, so that adding a mapping moves few others. */
#define BLOCK_MAX 256

struct position {
	size_t block, index;
};

/* Of the first mapping that ends above an address. Without one, it is past the last block's end. */
static struct position first_above(const struct mappings *space, uint64_t address)
{
	size_t low = 0, high = space->blocks.count - 1, block;
	const mapping_list_t *list;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		list = &space->blocks.items[middle];
		if (list->items[list->count - 1].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	block = low;
	list = &space->blocks.items[block];
	for (low = 0, high = list->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (list->items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return (struct position){ block, low };
}

static struct mapping *next_mapping(const struct mappings *space, uint64_t address)
{
	const mapping_list_t *list;
	struct position at;

	if (!space->blocks.count)
		return NULL;
	at = first_above(space, address);
	list = &space->blocks.items[at.block];
	return at.index < list->count ? &list->items[at.index] : NULL;
}

const struct mapping *mappings__next(const struct mappings *space, uint64_t address)
{
	return next_mapping(space, address);
}

const struct mapping *mappings__previous(const struct mappings *space, uint64_t address)
{
	const mapping_list_t *list;
	struct position at;

	if (!space->blocks.count)
		return NULL;
	at = first_above(space, address);
	list = &space->blocks.items[at.block];
	if (at.index)
		return &list->items[at.index - 1];
	return at.block ? &list[-1].items[list[-1].count - 1] : NULL;
}

const struct mapping *mappings__find(const struct mappings *space, uint64_t address)
{
	const struct mapping *mapping = next_mapping(space, address);

	return mapping && mapping->start <= address ? mapping : NULL;
}

size_t mappings__count(const struct mappings *space)
{
	size_t count = 0;

	vec__for_each(&space->blocks, list)
		count += list->count;
	return count;
}

/* Puts a new block, with a copy of these mappings, at an index. */
static int add_block(struct mappings *space, size_t index, const struct mapping *mappings,
		     size_t count)
{
	mapping_list_t list = { 0 }, *at;

	if (vec__reserve(&space->blocks, 1) || vec__reserve(&list, count) || !list.items)
		return -ENOMEM;
	memcpy(list.items, mappings, count * sizeof(*mappings));
	list.count = count;
	at = &space->blocks.items[index];
	memmove(at + 1, at, (space->blocks.count++ - index) * sizeof(*at));
	*at = list;
	return 0;
}

/* It overlaps none. */
static int insert(struct mappings *space, const struct mapping *mapping)
{
	mapping_list_t *list;
	struct position at;

	if (!space->blocks.count)
		return add_block(space, 0, mapping, 1);
	at = first_above(space, mapping->start);
	list = &space->blocks.items[at.block];
	if (vec__reserve(list, 1))
		return -ENOMEM;
	memmove(&list->items[at.index + 1], &list->items[at.index],
		(list->count++ - at.index) * sizeof(*mapping));
	list->items[at.index] = *mapping;
	if (list->count < BLOCK_MAX)
		return 0;
	list->count /= 2;
	return add_block(space, at.block + 1, list->items + list->count, BLOCK_MAX - list->count);
}

static void erase(struct mappings *space, uint64_t start)
{
	const struct position at = first_above(space, start);
	mapping_list_t *list = &space->blocks.items[at.block];

	memmove(&list->items[at.index], &list->items[at.index + 1],
		(--list->count - at.index) * sizeof(*list->items));
	if (list->count)
		return;
	vec__free(list);
	memmove(list, list + 1, (--space->blocks.count - at.block) * sizeof(*list));
}

static int unmap(struct mappings *space, uint64_t start, uint64_t end)
{
	struct mapping *old;

	while ((old = next_mapping(space, start)) && old->start < end) {
		const struct mapping tail = { end, old->end, old->offset + (end - old->start),
					      old->binary };

		if (old->start < start)
			old->end = start;
		else
			erase(space, old->start);
		if (tail.end > end)
			return insert(space, &tail);
	}
	return 0;
}

static bool already_maps(const struct mappings *space, const struct mapping *mapping)
{
	for (uint64_t at = mapping->start; at < mapping->end;) {
		const struct mapping *old = mappings__find(space, at);

		if (!old || old->binary != mapping->binary ||
		    old->start - old->offset != mapping->start - mapping->offset)
			return false;
		at = old->end;
	}
	return true;
}

int mappings__map(struct mappings *space, const struct mapping *mapping)
{
	if (already_maps(space, mapping))
		return 0;
	if (unmap(space, mapping->start, mapping->end) || insert(space, mapping))
		return -ENOMEM;
	return 1;
}

int mappings__copy(struct mappings *space, const struct mappings *from)
{
	int err = 0;

	vec__for_each(&from->blocks, list) {
		if (!err)
			err = add_block(space, space->blocks.count, list->items, list->count);
	}
	return err;
}

void mappings__clear(struct mappings *space)
{
	vec__for_each(&space->blocks, list)
		vec__free(list);
	vec__free(&space->blocks);
}
