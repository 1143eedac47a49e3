/* An entry of the processor's record of its last branches, as the kernel's perf events give it. */
#ifndef WEFT_CAPTURE_PERF_BRANCH_H
#define WEFT_CAPTURE_PERF_BRANCH_H

#include <stdint.h>

#include "wire.h"

/* The type is one of PERF_BR_*. */
struct ev_branch branch__from_perf(uint64_t from, uint64_t to, unsigned int type);

#endif
