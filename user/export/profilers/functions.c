#include "export/profilers/functions.h"

#include <errno.h>

static void add_to_key(struct strbuf *key, const char *text)
{
	strbuf__puts(key, text ?: "");
	strbuf__putc(key, '\0');
}

static int add_frame(struct function_set *set, const struct frame *frame, uint32_t *place)
{
	const char *binary = names__find(set->replay->names, NAME_BINARY, frame->binary);
	const struct function function = {
		.name = frame->function,
		.source = frame->source,
		.binary = frame->flags & FRAME_KERNEL ? "[kernel]" : binary,
	};
	struct interned *entry;
	uint32_t *line;

	set->key.size = 0;
	add_to_key(&set->key, function.name);
	add_to_key(&set->key, function.source);
	add_to_key(&set->key, function.binary);
	entry = set->key.err ? NULL : interner__obtain(&set->by_name, set->key.data, set->key.size);
	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		if (vec__push(&set->all, function))
			return -ENOMEM;
		entry->number = (uint32_t)set->all.count;
	}
	*place = entry->number - 1;
	line = &set->all.items[*place].line;
	if (frame->line && (!*line || frame->line < *line))
		*line = frame->line;
	return 0;
}

int function_set__find(struct function_set *set, uint32_t frame, uint32_t *place)
{
	const uint32_t known = hashmap__find_number(&set->by_frame, frame);
	int err;

	if (known) {
		*place = known - 1;
		return 0;
	}
	err = add_frame(set, stack_table__frame(set->replay->stacks, frame), place);
	if (err)
		return err;
	return hashmap__set_number(&set->by_frame, frame, *place + 1);
}

void function_set__clear(struct function_set *set)
{
	vec__free(&set->all);
	hashmap__clear(&set->by_frame, NULL);
	interner__clear(&set->by_name);
	strbuf__free(&set->key);
}
