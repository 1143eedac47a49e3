#include "export/html/page_tables.h"

#include <errno.h>

#include "analysis/profiles/flat.h"
#include "analysis/profiles/notes.h"
#include "base/escape.h"

#define NAME_COLUMNS 1000
#define NAMES_SIZE   (3U << 20)
#define PATHS_SIZE   (2U << 20)
#define LIVE_TIMES   8 /* those sizes */
#define LEFT_OUT     1 /* in both tables, after 0 for none */

static void add_within(struct json *json, const char *text, size_t columns)
{
	struct strbuf visible = { 0 };

	escape__terminal_ends(&visible, text, columns);
	json__string(json, strbuf__text(&visible));
	if (!json->out->err)
		json->out->err = visible.err;
	strbuf__free(&visible);
}

void page__add_text(struct json *json, const char *text)
{
	add_within(json, text, SIZE_MAX);
}

void page__add_name(struct json *json, const char *name)
{
	add_within(json, name, NAME_COLUMNS);
}

void page_tables__use(struct page_tables *tables, const struct replay *replay)
{
	tables->replay = replay;
	hashmap__clear(&tables->numbers_of_paths, NULL);
}

/* Both tables begin with two fixed items, which page_tables__write() puts before these. */
#define MORE_OF(items) (&(struct json){ items, .in_script = true, .after_value = true })

/* The name and the file are numbers of names. */
struct written_frame {
	uint32_t caller, name, flags, file, line;
};

static void add_frame(struct json *json, struct written_frame frame)
{
	json__begin_array(json);
	json__unsigned(json, frame.caller);
	json__unsigned(json, frame.name);
	json__unsigned(json, frame.flags);
	json__unsigned(json, frame.file);
	json__unsigned(json, frame.line);
	json__end_array(json);
}

static bool is_full(const struct page_tables *tables, const struct strbuf *table, size_t size)
{
	return table->size > size * (tables->is_live ? LIVE_TIMES : 1);
}

static uint32_t leave_out(struct page_tables *tables)
{
	tables->overflowed = true;
	return LEFT_OUT;
}

uint32_t page_tables__name(struct page_tables *tables, const char *name)
{
	struct interned *entry;

	if (!name || !*name)
		return 0;
	entry = interner__obtain(&tables->numbers_of_names, name, strlen(name));
	if (!entry) {
		tables->err = -ENOMEM;
		return 0;
	}
	if (entry->number)
		return entry->number;
	if (is_full(tables, &tables->names, NAMES_SIZE))
		return leave_out(tables);
	page__add_name(MORE_OF(&tables->names), name);
	entry->number = LEFT_OUT + ++tables->name_count;
	return entry->number;
}

/* A path is written once for each way in which its stacks end, since a note for that comes first. */
static uint64_t key_of(uint32_t path, enum stack_end ended)
{
	return (uint64_t)ended << 32 | path;
}

static uint32_t add_path(struct page_tables *tables, uint64_t key, uint32_t caller,
			 const struct frame *frame)
{
	const uint32_t number = LEFT_OUT + ++tables->path_count;

	add_frame(MORE_OF(&tables->paths),
		  (struct written_frame){
			  caller, page_tables__name(tables, frame->function), frame->flags,
			  page_tables__name(tables, frame__file(frame, tables->replay->names)),
			  frame__home(frame) ? frame->line : 0 });
	tables->err = tables->err ?: hashmap__set_number(&tables->numbers_of_paths, key, number);
	return number;
}

static uint32_t number_of_gap(struct page_tables *tables, enum stack_end ended)
{
	const struct frame note = { note_of_gap(ended), .flags = FRAME_NOTE };

	if (!note.function)
		return 0;
	return hashmap__find_number(&tables->numbers_of_paths, key_of(0, ended)) ?:
		       add_path(tables, key_of(0, ended), 0, &note);
}

static uint32_t number_of_path(struct page_tables *tables, uint32_t path, enum stack_end ended)
{
	const struct stack_table *stacks = tables->replay->stacks;
	struct frame_list *missing = &tables->missing;
	uint32_t number = 0;

	missing->numbers.count = 0;
	for (; path; path = stack_table__path(stacks, path)->caller) {
		number = hashmap__find_number(&tables->numbers_of_paths, key_of(path, ended));
		if (number)
			break;
		if (is_full(tables, &tables->paths, PATHS_SIZE))
			return leave_out(tables);
		tables->err = tables->err ?: vec__push(&missing->numbers, path);
	}
	if (!number && missing->numbers.count)
		number = number_of_gap(tables, ended);
	while (missing->numbers.count) {
		path = missing->numbers.items[--missing->numbers.count];
		number = add_path(tables, key_of(path, ended), number,
				  stack_table__frame(stacks,
						     stack_table__path(stacks, path)->frame));
	}
	return number;
}

uint32_t page_tables__path(struct page_tables *tables, uint32_t path)
{
	return number_of_path(tables, path, END_ROOT);
}

uint32_t page_tables__stack(struct page_tables *tables, uint32_t stack)
{
	const struct stack *found = stack && tables->replay->stacks ?
					    stack_table__stack(tables->replay->stacks, stack) :
					    NULL;

	return found ? number_of_path(tables, found->path, found->ended) : 0;
}

int page_tables__write(struct page_tables *tables, struct json *json)
{
	json__begin_array(json__key(json, "names"));
	json__string(json, "");
	json__string(json, "[left out]");
	strbuf__puts(json->out, strbuf__text(&tables->names));
	json__end_array(json);

	json__new_line(json);
	json__begin_array(json__key(json, "frames"));
	add_frame(json, (struct written_frame){ 0 });
	add_frame(json, (struct written_frame){ 0, LEFT_OUT, FRAME_NOTE });
	strbuf__puts(json->out, strbuf__text(&tables->paths));
	json__end_array(json);
	return tables->names.err || tables->paths.err ? -ENOMEM : tables->err;
}

void page_tables__clear(struct page_tables *tables)
{
	interner__clear(&tables->numbers_of_names);
	hashmap__clear(&tables->numbers_of_paths, NULL);
	strbuf__free(&tables->names);
	strbuf__free(&tables->paths);
	vec__free(&tables->missing.numbers);
}
