/* The one line that says why frames lack names, and how to get them. */
#ifndef WEFT_QUERY_MISSING_NAMES_H
#define WEFT_QUERY_MISSING_NAMES_H

#include "capture/names.h"
#include "capture/stacks.h"

struct missing_names {
	const struct stack_table *table;
	const struct names *names;
	const struct names *sources; /* has the NAME_SYMBOLS */
	const char *path;	     /* of the capture */
	bool has_addresses;	     /* so that it can be sealed again */
	/* By the number of a path: a uint64_t. If it is NULL, each stack weighs the same. */
	const struct hashmap *weights;
};

/* Logs it, if enough frames lack names that a file could give. It is only advice, and cannot fail. */
void missing_names__tell(const struct missing_names *missing);

#endif
