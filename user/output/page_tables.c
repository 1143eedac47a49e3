#include "output/page_tables.h"

#include <errno.h>

#include "base/escape.h"

#define NAME_COLUMNS 300
#define NAMES_SIZE   (3U << 20)
#define PATHS_SIZE   (2U << 20)
#define LEFT_OUT     1 /* in both tables, after 0 for none */

void page__add_text(struct strbuf *out, const char *text)
{
	struct strbuf json = { 0 };

	escape__json(&json, text);
	/* HTML ends a script at "</script", even in a string, and is misled by "<!--". */
	for (const char *c = strbuf__text(&json); *c; c++) {
		if (*c == '<')
			strbuf__puts(out, "\\u003c");
		else
			strbuf__putc(out, *c);
	}
	out->err = out->err ?: json.err;
	strbuf__free(&json);
}

void page__add_name(struct strbuf *out, const char *name)
{
	struct strbuf visible = { 0 };

	escape__terminal_ends(&visible, name, NAME_COLUMNS);
	page__add_text(out, strbuf__text(&visible));
	out->err = out->err ?: visible.err;
	strbuf__free(&visible);
}

static uint32_t leave_out(struct page_tables *tables)
{
	tables->overflowed = true;
	return LEFT_OUT;
}

uint32_t page_tables__name(struct page_tables *tables, const char *name)
{
	struct interned *entry;

	if (!*name)
		return 0;
	entry = interner__obtain(&tables->numbers_of_names, name, strlen(name));
	if (!entry) {
		tables->err = -ENOMEM;
		return 0;
	}
	if (entry->number)
		return entry->number;
	if (tables->names.size > NAMES_SIZE)
		return leave_out(tables);
	strbuf__putc(&tables->names, ',');
	page__add_name(&tables->names, name);
	entry->number = LEFT_OUT + ++tables->name_count;
	return entry->number;
}

static uint32_t add_path(struct page_tables *tables, uint32_t path, uint32_t caller)
{
	const struct frame *frame =
		stack_table__frame(tables->stacks, stack_table__path(tables->stacks, path)->frame);
	const uint32_t number = LEFT_OUT + ++tables->path_count;

	strbuf__printf(&tables->paths, ",[%u,%u,%u]", caller,
		       page_tables__name(tables, frame->function), frame->flags);
	tables->err = tables->err ?: hashmap__set_number(&tables->numbers_of_paths, path, number);
	return number;
}

uint32_t page_tables__path(struct page_tables *tables, uint32_t path)
{
	struct frame_list *missing = &tables->missing;
	uint32_t number = 0;

	missing->numbers.count = 0;
	for (; path; path = stack_table__path(tables->stacks, path)->caller) {
		number = hashmap__find_number(&tables->numbers_of_paths, path);
		if (number)
			break;
		if (tables->paths.size > PATHS_SIZE)
			return leave_out(tables);
		tables->err = tables->err ?: vec__push(&missing->numbers, path);
	}
	while (missing->numbers.count)
		number = add_path(tables, missing->numbers.items[--missing->numbers.count], number);
	return number;
}

uint32_t page_tables__stack(struct page_tables *tables, uint32_t stack)
{
	const struct stack *found = stack_table__stack(tables->stacks, stack);

	return found ? page_tables__path(tables, found->path) : 0;
}

int page_tables__write(struct page_tables *tables, struct strbuf *out)
{
	strbuf__printf(out, "\"names\":[\"\",\"[left out]\"%s],\n", strbuf__text(&tables->names));
	strbuf__printf(out, "\"frames\":[[0,0,0],[0,%d,%d]%s]", LEFT_OUT, FRAME_NOTE,
		       strbuf__text(&tables->paths));
	return tables->err ?: tables->names.err ?: tables->paths.err;
}

void page_tables__clear(struct page_tables *tables)
{
	interner__clear(&tables->numbers_of_names);
	hashmap__clear(&tables->numbers_of_paths, NULL);
	strbuf__free(&tables->names);
	strbuf__free(&tables->paths);
	vec__free(&tables->missing.numbers);
}
