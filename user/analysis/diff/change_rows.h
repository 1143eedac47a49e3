/* A comparison for programs to read. */
#ifndef WEFT_ANALYSIS_DIFF_CHANGE_ROWS_H
#define WEFT_ANALYSIS_DIFF_CHANGE_ROWS_H

#include "analysis/diff/gate.h"
#include "base/table.h"

/* A row for each change, and then one for each of the gate's checks. */
int comparison__tabulate(const struct comparison *comparison, const struct gate *gate,
			 struct sink *sink);

#endif
