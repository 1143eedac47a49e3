/*
 * The functions of the frames that an export uses, numbered from 0. A frame of weft's is one line of
 * a function, and a viewer must add those up.
 */
#ifndef WEFT_EXPORT_PROFILERS_FUNCTIONS_H
#define WEFT_EXPORT_PROFILERS_FUNCTIONS_H

#include "base/interner.h"
#include "query/replay.h"

/* The strings are the replay's. */
struct function {
	const char *name;
	const char *source; /* or NULL */
	const char *binary; /* a path, or [kernel]; or NULL */
	uint32_t line;	    /* the first that any of its frames has; or 0 */
};

/* All zeros but for the first is an empty one. */
struct function_set {
	const struct replay *replay;
	VEC(struct function) all;
	struct hashmap by_frame; /* to a place plus 1 */
	struct interner by_name; /* likewise */
	struct strbuf key;
};

/* The frame is in the replay's table. */
int function_set__find(struct function_set *set, uint32_t frame, uint32_t *place);
void function_set__clear(struct function_set *set);

#endif
