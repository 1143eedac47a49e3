/* For suggesting what a mistyped name may have meant. */
#ifndef WEFT_BASE_EDIT_DISTANCE_H
#define WEFT_BASE_EDIT_DISTANCE_H

#include <stddef.h>

/* The edits that turn one into the other, by Levenshtein's rule. A very long name is cut. */
size_t edit_distance(const char *typed, const char *name);

#endif
