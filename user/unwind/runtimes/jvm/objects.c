#include "unwind/runtimes/jvm/objects.h"

#include "base/util.h"
#include "unwind/runtimes/jvm/methods.h"
#include "unwind/runtimes/jvm/stream.h"

#define FIELDS_MAX 128

/* An Array has its length first. */
#define ARRAY_ITEMS sizeof(uint32_t)

/* In 17, a class has an array of these. */
struct packed_field {
	uint16_t access, name, signature, value;
	uint32_t offset; /* above two bits of tags */
};

/* In 21 it has a stream, in which each of these flags brings one more number. */
#define FIELD_EXTRAS (1 << 0 | 1 << 2 | 1 << 4)

struct class
{
	const struct jvm_facts *facts;
	struct process_memory *memory;
	uint64_t address;
	uint64_t fields;
};

static bool is_called(const struct class *class, uint32_t index, const char *name)
{
	struct process_memory *memory = class->memory;
	const uint64_t pool = memory__word(memory, class->address + class->facts->at.class_pool);
	struct strbuf text = { 0 };
	const bool is = jvm__read_symbol(memory, jvm__constant(class->facts, memory, pool, index),
					 &text) &&
			!strcmp(strbuf__text(&text), name);

	strbuf__free(&text);
	return is;
}

static uint32_t find_in_array(const struct class *class, const char *name)
{
	const uint64_t count = memory__number(class->memory,
					      class->address + class->facts->own.class_field_count,
					      2);
	struct packed_field field;

	for (size_t i = 0; i < MIN(count, FIELDS_MAX); i++) {
		if (memory__read(class->memory, class->fields + ARRAY_ITEMS + i * sizeof(field),
				 &field, sizeof(field)) &&
		    is_called(class, field.name, name))
			return field.offset >> 2;
	}
	return 0;
}

static uint32_t find_in_stream(const struct class *class, const char *name)
{
	const uint64_t start = class->fields + ARRAY_ITEMS;
	struct jvm_stream stream = { class->facts, class->memory, start,
				     start + memory__number(class->memory, class->fields, 4) };
	const uint32_t count = jvm_stream__unsigned(&stream);

	/* How many fields the VM has added, after those of Java. */
	jvm_stream__unsigned(&stream);
	for (size_t i = 0; i < MIN(count, FIELDS_MAX); i++) {
		enum {
			NAME,
			SIGNATURE,
			OFFSET,
			ACCESS,
			FLAGS,
			NUMBERS
		};
		uint32_t numbers[NUMBERS];

		for (size_t j = 0; j < NUMBERS; j++)
			numbers[j] = jvm_stream__unsigned(&stream);
		if (!stream.failed && is_called(class, numbers[NAME], name))
			return numbers[OFFSET];
		for (int extras = __builtin_popcount(numbers[FLAGS] & FIELD_EXTRAS); extras;
		     extras--)
			jvm_stream__unsigned(&stream);
	}
	return 0;
}

/* Returns its offset in an instance, or 0. */
static uint16_t find_field(const struct jvm_facts *facts, struct process_memory *memory,
			   uint64_t variable, const char *name)
{
	struct class class = { facts, memory, memory__word(memory, variable) };
	uint32_t offset;

	class.fields = memory__word(memory, class.address + facts->own.class_fields);
	offset = facts->major == 17 ? find_in_array(&class, name) : find_in_stream(&class, name);
	return offset <= UINT16_MAX ? (uint16_t)offset : 0;
}

void jvm_objects__read(struct jvm_objects *objects, const struct jvm_facts *facts,
		       struct process_memory *memory, uint64_t bias)
{
	const struct jvm_variables *variables = &facts->variables;
	const bool short_references = memory__number(memory, bias + facts->compresses_references,
						     1);
	const bool short_classes = memory__number(memory, bias + facts->compresses_classes, 1);

	/* An object begins with a word of marks and its class. An array's items are aligned. */
	*objects = (struct jvm_objects){
		.reference_size = short_references ? 4 : 8,
		.string_value = find_field(facts, memory, bias + variables->string_class, "value"),
		.array_length = short_classes ? 12 : 16,
		.array_bytes = short_classes ? 16 : 24,
	};
	if (short_references) {
		objects->base = memory__word(memory, bias + variables->reference_base);
		objects->shift = (uint8_t)memory__number(memory, bias + variables->reference_shift,
							 1);
	}
	if (facts->compresses_references && facts->compresses_classes && objects->string_value)
		objects->thread_name = find_field(facts, memory, bias + variables->thread_class,
						  "name");
}
