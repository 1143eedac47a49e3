/*
 * A map from 64-bit keys to pointers, which it does not own and which are never NULL. All zeros is
 * an empty one.
 */
#ifndef WEFT_BASE_HASHMAP_H
#define WEFT_BASE_HASHMAP_H

#include <stddef.h>
#include <stdint.h>

struct hashmap_entry {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct hashmap {
	struct hashmap_entry *slots;
	size_t capacity; /* a power of two, or 0 */
	size_t count;
};

static inline size_t hashmap__home(const struct hashmap *map, uint64_t key)
{
	return (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) &
	       (map->capacity - 1);
}

/* Inline, because replay looks a task up for every event. */
static inline void *hashmap__find(const struct hashmap *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	for (size_t i = hashmap__home(map, key);; i = (i + 1) & (map->capacity - 1)) {
		if (!map->slots[i].value || map->slots[i].key == key)
			return map->slots[i].value;
	}
}

/* Adds the key or replaces its value. Returns 0 or -ENOMEM. */
int hashmap__set(struct hashmap *map, uint64_t key, void *value);

/* For a map whose values are numbers, in which 0 is none. */
static inline uint32_t hashmap__find_number(const struct hashmap *map, uint64_t key)
{
	return (uint32_t)(uintptr_t)hashmap__find(map, key);
}

static inline int hashmap__set_number(struct hashmap *map, uint64_t key, uint32_t number)
{
	return hashmap__set(map, key, (void *)(uintptr_t)number);
}

/* Gives a key that has no value a zeroed one of that size, for free(). NULL is out of memory. */
void *hashmap__add_zeroed(struct hashmap *map, uint64_t key, size_t size);

static inline void *hashmap__obtain(struct hashmap *map, uint64_t key, size_t size)
{
	return hashmap__find(map, key) ?: hashmap__add_zeroed(map, key, size);
}

/* Returns the value that the key had, or NULL. */
void *hashmap__remove(struct hashmap *map, uint64_t key);

/* Empties the map, and passes each value to free_value unless that is NULL. */
void hashmap__clear(struct hashmap *map, void (*free_value)(void *value));

/* As many keys as the map has, the least first, for free(). NULL is out of memory. */
uint64_t *hashmap__sorted_keys(const struct hashmap *map);

struct hashmap_entry *hashmap__next(const struct hashmap *map, const struct hashmap_entry *after);

/* Declares entry, in no particular order. The map must not change meanwhile. */
#define hashmap__for_each(map, entry)                                       \
	for (struct hashmap_entry *entry = hashmap__next(map, NULL); entry; \
	     entry = hashmap__next(map, entry))

#endif
