/*
 * Moves values between a model and a checkpoint, in either direction, so that one list of fields
 * serves for both. Saving changes nothing. A failure sticks, and all that follows reads as zeros.
 */
#ifndef WEFT_MODEL_PERSISTENCE_CODEC_H
#define WEFT_MODEL_PERSISTENCE_CODEC_H

#include "base/hashmap.h"
#include "base/strbuf.h"
#include "base/vec.h"

/* A field that hides in padding gets past this, but not past tests/harness/models.c. */
#define VISITS(type, size)                     \
	_Static_assert(sizeof(type) == (size), \
		       #type " has changed: visit the new field, and raise CHECKPOINT_VERSION")

struct codec {
	struct strbuf *out; /* NULL when restoring */
	const uint8_t *in;
	size_t left;
	uint64_t
		version; /* of the checkpoint: a field that came later is passed only from there on */
	uint64_t now_ns; /* what past times are counted back from */
	int err;
};

/* The objects of one type that have come up so far. All zeros is an empty set. */
struct shared_set {
	struct hashmap numbers; /* by address, when saving */
	VEC(void *) objects;	/* by number, when restoring */
};

static inline bool codec__restores(const struct codec *codec)
{
	return !codec->out;
}

void codec__fail(struct codec *codec, int err);

/* Refuses a checkpoint of which this is not true. Returns whether all is still well. */
bool codec__require(struct codec *codec, bool holds);

/* Each saves the value and returns it, or ignores it and returns the one that was saved. */
uint64_t codec__pass(struct codec *codec, uint64_t value);
uint64_t codec__pass_below(struct codec *codec, uint64_t value, uint64_t limit);
uint64_t codec__pass_past(struct codec *codec, uint64_t time_ns);
/* Of things that take a byte or more each, which bounds what a bad one can allocate. */
size_t codec__pass_count(struct codec *codec, size_t count);

#define codec__assign(codec, field, passed)                                   \
	do {                                                                  \
		const uint64_t assigned = (passed);                           \
                                                                              \
		if (codec__restores(codec)) {                                 \
			(field) = (__typeof__(field))assigned;                \
			codec__require(codec, (uint64_t)(field) == assigned); \
		}                                                             \
	} while (0)

/* Any integer or bool. */
#define codec__number(codec, field) codec__assign(codec, field, codec__pass(codec, field))
/* An enum, or a number that indexes something. */
#define codec__below(codec, field, limit) \
	codec__assign(codec, field, codec__pass_below(codec, field, limit))
/* A time that is not after now_ns, or 0. */
#define codec__past(codec, field) codec__assign(codec, field, codec__pass_past(codec, field))

/* The length of a VEC, which is empty before it is restored, and then has items of all zeros. */
#define codec__vec(codec, vec)                                                                \
	do {                                                                                  \
		const size_t length = codec__pass_count(codec, (vec)->count);                 \
                                                                                              \
		if (codec__restores(codec) && length) {                                       \
			(vec)->items = codec__allocate(codec, length, sizeof(*(vec)->items)); \
			(vec)->count = (vec)->capacity = (vec)->items ? length : 0;           \
		}                                                                             \
	} while (0)

/* Zeroed memory, or NULL once the codec has failed. */
void *codec__allocate(struct codec *codec, size_t count, size_t size);

/* A string in an array of this size. */
void codec__string(struct codec *codec, char *text, size_t size);

/* Allocated strings that each end in a NUL, or NULL with a size of 0. */
void codec__strings(struct codec *codec, char **text, uint32_t *size);

/*
 * Passes a pointer that others may hold too, or NULL. Sets first if the object has not come up
 * before: then its fields are to follow, and a restored one is this many bytes of zeros.
 */
void *codec__pass_shared(struct codec *codec, struct shared_set *set, void *object, size_t size,
			 bool *first);
void shared_set__clear(struct shared_set *set);

/* For an object with a count of refs. Yields whether its fields are to follow. */
#define codec__shared(codec, set, pointer)                                                 \
	({                                                                                 \
		bool is_first;                                                             \
		void *shared = codec__pass_shared(codec, set, pointer, sizeof(*(pointer)), \
						  &is_first);                              \
                                                                                           \
		if (codec__restores(codec) && shared) {                                    \
			(pointer) = shared;                                                \
			(pointer)->refs++;                                                 \
		}                                                                          \
		is_first;                                                                  \
	})

/*
 * Passes each entry of a map that owns its values, in the order of the keys. A restored value is
 * this many bytes of zeros, and is in the map before visit is called.
 */
void codec__map(struct codec *codec, struct hashmap *map, size_t size,
		void (*visit)(void *ctx, uint64_t key, void *value), void *ctx);

#endif
