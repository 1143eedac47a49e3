/* A command line as words, each with a guess at how much it says about the job at hand. */
#ifndef WEFT_QUERY_COMMAND_WORDS_H
#define WEFT_QUERY_COMMAND_WORDS_H

#include "base/strbuf.h"
#include "base/vec.h"

/* The most telling first. */
enum word_role {
	WORD_INPUT,	/* a file that no compiler made: lvm.c */
	WORD_OUTPUT,	/* the value of -o and its kin */
	WORD_PRODUCT,	/* a file that a compiler made: liblua.a */
	WORD_OPERAND,	/* any other, or the value of an option */
	WORD_OPTION,	/* -O2, CC=gcc */
	WORD_TEMPORARY, /* differs from run to run, and so says nothing */
};

struct word {
	const char *text;
	const char *option; /* that it is shown after; or NULL */
	enum word_role role;
};

/* All zeros is an empty one. */
struct command_words {
	const char *program; /* without its directory */
	VEC(struct word) words;
	bool has_script; /* they include those of the script after a shell's -c */
	struct strbuf storage;
};

/*
 * Appends a command, as struct process has it, with a * for each random part of a temporary name:
 * two runs of one step then give the same bytes.
 */
void command__mask(const char *command, size_t size, struct strbuf *out);

/* Replaces what it holds with the words of a masked command. Returns 0 or -ENOMEM. */
int command_words__split(struct command_words *words, const char *command, size_t size);

/* The file that the command is about, or NULL. */
const struct word *command_words__subject(const struct command_words *words);

void command_words__clear(struct command_words *words);

#endif
