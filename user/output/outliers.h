/* The slowest spans in words, grouped by their cause. */
#ifndef WEFT_OUTPUT_OUTLIERS_H
#define WEFT_OUTPUT_OUTLIERS_H

#include <stdio.h>

#include "analysis/outliers.h"

int print_outliers(FILE *file, const struct outliers *outliers);

#endif
