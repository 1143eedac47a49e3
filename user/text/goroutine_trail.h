/* What a goroutine's time went on, in words. */
#ifndef WEFT_TEXT_GOROUTINE_TRAIL_H
#define WEFT_TEXT_GOROUTINE_TRAIL_H

#include <stdio.h>

#include "analysis/goroutines/trail.h"

int print_trail(FILE *file, const struct trail *trail);

#endif
