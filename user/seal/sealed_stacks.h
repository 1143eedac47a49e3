/* All that a seal makes of a capture's stacks, and the files that it makes it from. */
#ifndef WEFT_SEAL_SEALED_STACKS_H
#define WEFT_SEAL_SEALED_STACKS_H

#include "seal/renamer.h"
#include "seal/seal.h"

struct sealed_stacks {
	struct stack_table *table;
	struct address_table addresses;
	/* For each binary that a frame was in: where its symbols came from, or why it had none. */
	struct names sources;

	struct binaries *binaries, *own_binaries;
	struct renamer *renamer; /* only for a capture that is sealed and whole already */
};

/* Fills in one of all zeros. Clear it whether or not this fails. */
int sealed_stacks__begin(struct sealed_stacks *stacks, struct capture_reader *reader,
			 const struct seal_opts *opts);
void sealed_stacks__clear(struct sealed_stacks *stacks);

/* Tells the user what a second seal has added, and what any has left without names or lines. */
void sealed_stacks__sum_up(const struct sealed_stacks *stacks, const struct capture_reader *reader,
			   const struct seal_opts *opts);

#endif
