/* Which stacks of a raw capture belong to waits that are long enough to keep them. */
#ifndef WEFT_SEAL_LONG_WAITS_H
#define WEFT_SEAL_LONG_WAITS_H

#include "capture/reader.h"

/* All zeros keeps every stack. */
struct long_waits {
	uint64_t min_ns;
	VEC(bool) kept; /* for each stack of a block, a wakeup or a sleeper, in order */
	size_t asked;
};

/* Reads the capture through if its info has a least wait, and rewinds it. */
int long_waits__find(struct long_waits *waits, struct capture_reader *reader);

/* To be asked of each raw stack in turn. */
bool long_waits__keeps(struct long_waits *waits, const struct event *event);

void long_waits__clear(struct long_waits *waits);

#endif
