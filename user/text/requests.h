/* The screen of weft requests. */
#ifndef WEFT_TEXT_REQUESTS_H
#define WEFT_TEXT_REQUESTS_H

#include <stdio.h>

#include "analysis/requests/listing.h"

int print_requests(FILE *file, struct listing *listing);

#endif
