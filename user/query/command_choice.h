/* Chooses the words that name each of a set of command lines. Only command_names.c needs this. */
#ifndef WEFT_QUERY_COMMAND_CHOICE_H
#define WEFT_QUERY_COMMAND_CHOICE_H

#include "base/interner.h"
#include "query/command_names.h"
#include "query/command_words.h"

#define NAME_WORDS_MAX 4

/* A word of a name: the end of one of the command's. */
struct pick {
	uint32_t word;
	uint32_t offset;
};

/* The caller fills in the first three. No two commands of a list have all of those equal. */
struct distinct_command {
	const char *line; /* masked */
	uint32_t size;
	uint32_t capture;

	struct command_name name;
	bool has_subject, has_temporary;
	bool has_siblings; /* its capture has another command of the program */
	uint8_t pick_count;
	struct pick picks[NAME_WORDS_MAX];
};

typedef VEC(struct distinct_command) command_list_t;

/* The names are kept in strings. Returns 0 or -ENOMEM. */
int commands__choose_names(command_list_t *commands, struct interner *strings);

#endif
