/* Turns that took far longer than their thread's others, whatever it did in them. */
#ifndef WEFT_ANALYSIS_FINDINGS_STALLS_H
#define WEFT_ANALYSIS_FINDINGS_STALLS_H

#include "analysis/findings/findings.h"

#define STALL_MIN_NS (30 * NSEC_PER_MSEC)

/* At the end of the task or the range. To be sure takes a pass, which this spares most captures. */
bool may_have_stalled(const struct replay *replay, const struct habits *habits,
		      const struct task *task);

/* Adds those of the threads in the book, unless a finding in the list says more of them. */
int find_stalls(struct replay *replay, struct habit_book *book, struct finding_list *list);

#endif
