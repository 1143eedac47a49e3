/* A profile as a list of functions, each with its own time and that with its callees. */
#ifndef WEFT_ANALYSIS_PROFILES_FLAT_H
#define WEFT_ANALYSIS_PROFILES_FLAT_H

#include "analysis/profiles/shaping.h"
#include "base/table.h"

/* The short name of where its function is from, or NULL. */
const char *frame__file(const struct frame *frame, const struct names *names);

/* By their own time. The grouping is the one that the profile has been given. */
int profile__tabulate_functions(const struct profile *profile, const struct replay *replay,
				enum grouping grouping, struct sink *sink);

#endif
