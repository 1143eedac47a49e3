/* The captures that weft diff is given: BEFORE [FILE], or BEFORE... --vs AFTER... */
#ifndef WEFT_CMD_DIFF_CAPTURES_H
#define WEFT_CMD_DIFF_CAPTURES_H

#include "analysis/profiles/flame.h"

struct diff_capture {
	const char *path;
	struct open_capture file;
	struct replay replay;
};

/* All zeros is none. */
struct diff_captures {
	VEC(const char *) after_vs; /* the words that follow --vs */
	bool has_vs;

	size_t counts[SIDES];
	VEC(struct diff_capture) list; /* those before, then those after */
	VEC(struct replay *) replays;  /* likewise, once they are open */
};

/* Call it as getopt returns --vs. */
int diff_captures__note_vs(struct diff_captures *captures, char **argv);

/* Takes the operands, and leaves optind at the last capture's. Reports misuse, as -EINVAL. */
int diff_captures__take(struct diff_captures *captures, int argc, char **argv);

/* Opens the others, with the options of the last. That one stays the caller's. */
int diff_captures__open(struct diff_captures *captures, struct replay *last);

void diff_captures__clear(struct diff_captures *captures);

#endif
