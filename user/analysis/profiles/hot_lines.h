/* At which lines of one function did a profile's time go? */
#ifndef WEFT_ANALYSIS_PROFILES_HOT_LINES_H
#define WEFT_ANALYSIS_PROFILES_HOT_LINES_H

#include "analysis/profiles/profile.h"

/* A stack counts once, however often a recursion has it pass through. */
struct line_weight {
	uint64_t self_ns;    /* it calls nothing there */
	uint64_t inlined_ns; /* it calls only functions that are inlined in it */
	uint64_t total_ns;
	uint64_t self_count, count;
	size_t last_row; /* that has been counted, plus 1 */
};

struct hot_line {
	uint32_t line; /* 0 if it is not known */
	struct line_weight weight;
};

/* Functions may share a name, so each binary and source file has a part of its own. */
struct hot_part {
	const char
		*function;  /* in full; one of them, if several have the name that was asked for */
	const char *source; /* NULL if it is not known */
	uint32_t binary;
	uint32_t flags; /* of one of its frames */
	struct line_weight weight;
	VEC(struct hot_line) lines; /* in the order of the file */
};

struct hot_lines {
	VEC(struct hot_part) parts; /* the heaviest first */
};

/*
 * Takes the name in full or as it is shortened, and includes the clones that a compiler has made of
 * the function. Reports that no stack has it. The strings are the profile's table's. Clear it whether
 * or not this fails.
 */
int hot_lines__collect(struct hot_lines *hot, const struct profile *profile, const char *function);
void hot_lines__clear(struct hot_lines *hot);

#endif
