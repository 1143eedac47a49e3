/* What a container, or a service's sandbox, may keep from weft on a kernel that has it. */
#ifndef WEFT_RECORD_LOAD_SURROUNDINGS_H
#define WEFT_RECORD_LOAD_SURROUNDINGS_H

#include "record/load/features.h"

/* Each has a name, its find_lack, and what is lost without it. One without a name ends them. */
extern const struct feature surroundings[];

#endif
