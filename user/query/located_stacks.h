/* Stacks whose frames have their addresses, for an answer that is to be split by address. */
#ifndef WEFT_QUERY_LOCATED_STACKS_H
#define WEFT_QUERY_LOCATED_STACKS_H

#include "query/replay.h"

struct located_stacks {
	struct replay *replay;
	struct address_table table;
	uint32_t stored;     /* how many stacks the capture has */
	struct hashmap done; /* from a stack and its variant to the located stack */
	struct frame_list frames;
	file_addresses_t addresses;
	struct strbuf name;
};

/*
 * Fills in one of all zeros, and has the replay's runs see such stacks until it is cleared. Clear it
 * whether or not this fails. A frame's address is that of an instruction, in its file's own terms.
 */
int located_stacks__begin(struct located_stacks *located, struct replay *replay);
void located_stacks__clear(struct located_stacks *located);

#endif
