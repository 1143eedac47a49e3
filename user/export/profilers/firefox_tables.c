#include "export/profilers/firefox_tables.h"

#include <errno.h>

#include "base/util.h"

#define RESOURCE_LIBRARY 1

/* The viewer takes the first that is grey for its default. */
static const struct {
	const char *name, *color;
} categories[CATEGORIES] = {
	[CATEGORY_NO_STACK] = { "On CPU", "darkgrey" },
	[CATEGORY_USER] = { "User", "yellow" },
	[CATEGORY_KERNEL] = { "Kernel", "orange" },
	[CATEGORY_RUNNABLE] = { "Waiting for CPU", "purple" },
	[CATEGORY_SLEEP] = { "Sleeping", "lightblue" },
	[CATEGORY_BLOCKED] = { "Blocked", "blue" },
	[CATEGORY_STOPPED] = { "Stopped", "brown" },
	[CATEGORY_UNKNOWN] = { "Unknown", "red" },
	[CATEGORY_MIXED] = { "Mixed", "grey" },
};

enum firefox_category firefox_category__of(enum state state)
{
	static const enum firefox_category of_states[STATES] = {
		[STATE_RUNNABLE] = CATEGORY_RUNNABLE, [STATE_SLEEP] = CATEGORY_SLEEP,
		[STATE_BLOCKED] = CATEGORY_BLOCKED,   [STATE_STOPPED] = CATEGORY_STOPPED,
		[STATE_UNKNOWN] = CATEGORY_UNKNOWN,
	};

	return of_states[state];
}

