/* The objects of V8's heap. Any of them may be damaged, or something else by now. */
#ifndef WEFT_UNWIND_RUNTIMES_V8_HEAP_H
#define WEFT_UNWIND_RUNTIMES_V8_HEAP_H

#include "base/strbuf.h"
#include "runtimes/layout.h"
#include "unwind/runtimes/memory.h"

struct v8_object {
	struct process_memory *memory;
	uint64_t address;
	uint16_t type;		/* V8_NO_TYPE if it is none */
	uint16_t name_property; /* of a closure: see v8_name_property() */
};

/* The same process without the excerpts, unless they are all that there is of it. */
struct process_memory v8_memory__now(const struct process_memory *memory);

struct v8_object v8_object__at(struct process_memory *memory, uint64_t pointer);

/* 0 if it cannot be read. */
static inline uint64_t v8_object__word(const struct v8_object *object, uint64_t offset)
{
	return memory__word(object->memory, object->address + offset);
}

static inline int32_t v8_object__int(const struct v8_object *object, uint64_t offset)
{
	return V8_SMALL_INT(v8_object__word(object, offset));
}

/* What one of its fields points to. */
static inline struct v8_object v8_object__field(const struct v8_object *object, uint64_t offset)
{
	return v8_object__at(object->memory, v8_object__word(object, offset));
}

static inline bool v8_object__is_string(const struct v8_object *object)
{
	return object->type < V8_STRING_TYPES;
}

/* Of a string or an array. */
static inline uint32_t v8_object__length(const struct v8_object *object)
{
	return (uint32_t)v8_object__int(object, V8_ARRAY_LENGTH);
}

/* The bytes of an array, which begin at an offset, for free(). NULL if they cannot be read. */
uint8_t *v8_object__bytes(const struct v8_object *array, uint64_t offset, size_t *size);

/* Reads part of a string, as UTF-16. */
bool v8_string__read(const struct v8_object *string, uint32_t from, uint32_t count,
		     uint16_t *units);

/* Appends a string, or the start of a very long one, as UTF-8. */
bool v8_string__append(const struct v8_object *string, struct strbuf *out);

#endif
