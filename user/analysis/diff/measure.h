/* The one figure of a capture that a gate goes by, as the user names it: "cpu", "syscall:fsync". */
#ifndef WEFT_ANALYSIS_DIFF_MEASURE_H
#define WEFT_ANALYSIS_DIFF_MEASURE_H

#include "analysis/diff/noise.h"

struct measure {
	const char *text; /* as it was given */
	enum change_kind kind;
	const char *name; /* a glob for syscalls and processes; NULL for the only endpoint */
	enum statistic statistic;
};

/* It borrows the text. Reports one that names no measure, as -EINVAL. */
int measure__parse(struct measure *measure, const char *text);

struct measured {
	struct spread spread;
	double unknown_ns[SIDES]; /* that each mean may be short of */
};

/* Reports why a capture does not know the measure, as -ENODATA. */
int measure__take(const struct measure *measure, const struct comparison *comparison,
		  struct measured *measured);

#endif
