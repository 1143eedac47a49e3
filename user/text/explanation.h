/* An explanation, laid out for a terminal. */
#ifndef WEFT_TEXT_EXPLANATION_H
#define WEFT_TEXT_EXPLANATION_H

#include <stdio.h>

#include "analysis/why/causes.h"

int print_explanation(FILE *file, const struct explanation *explanation);

#endif
