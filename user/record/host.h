/* The names that this machine gives to the numbers in its events. */
#ifndef WEFT_RECORD_HOST_H
#define WEFT_RECORD_HOST_H

#include "capture/names.h"

/* Adds the names that hold now. What cannot be read stays without a name. */
int host__add_names(struct names *names);

#endif
