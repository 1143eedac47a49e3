#include "unwind/runtimes/v8/heap.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "base/util.h"

#define ARRAY_BYTES_MAX (4 * MIB)
#define NAME_UNITS_MAX	1024

enum string_form {
	FORM_SEQUENCE = 0,
	FORM_PAIR = 1,
	FORM_EXTERNAL = 2,
	FORM_SLICE = 3,
	FORM_THIN = 5, /* it has given way to an equal one */
};

#define STRING_UNCACHED 16 /* of an external one: only its owner knows where the text is */
#define STRING_SECOND	24 /* a pair's other half, a slice's offset, or the external text */
#define STRING_HOPS_MAX 64

#define SURROGATE_BITS 10
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE  0xdc00
#define PAIRED_POINTS  0x10000

struct process_memory v8_memory__now(const struct process_memory *memory)
{
	struct process_memory now = *memory;

	if (memory->tid)
		now.excerpts_size = 0;
	now.cache = NULL;
	return now;
}

/* Where an object has gone holds only within the collection, so only if an excerpt says it. */
static uint64_t read_map(struct process_memory *memory, uint64_t *address)
{
	const bool had_read_live = memory->read_live;
	uint64_t map;

	memory->read_live = false;
	map = memory__word(memory, *address);
	if (!(map & V8_TAG) && !memory->read_live) {
		*address = map;
		map = memory__word(memory, map);
	}
	memory->read_live |= had_read_live;
	return map;
}

struct v8_object v8_object__at(struct process_memory *memory, uint64_t pointer)
{
	struct v8_object object = { memory, pointer - V8_TAG, V8_NO_TYPE };
	struct v8_map_facts facts;
	const uint64_t map = V8_IS_POINTER(pointer) ? read_map(memory, &object.address) : 0;

	if (V8_IS_POINTER(map) &&
	    memory__read(memory, map - V8_TAG + V8_MAP_FACTS, &facts, sizeof(facts))) {
		object.type = facts.type;
		object.name_property = (uint16_t)v8_name_property(&facts);
	}
	return object;
}

uint8_t *v8_object__bytes(const struct v8_object *array, uint64_t offset, size_t *size)
{
	uint8_t *bytes;

	*size = v8_object__length(array);
	bytes = *size <= ARRAY_BYTES_MAX ? malloc(*size + 1) : NULL;
	if (bytes && memory__read(array->memory, array->address + offset, bytes, *size))
		return bytes;
	free(bytes);
	return NULL;
}

static bool read_text(const struct v8_object *string, uint64_t text, uint32_t from, uint32_t count,
		      uint16_t *units)
{
	const uint8_t *bytes = (const uint8_t *)units;

	if (!(string->type & V8_STRING_ONE_BYTE))
		return memory__read(string->memory, text + from * sizeof(*units), units,
				    count * sizeof(*units));
	if (!memory__read(string->memory, text + from, units, count))
		return false;
	while (count--)
		units[count] = bytes[count];
	return true;
}

/* Reads as much as lies in one piece. Returns how much that is; 0 for a failure. */
static uint32_t read_piece(struct v8_object string, uint32_t from, uint32_t count, uint16_t *units)
{
	for (unsigned int i = 0; i < STRING_HOPS_MAX && v8_object__is_string(&string); i++) {
		const uint32_t length = v8_object__length(&string);
		uint64_t text = string.address + V8_STRING_TEXT;
		struct v8_object part;

		if (from >= length)
			return 0;
		count = MIN(count, length - from);
		switch (V8_STRING_FORM(string.type)) {
		case FORM_EXTERNAL:
			if (string.type & STRING_UNCACHED)
				return 0;
			text = v8_object__word(&string, STRING_SECOND);
			return read_text(&string, text, from, count, units) ? count : 0;
		case FORM_SEQUENCE:
			return read_text(&string, text, from, count, units) ? count : 0;
		case FORM_PAIR:
			part = v8_object__field(&string, V8_STRING_TEXT);
			if (v8_object__is_string(&part) && from >= v8_object__length(&part)) {
				from -= v8_object__length(&part);
				part = v8_object__field(&string, STRING_SECOND);
			}
			string = part;
			break;
		case FORM_SLICE:
			from += (uint32_t)v8_object__int(&string, STRING_SECOND);
			string = v8_object__field(&string, V8_STRING_TEXT);
			break;
		case FORM_THIN:
			string = v8_object__field(&string, V8_STRING_TEXT);
			break;
		default:
			return 0;
		}
	}
	return 0;
}

bool v8_string__read(const struct v8_object *string, uint32_t from, uint32_t count, uint16_t *units)
{
	for (uint32_t done = 0, got; done < count; done += got) {
		got = read_piece(*string, from + done, count - done, units + done);
		if (!got)
			return false;
	}
	return true;
}

static bool is_surrogate(uint32_t unit, uint32_t first)
{
	return unit - first < 1U << SURROGATE_BITS;
}

bool v8_string__append(const struct v8_object *string, struct strbuf *out)
{
	uint16_t units[NAME_UNITS_MAX];
	uint64_t header;
	uint32_t count;

	/* A length that cannot be read is not that of an empty string. */
	if (!v8_object__is_string(string) ||
	    !memory__read(string->memory, string->address + V8_STRING_HASH, &header,
			  sizeof(header)))
		return false;
	count = MIN((uint32_t)(header >> 32), NAME_UNITS_MAX);
	if (!v8_string__read(string, 0, count, units))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t point = units[i];

		if (i + 1 < count && is_surrogate(point, HIGH_SURROGATE) &&
		    is_surrogate(units[i + 1], LOW_SURROGATE))
			point = PAIRED_POINTS + ((point - HIGH_SURROGATE) << SURROGATE_BITS) +
				(units[++i] - LOW_SURROGATE);
		strbuf__code_point(out, point);
	}
	return !out->err;
}
