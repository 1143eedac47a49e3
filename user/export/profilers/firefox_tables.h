/* What the threads of a Firefox profile share: categories, strings, stacks and all below those. */
#ifndef WEFT_EXPORT_PROFILERS_FIREFOX_TABLES_H
#define WEFT_EXPORT_PROFILERS_FIREFOX_TABLES_H

#include "base/json.h"
#include "export/profilers/functions.h"

enum firefox_category {
	CATEGORY_NO_STACK, /* on a CPU, in either mode */
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_RUNNABLE,
	CATEGORY_SLEEP,
	CATEGORY_BLOCKED,
	CATEGORY_STOPPED,
	CATEGORY_UNKNOWN,
	CATEGORY_MIXED, /* the viewer gives it to a node of the call tree whose frames differ */
	CATEGORIES,
};

/* CATEGORY_NO_STACK for any state on a CPU. */
enum firefox_category firefox_category__of(enum state state);

/* Writes the member "categories". */
void firefox_categories__write(struct json *json);

/* The format's times and weights: to six decimals, so that no nanosecond is lost. */
void json__milliseconds(struct json *json, uint64_t ns);

struct firefox_frame {
	uint32_t function;
	uint32_t line;
	enum firefox_category category;
	bool guessed;
};

struct firefox_stack {
	uint32_t caller; /* a place plus 1, or 0 */
	uint32_t frame;
};

/* Distinct strings, in the order in which they came. All zeros is none. */
struct string_list {
	struct interner places;
	VEC(const char *) items;
};

/* All zeros but for functions.replay is an empty one. Running out of memory sticks in err. */
struct firefox_tables {
	struct function_set functions;
	struct string_list strings;
	VEC(struct firefox_frame) frames;
	VEC(struct firefox_stack) stacks;
	struct hashmap frame_places; /* by a frame of weft's and a category; plus 1 */
	struct hashmap stack_places; /* by a path and a category; plus 1 */
	VEC(uint32_t) new_paths;
	int err;
};

/* The place of a string. */
uint32_t firefox_tables__string(struct firefox_tables *tables, const char *text);

/* Writes the place of a path, in which a thread had this state; or null for the path 0. */
void firefox_tables__put_stack(struct firefox_tables *tables, struct json *json, uint32_t path,
			       enum state state);

/* Writes the members "libs" and "shared". */
int firefox_tables__write(struct firefox_tables *tables, struct json *json);

void firefox_tables__clear(struct firefox_tables *tables);

#endif
