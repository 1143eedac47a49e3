/* Copies the events of a capture to a sealed one, with stacks that are named and checkpoints. */
#ifndef WEFT_SEAL_COPIER_H
#define WEFT_SEAL_COPIER_H

#include "capture/reader.h"
#include "capture/writer.h"
#include "seal/sealed_stacks.h"

struct copy_result {
	uint64_t dropped;	     /* the stacks of short waits */
	uint64_t stacks[STACK_ENDS]; /* the others that were named, by why they ended */
	uint64_t unnamed; /* of those, the ones with a runtime's frame that has no name */
	uint64_t added;	  /* stacks from open calls, and open calls from stacks */
	unsigned int files_over_limit; /* that the limit on open files left unread */
};

/* Writes all but the info and the end. The result starts as all zeros. */
int copy_capture(struct capture_reader *reader, struct capture_writer *writer,
		 const struct seal_opts *opts, struct sealed_stacks *stacks,
		 struct copy_result *result);

#endif
