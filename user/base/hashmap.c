#include "base/hashmap.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"

#define FIRST_CAPACITY 16

/* The slot that holds the key, or the free one where it belongs. */
static struct hashmap_entry *slot_for(const struct hashmap *map, uint64_t key)
{
	size_t i = hashmap__home(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static int grow(struct hashmap *map)
{
	struct hashmap bigger = {
		.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY,
		.count = map->count,
	};

	bigger.slots = calloc(bigger.capacity, sizeof(*bigger.slots));
	if (!bigger.slots)
		return -ENOMEM;
	hashmap__for_each(map, entry)
		*slot_for(&bigger, entry->key) = *entry;
	free(map->slots);
	*map = bigger;
	return 0;
}

int hashmap__set(struct hashmap *map, uint64_t key, void *value)
{
	struct hashmap_entry *slot;

	if (map->count * 2 >= map->capacity && grow(map))
		return -ENOMEM;
	slot = slot_for(map, key);
	map->count += !slot->value;
	*slot = (struct hashmap_entry){ key, value };
	return 0;
}

void *hashmap__add_zeroed(struct hashmap *map, uint64_t key, size_t size)
{
	void *value = calloc(1, size);

	if (value && hashmap__set(map, key, value)) {
		free(value);
		return NULL;
	}
	return value;
}

void *hashmap__remove(struct hashmap *map, uint64_t key)
{
	const size_t mask = map->capacity - 1;
	size_t hole;
	void *value;

	if (!map->count)
		return NULL;
	hole = (size_t)(slot_for(map, key) - map->slots);
	value = map->slots[hole].value;
	if (!value)
		return NULL;

	/* Close the hole with any later entry whose search would stop at it. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - hashmap__home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void hashmap__clear(struct hashmap *map, void (*free_value)(void *value))
{
	if (free_value) {
		hashmap__for_each(map, entry)
			free_value(entry->value);
	}
	free(map->slots);
	*map = (struct hashmap){ 0 };
}

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t *hashmap__sorted_keys(const struct hashmap *map)
{
	uint64_t *keys = calloc(map->count + 1, sizeof(*keys));
	size_t count = 0;

	if (!keys)
		return NULL;
	hashmap__for_each(map, entry)
		keys[count++] = entry->key;
	qsort(keys, count, sizeof(*keys), compare_keys);
	return keys;
}

struct hashmap_entry *hashmap__next(const struct hashmap *map, const struct hashmap_entry *after)
{
	for (size_t i = after ? (size_t)(after - map->slots) + 1 : 0; i < map->capacity; i++) {
		if (map->slots[i].value)
			return &map->slots[i];
	}
	return NULL;
}
