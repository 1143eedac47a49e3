/* The running tasks that the user has named. */
#ifndef WEFT_RECORD_TARGET_TARGET_H
#define WEFT_RECORD_TARGET_TARGET_H

#include "record/options.h"

/* Says which of the pids and tids does not exist, or is not what its option takes. */
int target__check(const struct record_opts *opts);

/* Words for what is recorded, which the caller frees. NULL if memory ran out. */
char *target__describe(const struct record_opts *opts);

#endif
