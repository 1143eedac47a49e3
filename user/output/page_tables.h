/*
 * The names and the stacks of the HTML page, each written once and referred to by its number. Both
 * tables have a limit, beyond which they hand out a stand-in that reads "[left out]".
 */
#ifndef WEFT_OUTPUT_PAGE_TABLES_H
#define WEFT_OUTPUT_PAGE_TABLES_H

#include "base/interner.h"
#include "base/strbuf.h"
#include "capture/stacks.h"

/* The caller sets the first, and zeroes the rest. Running out of memory sticks. */
struct page_tables {
	const struct stack_table *stacks;
	bool overflowed;
	int err;

	struct interner numbers_of_names;
	struct hashmap numbers_of_paths;
	struct strbuf names, paths; /* JSON, with a comma before each item */
	uint32_t name_count, path_count;
	struct frame_list missing;
};

/* Appends a JSON string that is safe within a script element. Control characters stay. */
void page__add_text(struct strbuf *out, const char *text);

/* The same, but they become \xNN, and a very long name loses its middle. */
void page__add_name(struct strbuf *out, const char *name);

/* Each returns 0 for none: an empty name, or a stack without frames. */
uint32_t page_tables__name(struct page_tables *tables, const char *name);
uint32_t page_tables__path(struct page_tables *tables, uint32_t path);
uint32_t page_tables__stack(struct page_tables *tables, uint32_t stack);

/* Appends the members "names" and "frames" of a JSON object. */
int page_tables__write(struct page_tables *tables, struct strbuf *out);
void page_tables__clear(struct page_tables *tables);

#endif
