#include "base/interner.h"

#include <stdlib.h>
#include <string.h>

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	word = 0;
	memcpy(&word, bytes, size);
	return mix(hash, word);
}

struct interned *interner__obtain(struct interner *interner, const void *bytes, size_t size)
{
	const uint64_t hash = hash_bytes(bytes, size);
	struct interned *first = hashmap__find(&interner->by_hash, hash), *entry;

	for (entry = first; entry; entry = entry->next) {
		if (entry->size == size && !memcmp(entry->bytes, bytes, size))
			return entry;
	}
	entry = size <= UINT32_MAX ? malloc(sizeof(*entry) + size) : NULL;
	if (!entry || hashmap__set(&interner->by_hash, hash, entry)) {
		free(entry);
		return NULL;
	}
	*entry = (struct interned){ .next = first, .size = (uint32_t)size };
	memcpy(entry->bytes, bytes, size);
	interner->memory += sizeof(*entry) + size;
	return entry;
}

const char *interner__string(struct interner *interner, const char *text)
{
	const struct interned *entry = interner__obtain(interner, text, strlen(text) + 1);

	return entry ? entry->bytes : NULL;
}

static void free_chain(void *first)
{
	for (struct interned *entry = first, *next; entry; entry = next) {
		next = entry->next;
		free(entry);
	}
}

void interner__clear(struct interner *interner)
{
	hashmap__clear(&interner->by_hash, free_chain);
	interner->memory = 0;
}
