/* What a profile says where it has no stack to show. */
#ifndef WEFT_ANALYSIS_PROFILES_NOTES_H
#define WEFT_ANALYSIS_PROFILES_NOTES_H

#include "analysis/profiles/profile.h"

/* Frames that say what time was spent on, where no function does. */
enum note {
	NOTE_NO_STACK,
	NOTE_UNSEALED,
	NOTE_NO_SAMPLES,
	NOTE_RUNNABLE,
	NOTE_UNKNOWN,
	NOTE_NOT_WOKEN,
	NOTES,
};

/* Gives each note a frame in the table. */
int notes__add(struct stack_table *table, uint32_t frames[static NOTES]);

/* What stands for the callers that a stack lacks; NULL if it lacks none. */
const char *note_of_gap(enum stack_end ended);

/* has_stacks is whether the range had a sample, or for syscalls and faults a stack of one. */
void warn_of_missing_stacks(const struct replay *replay, enum profile_kind kind, bool has_stacks);

#endif
