#include "analysis/findings/socket_map.h"

#include "base/vec.h"

#define SWEEP_SLACK 256

/* No event tells of those that an exit closes, but the model drops them in time. */
static int sweep(struct socket_map *map, const struct model *model)
{
	VEC(uint32_t) gone = { 0 };
	int err = 0;

	hashmap__for_each(&map->records, entry) {
		if (!err && !model__socket(model, (uint32_t)entry->key))
			err = vec__push(&gone, (uint32_t)entry->key);
	}
	vec__for_each(&gone, socket)
		socket_map__forget(map, *socket);
	vec__free(&gone);
	map->swept = map->records.count;
	return err;
}

void *socket_map__obtain(struct socket_map *map, const struct model *model, uint32_t socket,
			 size_t size)
{
	if (map->records.count >= 2 * map->swept + SWEEP_SLACK && sweep(map, model))
		return NULL;
	return hashmap__obtain(&map->records, socket, size);
}

void socket_map__forget(struct socket_map *map, uint32_t socket)
{
	free(hashmap__remove(&map->records, socket));
}

void socket_map__clear(struct socket_map *map)
{
	hashmap__clear(&map->records, free);
	map->swept = 0;
}
