#include "model/persistence/codec.h"

#include <errno.h>

/* A reference to a shared object is one of these, or SHARED_SEEN plus the object's number. */
enum {
	SHARED_NULL,
	SHARED_NEW,
	SHARED_SEEN,
};

void codec__fail(struct codec *codec, int err)
{
	codec->err = codec->err ?: err;
	codec->left = 0;
}

bool codec__require(struct codec *codec, bool holds)
{
	if (!holds && codec__restores(codec))
		codec__fail(codec, -EBADMSG);
	return !codec->err;
}

static uint64_t take_varint(struct codec *codec)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; codec__require(codec, codec->left && shift < 64); shift += 7) {
		const uint8_t byte = *codec->in++;

		codec->left--;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return 0;
}

uint64_t codec__pass(struct codec *codec, uint64_t value)
{
	uint64_t rest = value;

	if (codec__restores(codec))
		return take_varint(codec);
	for (; rest >= 0x80; rest >>= 7)
		strbuf__putc(codec->out, (char)(rest | 0x80));
	strbuf__putc(codec->out, (char)rest);
	return value;
}

uint64_t codec__pass_below(struct codec *codec, uint64_t value, uint64_t limit)
{
	value = codec__pass(codec, value);
	return codec__require(codec, value < limit) ? value : 0;
}

uint64_t codec__pass_past(struct codec *codec, uint64_t time_ns)
{
	const uint64_t age = codec__pass(codec, time_ns ? codec->now_ns - time_ns + 1 : 0);

	return codec__require(codec, age <= codec->now_ns) && age ? codec->now_ns - age + 1 : 0;
}

size_t codec__pass_count(struct codec *codec, size_t count)
{
	count = codec__pass(codec, count);
	return codec__require(codec, count <= codec->left) ? count : 0;
}

void *codec__allocate(struct codec *codec, size_t count, size_t size)
{
	void *memory = codec->err ? NULL : calloc(count, size);

	if (!memory)
		codec__fail(codec, -ENOMEM);
	return memory;
}

static void pass_bytes(struct codec *codec, char *bytes, size_t size)
{
	if (!codec__restores(codec)) {
		strbuf__add(codec->out, bytes, size);
	} else if (codec__require(codec, size <= codec->left)) {
		memcpy(bytes, codec->in, size);
		codec->in += size;
		codec->left -= size;
	}
}

void codec__string(struct codec *codec, char *text, size_t size)
{
	if (codec__restores(codec))
		memset(text, 0, size);
	pass_bytes(codec, text, codec__pass_below(codec, strlen(text), size));
}

void codec__strings(struct codec *codec, char **text, uint32_t *size)
{
	codec__assign(codec, *size, codec__pass_count(codec, *size));
	if (codec__restores(codec) && *size)
		*text = codec__allocate(codec, *size, 1);
	if (!*text)
		return;
	pass_bytes(codec, *text, *size);
	codec__require(codec, !(*text)[*size - 1]);
}

static void save_shared(struct codec *codec, struct shared_set *set, void *object, bool *first)
{
	const uintptr_t seen = (uintptr_t)hashmap__find(&set->numbers, (uintptr_t)object);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a number, in a map of pointers */
	void *number = (void *)(SHARED_SEEN + set->numbers.count);

	*first = object && !seen;
	codec__pass(codec, *first ? SHARED_NEW : seen);
	if (*first && hashmap__set(&set->numbers, (uintptr_t)object, number))
		codec__fail(codec, -ENOMEM);
}

void *codec__pass_shared(struct codec *codec, struct shared_set *set, void *object, size_t size,
			 bool *first)
{
	uint64_t reference;

	if (!codec__restores(codec)) {
		save_shared(codec, set, object, first);
		return object;
	}
	*first = false;
	reference = codec__pass_below(codec, 0, SHARED_SEEN + set->objects.count);
	if (reference != SHARED_NEW)
		return reference == SHARED_NULL ? NULL :
						  set->objects.items[reference - SHARED_SEEN];
	object = codec__allocate(codec, 1, size);
	if (!object || vec__push(&set->objects, object)) {
		codec__fail(codec, -ENOMEM);
		free(object);
		return NULL;
	}
	*first = true;
	return object;
}

void shared_set__clear(struct shared_set *set)
{
	hashmap__clear(&set->numbers, NULL);
	vec__free(&set->objects);
}

void codec__map(struct codec *codec, struct hashmap *map, size_t size,
		void (*visit)(void *ctx, uint64_t key, void *value), void *ctx)
{
	const size_t count = codec__pass_count(codec, map->count);
	uint64_t *keys = hashmap__sorted_keys(map);
	uint64_t key = 0;

	if (!keys) {
		codec__fail(codec, -ENOMEM);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		void *value;

		key += codec__pass(codec, codec__restores(codec) ? 0 : keys[i] - key);
		if (!codec__require(codec, !hashmap__find(map, key)))
			break;
		value = hashmap__obtain(map, key, size);
		if (!value) {
			codec__fail(codec, -ENOMEM);
			break;
		}
		visit(ctx, key, value);
	}
	free(keys);
}
