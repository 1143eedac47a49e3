#include "export/tracks/perfetto_interned.h"

#include <errno.h>

#include "base/escape.h"
#include "base/util.h"
#include "export/protobuf.h"

uint32_t interned_data__string(struct interned_data *data, enum interned_field field,
			       const char *text)
{
	struct interned *string = interner__obtain(&data->strings[field], text, strlen(text));
	size_t entry;

	if (!string) {
		data->err = -ENOMEM;
		return 0;
	}
	if (string->number)
		return string->number;
	string->number = ++data->string_count;
	entry = protobuf__begin(&data->fresh, field);
	protobuf__number(&data->fresh, ENTRY_IID, string->number);
	protobuf__string(&data->fresh, ENTRY_TEXT, text);
	protobuf__end(&data->fresh, entry);
	return string->number;
}

static bool is_sent(const struct interned_data *data, enum interned_field field, uint32_t iid)
{
	return hashmap__find(&data->sent, (uint64_t)field << 32 | iid);
}

static size_t begin_entry(struct interned_data *data, enum interned_field field, uint32_t iid)
{
	const size_t entry = protobuf__begin(&data->fresh, field);

	data->err = data->err ?: hashmap__set_number(&data->sent, (uint64_t)field << 32 | iid, 1);
	protobuf__number(&data->fresh, ENTRY_IID, iid);
	return entry;
}

/* A mapping is only a name here, and has the iid of that. The importer puts a slash before it. */
static uint32_t intern_mapping(struct interned_data *data, const struct frame *frame)
{
	const char *binary = names__find(data->replay->names, NAME_BINARY, frame->binary);
	const char *path = frame->flags & FRAME_KERNEL ? "kernel" : (binary ?: "unknown");
	const uint32_t iid = interned_data__string(data, INTERNED_MAPPING_PATHS,
						   path + (path[0] == '/'));

	if (!is_sent(data, INTERNED_MAPPINGS, iid)) {
		const size_t entry = begin_entry(data, INTERNED_MAPPINGS, iid);

		protobuf__number(&data->fresh, MAPPING_PATH_STRING_IDS, iid);
		protobuf__end(&data->fresh, entry);
	}
	return iid;
}

static void intern_frame(struct interned_data *data, uint32_t number)
{
	const struct frame *frame = stack_table__frame(data->replay->stacks, number);
	const uint32_t function = interned_data__string(data, INTERNED_FUNCTION_NAMES,
							frame->function);
	const uint32_t mapping = intern_mapping(data, frame);
	const size_t entry = begin_entry(data, INTERNED_FRAMES, number);

	protobuf__number(&data->fresh, FRAME_FUNCTION_NAME_ID, function);
	protobuf__number(&data->fresh, FRAME_MAPPING_ID, mapping);
	protobuf__end(&data->fresh, entry);
}

/* Frames and paths have their own numbers as iids. */
void interned_data__path(struct interned_data *data, uint32_t path)
{
	size_t entry;

	if (!path || is_sent(data, INTERNED_CALLSTACKS, path))
		return;
	data->err = data->err ?: stack_table__unfold(data->replay->stacks, path, &data->frames);
	vec__for_each(&data->frames.numbers, number) {
		if (!is_sent(data, INTERNED_FRAMES, *number))
			intern_frame(data, *number);
	}
	entry = begin_entry(data, INTERNED_CALLSTACKS, path);
	vec__for_each(&data->frames.numbers, number)
		protobuf__number(&data->fresh, CALLSTACK_FRAME_IDS, *number);
	protobuf__end(&data->fresh, entry);
}

void interned_data__path_text(struct interned_data *data, uint32_t path)
{
	const struct stack_table *table = data->replay->stacks;
	size_t entry, text;

	if (!path || is_sent(data, INTERNED_ANNOTATION_STRINGS, path))
		return;
	data->err = data->err ?: stack_table__unfold(table, path, &data->frames);
	entry = begin_entry(data, INTERNED_ANNOTATION_STRINGS, path);
	text = protobuf__begin(&data->fresh, ENTRY_TEXT);
	vec__for_each(&data->frames.numbers, number) {
		if (number != data->frames.numbers.items)
			strbuf__putc(&data->fresh, '\n');
		escape__terminal(&data->fresh, stack_table__frame(table, *number)->function);
	}
	protobuf__end(&data->fresh, text);
	protobuf__end(&data->fresh, entry);
}

void interned_data__clear(struct interned_data *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(data->strings); i++)
		interner__clear(&data->strings[i]);
	hashmap__clear(&data->sent, NULL);
	vec__free(&data->frames.numbers);
	strbuf__free(&data->fresh);
}
