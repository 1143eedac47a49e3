/* What the code at one address of a mapped file is called. */
#ifndef WEFT_SEAL_FILE_FRAMES_H
#define WEFT_SEAL_FILE_FRAMES_H

#include <limits.h>

#include "capture/addresses.h"
#include "symbols/binaries.h"

#define INLINE_DEPTH_MAX 32

struct file_frames {
	/* What is asked. */
	struct binaries *binaries;
	const struct names *names;
	uint32_t binary;
	bool guessed;
	bool lines;
	file_address_t address; /* one that is an offset becomes an address, if the file tells it */

	/* The function, and then those that are inlined in it. They borrow their strings. */
	struct frame frames[INLINE_DEPTH_MAX];
	unsigned int count; /* at least 1: code without a name has the label */
	char label[NAME_MAX + 32];
};

int file_frames__find(struct file_frames *found);

#endif
