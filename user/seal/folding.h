/* Which frames of a stack are only the machinery of a managed runtime. */
#ifndef WEFT_SEAL_FOLDING_H
#define WEFT_SEAL_FOLDING_H

#include "capture/names.h"
#include "capture/stacks.h"

/*
 * Puts frames with FRAME_FOLDED in their place, and takes out each [jit] that a managed frame
 * stands for. A stack without managed frames stays as it is, since it has nothing else to show.
 */
int mark_folded_frames(struct stack_table *table, const struct names *names,
		       struct frame_list *frames);

/* The same for a stack that has been through that, and has new names for frames in files. */
int fold_renamed_frames(struct stack_table *table, const struct names *names,
			struct frame_list *frames);

#endif
