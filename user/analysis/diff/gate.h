/* Whether measures grew by more than a limit. What cannot be told is an error, and never a pass. */
#ifndef WEFT_ANALYSIS_DIFF_GATE_H
#define WEFT_ANALYSIS_DIFF_GATE_H

#include "analysis/diff/measure.h"

/* The worst comes last. */
enum outcome {
	OUTCOME_PASS,
	OUTCOME_UNDECIDED, /* over the limit, but within the noise */
	OUTCOME_FAIL,
	OUTCOMES,
};

extern const char *const outcome_names[OUTCOMES];

struct check {
	struct measure measure;
	struct change change; /* has only a name, its sides' times, and its noise */
	enum outcome outcome;
};

/* The caller fills in the limit and the checks' measures. Without any, it passes. */
struct gate {
	double limit_percent;
	VEC(struct check) checks;
	enum outcome outcome; /* the worst */
};

int gate__judge(struct gate *gate, const struct comparison *comparison);

/* Whether that is a growth by more than the limit. */
bool gate__is_over(const struct gate *gate, double before_ns, double after_ns);

#endif
