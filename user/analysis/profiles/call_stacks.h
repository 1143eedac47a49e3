/* The traced calls of a capture as the rows of a profile. */
#ifndef WEFT_ANALYSIS_PROFILES_CALL_STACKS_H
#define WEFT_ANALYSIS_PROFILES_CALL_STACKS_H

#include "analysis/profiles/profile.h"

/* Paths up to this depth stay as they are. */
#define WHOLE_CALL_DEPTH USER_FRAMES_MAX

/*
 * Gives a profile of PROFILE_CALLS with its rows in no order. Clear it whether or not this fails.
 */
int call_stacks__collect(struct profile *profile, struct replay *replay);

#endif
