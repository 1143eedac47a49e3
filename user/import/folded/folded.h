/* Reads folded stacks: a line for each, with semicolons between its frames, and then its nanoseconds. */
#ifndef WEFT_IMPORT_FOLDED_FOLDED_H
#define WEFT_IMPORT_FOLDED_FOLDED_H

#include "analysis/profiles/flame.h"
#include "import/lines.h"

/* Into an empty flame. The text does not tell whether its time is on a CPU. */
int folded__read(struct lines *lines, bool is_off_cpu, struct flame *flame);

#endif
