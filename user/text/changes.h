/* A comparison for people to read: what changed most, then the largest changes of each kind. */
#ifndef WEFT_TEXT_CHANGES_H
#define WEFT_TEXT_CHANGES_H

#include <stdio.h>

#include "analysis/diff/gate.h"

/* Ends with what the gate has found, if it has any checks. */
int print_changes(FILE *file, const struct comparison *comparison, const struct gate *gate);

#endif
