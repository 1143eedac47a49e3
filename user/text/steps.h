/* A build's slowest steps and unused CPUs, on one screen. */
#ifndef WEFT_TEXT_STEPS_H
#define WEFT_TEXT_STEPS_H

#include <stdio.h>

#include "analysis/steps/steps.h"

int print_steps(FILE *file, const struct build *build);

#endif
