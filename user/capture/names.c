#include "capture/names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int names__set(struct names *names, enum name_kind kind, uint64_t number, const char *name)
{
	struct hashmap *map = &names->by_kind[kind];
	char *earlier = hashmap__find(map, number);
	char *copy = strdup(name);

	if (!copy || hashmap__set(map, number, copy)) {
		free(copy);
		return -ENOMEM;
	}
	free(earlier);
	return 0;
}

void names__forget(struct names *names, enum name_kind kind, uint64_t number)
{
	free(hashmap__remove(&names->by_kind[kind], number));
}

const char *names__find(const struct names *names, enum name_kind kind, uint64_t number)
{
	return hashmap__find(&names->by_kind[kind], number);
}

void names__clear(struct names *names)
{
	for (int kind = 0; kind < NAME_KINDS; kind++)
		hashmap__clear(&names->by_kind[kind], free);
}
