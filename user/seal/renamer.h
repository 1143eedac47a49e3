/*
 * Names the stacks of a sealed capture again, from their addresses and the files that are at hand
 * now. A frame only ever gains: it keeps its name and its line if it has them, so it does no harm
 * that a file which served before is gone.
 */
#ifndef WEFT_SEAL_RENAMER_H
#define WEFT_SEAL_RENAMER_H

#include "capture/reader.h"
#include "symbols/binaries.h"

struct renamer;

/* All that these point at outlives the renamer. */
struct renamer_opts {
	struct capture_reader *reader;
	struct binaries *binaries;
	bool lines;
	/* Where the results go. The last two may be NULL. */
	struct stack_table *table;
	struct address_table *addresses;
	struct names *sources; /* for each binary that has gained names: where they came from */
};

/* How many distinct addresses have gained each. */
struct gains {
	uint64_t names;
	uint64_t lines;
	uint64_t files; /* they were offsets, and their file has been found */
};

static inline bool gains__any(const struct gains *gains)
{
	return gains->names || gains->lines || gains->files;
}

/* Looks every address up. */
int renamer__new(const struct renamer_opts *opts, struct renamer **renamer);
void renamer__delete(struct renamer *renamer);

const struct gains *renamer__gains(const struct renamer *renamer);

/* The capture's table, as it was stored. */
const struct stack_table *renamer__stored(const struct renamer *renamer);

/* Takes a stack of the capture, and gives that of the new table: 0 if the capture lacks it. */
int renamer__rename(struct renamer *renamer, struct ev_stack *stack);

#endif