void firefox_categories__write(struct json *json)
{
	json__begin_array(json__key(json, "categories"));
	for (size_t i = 0; i < CATEGORIES; i++) {
		json__begin_object(json);
		json__string(json__key(json, "name"), categories[i].name);
		json__string(json__key(json, "color"), categories[i].color);
		json__begin_array(json__key(json, "subcategories"));
		json__string(json, "Other");
		if (i == CATEGORY_USER)
			json__string(json, "Guessed frame");
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
}

void json__milliseconds(struct json *json, uint64_t ns)
{
	struct strbuf *out = json__raw(json);

	strbuf__unsigned(out, ns / NSEC_PER_MSEC);
	ns %= NSEC_PER_MSEC;
	if (ns)
		strbuf__putc(out, '.');
	for (uint64_t unit = NSEC_PER_MSEC / 10; ns; ns %= unit, unit /= 10)
		strbuf__putc(out, (char)('0' + ns / unit));
}

static uint32_t place_in(struct firefox_tables *tables, struct string_list *list, const char *text)
{
	struct interned *entry = interner__obtain(&list->places, text, strlen(text) + 1);

	if (!entry || (!entry->number && vec__push(&list->items, entry->bytes))) {
		tables->err = -ENOMEM;
		return 0;
	}
	if (!entry->number)
		entry->number = (uint32_t)list->items.count;
	return entry->number - 1;
}

static void string_list__clear(struct string_list *list)
{
	interner__clear(&list->places);
	vec__free(&list->items);
}

uint32_t firefox_tables__string(struct firefox_tables *tables, const char *text)
{
	return place_in(tables, &tables->strings, text);
}

static uint64_t key_of(uint32_t number, enum firefox_category category)
{
	return (uint64_t)category << 32 | number;
}

static enum firefox_category own_category(const struct frame *frame)
{
	if (frame->flags & FRAME_NOTE)
		return CATEGORY_NO_STACK;
	return frame->flags & FRAME_KERNEL ? CATEGORY_KERNEL : CATEGORY_USER;
}

/* With CATEGORY_NO_STACK for a wait, the frame has its own category. */
static int find_frame(struct firefox_tables *tables, uint32_t number, enum firefox_category wait,
		      uint32_t *place)
{
	const struct frame *frame = stack_table__frame(tables->functions.replay->stacks, number);
	struct firefox_frame added = { .line = frame->line,
				       .category = wait ?: own_category(frame) };
	const uint32_t known = hashmap__find_number(&tables->frame_places, key_of(number, wait));
	int err;

	*place = known ? known - 1 : (uint32_t)tables->frames.count;
	if (known)
		return 0;
	added.guessed = added.category == CATEGORY_USER && frame->flags & FRAME_GUESSED;
	err = function_set__find(&tables->functions, number, &added.function);
	if (!err)
		err = vec__push(&tables->frames, added);
	if (err)
		return err;
	return hashmap__set_number(&tables->frame_places, key_of(number, wait), *place + 1);
}

/* The stack of the path's caller has been added. */
static int add_stack(struct firefox_tables *tables, uint32_t number, enum firefox_category wait)
{
	const struct call_path *path = stack_table__path(tables->functions.replay->stacks, number);
	struct firefox_stack stack = { hashmap__find_number(&tables->stack_places, path->caller) };
	int err = find_frame(tables, path->frame, wait, &stack.frame);

	if (!err)
		err = vec__push(&tables->stacks, stack);
	if (err)
		return err;
	return hashmap__set_number(&tables->stack_places, key_of(number, wait),
				   (uint32_t)tables->stacks.count);
}

/* A caller must come before its callees. */
static int add_callers(struct firefox_tables *tables, uint32_t path)
{
	const struct stack_table *table = tables->functions.replay->stacks;
	int err = 0;

	tables->new_paths.count = 0;
	while (!err) {
		path = stack_table__path(table, path)->caller;
		if (!path || hashmap__find(&tables->stack_places, path))
			break;
		err = vec__push(&tables->new_paths, path);
	}
	for (size_t i = tables->new_paths.count; !err && i-- > 0;)
		err = add_stack(tables, tables->new_paths.items[i], CATEGORY_NO_STACK);
	return err;
}

/*
 * A sample has the category of its innermost frame. So a wait gets a copy of that frame, with its
 * state as the category. The call tree goes by functions, and does not show the difference.
 */
void firefox_tables__put_stack(struct firefox_tables *tables, struct json *json, uint32_t path,
			       enum state state)
{
	const enum firefox_category wait = firefox_category__of(state);
	uint32_t known = hashmap__find_number(&tables->stack_places, key_of(path, wait));

	if (path && !known && !tables->err) {
		tables->err = add_callers(tables, path);
		if (!tables->err)
			tables->err = add_stack(tables, path, wait);
		known = (uint32_t)tables->stacks.count;
	}
	if (known)
		json__unsigned(json, known - 1);
	else
		json__null(json);
}

/* A table is an object with its length, and an array for each column. */
static void begin_table(struct json *json, const char *name, size_t length)
{
	json__new_line(json);
	json__begin_object(json__key(json, name));
	json__unsigned(json__key(json, "length"), length);
}

/* Declares item for each row of a vector, and has the statement write its cell. */
#define put_column(json, name, vec, item, statement)      \
	do {                                              \
		json__begin_array(json__key(json, name)); \
		vec__for_each(vec, item)                  \
			statement;                        \
		json__end_array(json);                    \
	} while (0)

/* For the columns that weft has nothing to put in. */
static void put_constant(struct json *json, const char *name, size_t length, const char *value)
{
	json__begin_array(json__key(json, name));
	for (size_t i = 0; i < length; i++)
		strbuf__puts(json__raw(json), value);
	json__end_array(json);
}

static void put_line(struct json *json, uint32_t line)
{
	if (line)
		json__unsigned(json, line);
	else
		json__null(json);
}

static void write_stacks(const struct firefox_tables *tables, struct json *json)
{
	const struct firefox_stack *first = tables->stacks.items;

	begin_table(json, "stackTable", tables->stacks.count);
	put_column(json, "frame", &tables->stacks, stack, json__unsigned(json, stack->frame));
	/* How far back its caller is, or 0 for a root. */
	put_column(json, "prefixOffset", &tables->stacks, stack,
		   json__signed(json, stack->caller ? stack - first + 1 - stack->caller : 0));
	json__end_object(json);
}

static void write_frames(const struct firefox_tables *tables, struct json *json)
{
	const size_t count = tables->frames.count;

	begin_table(json, "frameTable", count);
	put_column(json, "func", &tables->frames, frame, json__unsigned(json, frame->function));
	put_column(json, "line", &tables->frames, frame, put_line(json, frame->line));
	put_column(json, "category", &tables->frames, frame, json__unsigned(json, frame->category));
	put_column(json, "subcategory", &tables->frames, frame,
		   json__unsigned(json, frame->guessed));
	put_constant(json, "address", count, "-1");
	put_constant(json, "lib", count, "-1");
	put_constant(json, "inlineDepth", count, "0");
	put_constant(json, "nativeSymbol", count, "null");
	put_constant(json, "innerWindowID", count, "null");
	put_constant(json, "column", count, "null");
	put_constant(json, "originalLocation", count, "null");
	json__end_object(json);
}

/* The format spells a missing source as null, and a missing resource as -1. */
static void put_place(struct firefox_tables *tables, struct json *json, struct string_list *list,
		      const char *text, const char *none)
{
	if (text)
		json__unsigned(json, place_in(tables, list, text));
	else
		strbuf__puts(json__raw(json), none);
}

static void write_functions(struct firefox_tables *tables, struct json *json,
			    struct string_list *binaries, struct string_list *sources)
{
	const struct function_set *set = &tables->functions;

	begin_table(json, "funcTable", set->all.count);
	put_column(json, "name", &set->all, function,
		   json__unsigned(json, firefox_tables__string(tables, function->name)));
	put_column(json, "resource", &set->all, function,
		   put_place(tables, json, binaries, function->binary, "-1"));
	put_column(json, "source", &set->all, function,
		   put_place(tables, json, sources, function->source, "null"));
	put_constant(json, "isJS", set->all.count, "false");
	put_constant(json, "relevantForJS", set->all.count, "false");
	put_constant(json, "lineNumber", set->all.count, "null");
	put_constant(json, "columnNumber", set->all.count, "null");
	put_constant(json, "originalLocation", set->all.count, "null");
	json__end_object(json);
}

static void write_binaries(struct firefox_tables *tables, struct json *json,
			   const struct string_list *binaries)
{
	begin_table(json, "resourceTable", binaries->items.count);
	put_column(json, "name", &binaries->items, path,
		   json__unsigned(json, firefox_tables__string(tables, basename(*path))));
	put_column(json, "type", &binaries->items, path, json__unsigned(json, RESOURCE_LIBRARY));
	put_constant(json, "host", binaries->items.count, "null");
	json__end_object(json);
}

static void write_sources(struct firefox_tables *tables, struct json *json,
			  const struct string_list *sources)
{
	const size_t count = sources->items.count;

	begin_table(json, "sources", count);
	put_column(json, "filename", &sources->items, path,
		   json__unsigned(json, firefox_tables__string(tables, *path)));
	put_constant(json, "id", count, "null");
	put_constant(json, "startLine", count, "1");
	put_constant(json, "startColumn", count, "1");
	put_constant(json, "sourceMapURL", count, "null");
	put_constant(json, "content", count, "null");
	json__end_object(json);
}

static void write_empty_table(struct json *json, const char *name, const char *const columns[])
{
	begin_table(json, name, 0);
	for (; *columns; columns++)
		put_constant(json, *columns, 0, "");
	json__end_object(json);
}

int firefox_tables__write(struct firefox_tables *tables, struct json *json)
{
	static const char *const symbols[] = { "libIndex", "address", "name", "functionSize",
					       NULL };
	static const char *const locations[] = { "source", "line", "column", NULL };
	struct string_list binaries = { 0 }, sources = { 0 };

	/* The viewer would ask a server for the symbols of these, and the frames have their names. */
	put_constant(json, "libs", 0, "");
	json__begin_object(json__key(json, "shared"));
	write_stacks(tables, json);
	write_frames(tables, json);
	write_functions(tables, json, &binaries, &sources);
	write_binaries(tables, json, &binaries);
	write_sources(tables, json, &sources);
	write_empty_table(json, "nativeSymbols", symbols);
	write_empty_table(json, "sourceLocationTable", locations);
	json__new_line(json);
	put_column(json, "stringArray", &tables->strings.items, text, json__string(json, *text));
	json__end_object(json);
	string_list__clear(&binaries);
	string_list__clear(&sources);
	return tables->err;
}

void firefox_tables__clear(struct firefox_tables *tables)
{
	function_set__clear(&tables->functions);
	string_list__clear(&tables->strings);
	vec__free(&tables->frames);
	vec__free(&tables->stacks);
	hashmap__clear(&tables->frame_places, NULL);
	hashmap__clear(&tables->stack_places, NULL);
	vec__free(&tables->new_paths);
}
