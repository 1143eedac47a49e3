/*
 * Which changes to tell first. The largest is often an echo: when one compiler runs for longer,
 * each process above it waits for as much longer, and their waits add up.
 */
#ifndef WEFT_ANALYSIS_DIFF_LEADS_H
#define WEFT_ANALYSIS_DIFF_LEADS_H

#include "analysis/diff/comparison.h"

/* At most one change of each kind, in the order of telling. None is noise. */
struct leads {
	const struct change *changes[CHANGE_KINDS];
	size_t count;
};

struct leads leads__choose(const struct comparison *comparison);

enum path_share {
	PATH_SHARE_UNKNOWN, /* no path was followed, or it does not tell of such things */
	PATH_SHARE_NONE,
	PATH_SHARE_SOME,
	PATH_SHARE_MOST,
};

/* How much of the change is on the critical path. */
enum path_share change__path_share(const struct change *change,
				   const struct comparison *comparison);

#endif
