/* The slowest spans in words, grouped by their cause. */
#ifndef WEFT_TEXT_OUTLIERS_H
#define WEFT_TEXT_OUTLIERS_H

#include <stdio.h>

#include "analysis/findings/outliers.h"

int print_outliers(FILE *file, const struct outliers *outliers);

#endif
