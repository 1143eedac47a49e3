/* The first screen: how far to trust a capture, where the time went, and what to ask next. */
#ifndef WEFT_TEXT_OVERVIEW_H
#define WEFT_TEXT_OVERVIEW_H

#include <stdio.h>

#include "analysis/findings/summary.h"

int print_overview(FILE *file, const struct replay *replay, const struct summary *summary);

#endif
