#include "analysis/findings/address_map.h"

#include <string.h>

void *address_map__obtain(struct address_map *map, const char *address, size_t size)
{
	struct interned *place = interner__obtain(&map->places, address, strlen(address));
	void *record;

	if (!place)
		return NULL;
	if (place->number)
		return map->records.items[place->number - 1];
	record = calloc(1, size);
	if (!record || vec__push(&map->records, record)) {
		free(record);
		return NULL;
	}
	place->number = (uint32_t)map->records.count;
	return record;
}

void address_map__clear(struct address_map *map)
{
	vec__for_each(&map->records, record)
		free(*record);
	vec__free(&map->records);
	interner__clear(&map->places);
}
