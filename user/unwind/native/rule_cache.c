#include "unwind/native/rule_cache.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/hashmap.h"
#include "base/vec.h"

/* A key is a binary, an offset and one bit. Only a damaged capture has more than these hold. */
#define OFFSET_BITS 37
#define BINARY_BITS (64 - OFFSET_BITS - 1)

struct rule_cache {
	const struct arch *arch;
	struct binaries *binaries;
	struct hashmap cfis;  /* by binary */
	pthread_mutex_t lock; /* for changing the rules, and for reading them in another thread */
	struct hashmap rules;
};

int rule_cache__new(const struct arch *arch, struct binaries *binaries, struct rule_cache **cache)
{
	*cache = malloc(sizeof(**cache));
	if (!*cache)
		return -ENOMEM;
	**cache = (struct rule_cache){ .arch = arch,
				       .binaries = binaries,
				       .lock = PTHREAD_MUTEX_INITIALIZER };
	return 0;
}

static void delete_cfi(void *cfi)
{
	cfi__delete(cfi);
}

void rule_cache__delete(struct rule_cache *cache)
{
	if (!cache)
		return;
	hashmap__clear(&cache->cfis, delete_cfi);
	hashmap__clear(&cache->rules, free);
	pthread_mutex_destroy(&cache->lock);
	free(cache);
}

void rule_cache__lock(struct rule_cache *cache)
{
	pthread_mutex_lock(&cache->lock);
}

void rule_cache__unlock(struct rule_cache *cache)
{
	pthread_mutex_unlock(&cache->lock);
}

static uint64_t key_of(uint32_t binary, struct frame_place place)
{
	return ((uint64_t)binary << OFFSET_BITS | place.offset) << 1 | place.started;
}

const struct rule *rule_cache__find(const struct rule_cache *cache, uint32_t binary,
				    struct frame_place place)
{
	static const struct rule anonymous = { .kind = RULE_POINTER };
	static const struct rule absurd = { .kind = RULE_END, .end = END_NO_FILE };

	if (binary == BINARY_NONE)
		return &anonymous;
	if (binary >> BINARY_BITS || place.offset >> OFFSET_BITS)
		return &absurd;
	return hashmap__find(&cache->rules, key_of(binary, place));
}

static int read_rule(struct rule_cache *cache, uint32_t number, struct frame_place place,
		     struct rule *rule)
{
	/* Asked each time, since a file can be overwritten while it is open. */
	struct binary *binary = binaries__get(cache->binaries, number);
	struct cfi *cfi = hashmap__find(&cache->cfis, number);

	if (binaries__is_generated(cache->binaries, number)) {
		*rule = (struct rule){ .kind = RULE_POINTER };
		return 0;
	}
	if (!binary) {
		rule__set_end(rule, END_NO_FILE);
		return 0;
	}
	if (!cfi) {
		if (cfi__new(cache->arch, binary, &cfi) ||
		    hashmap__set(&cache->cfis, number, cfi)) {
			cfi__delete(cfi);
			return -ENOMEM;
		}
	}
	cfi__find_rule(cfi, place, rule);
	return 0;
}

int rule_cache__load(struct rule_cache *cache, uint32_t binary, struct frame_place place,
		     const struct rule **rule)
{
	struct rule *new = malloc(sizeof(*new));
	int err = new ? read_rule(cache, binary, place, new) : -ENOMEM;

	if (!err) {
		rule_cache__lock(cache);
		err = hashmap__set(&cache->rules, key_of(binary, place), new);
		rule_cache__unlock(cache);
	}
	if (err) {
		free(new);
		return err;
	}
	*rule = new;
	return 0;
}

int rule_cache__forget(struct rule_cache *cache, const struct hashmap *numbers)
{
	VEC(uint64_t) keys = { 0 };
	int err = 0;

	hashmap__for_each(&cache->rules, entry) {
		if (!err && hashmap__find(numbers, entry->key >> (64 - BINARY_BITS)))
			err = vec__push(&keys, entry->key);
	}
	rule_cache__lock(cache);
	vec__for_each(&keys, key)
		free(hashmap__remove(&cache->rules, *key));
	rule_cache__unlock(cache);
	hashmap__for_each(numbers, entry)
		cfi__delete(hashmap__remove(&cache->cfis, entry->key));
	vec__free(&keys);
	return err;
}

int rule_cache__find_fde(struct rule_cache *cache, uint32_t binary, uint64_t offset,
			 struct fde *fde)
{
	struct cfi *cfi = hashmap__find(&cache->cfis, binary);

	return cfi ? cfi__find_fde(cfi, offset, fde) : -ENOENT;
}
