/*
 * The names and the stacks that a browser gets, each written once and referred to by its number. Both
 * tables have a limit, beyond which they hand out a stand-in that reads "[left out]".
 */
#ifndef WEFT_EXPORT_HTML_PAGE_TABLES_H
#define WEFT_EXPORT_HTML_PAGE_TABLES_H

#include "base/interner.h"
#include "base/json.h"
#include "base/strbuf.h"
#include "query/replay.h"

/* All zeros is an empty pair. Running out of memory sticks. */
struct page_tables {
	bool is_live; /* a server sends them, so they may be larger */
	bool overflowed;
	int err;

	const struct replay *replay; /* whose stacks the numbers are of */
	struct interner numbers_of_names;
	struct hashmap numbers_of_paths;
	struct strbuf names, paths; /* JSON, with a comma before each item */
	uint32_t name_count, path_count;
	struct frame_list missing;
};

/* Adds any bytes as a string in which those that do not print have become \xNN. */
void page__add_text(struct json *json, const char *text);

/* The same, but a very long one loses its middle. */
void page__add_name(struct json *json, const char *name);

/* Paths and stacks are from now on those of this replay. Until it has loaded them, there are none. */
void page_tables__use(struct page_tables *tables, const struct replay *replay);

/* Each returns 0 for none: a name that is empty or NULL, or a stack without frames. */
uint32_t page_tables__name(struct page_tables *tables, const char *name);
uint32_t page_tables__path(struct page_tables *tables, uint32_t path);
uint32_t page_tables__stack(struct page_tables *tables, uint32_t stack);

/* Appends the members "names" and "frames" of a JSON object. */
int page_tables__write(struct page_tables *tables, struct json *json);
void page_tables__clear(struct page_tables *tables);

#endif
