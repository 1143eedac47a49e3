/* A comparison for people to read: what changed most, then the largest changes of each kind. */
#ifndef WEFT_OUTPUT_CHANGES_H
#define WEFT_OUTPUT_CHANGES_H

#include <stdio.h>

#include "analysis/comparison.h"

int print_changes(FILE *file, const struct comparison *comparison);

#endif
