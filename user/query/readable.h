/* Stacks as people want to read them. */
#ifndef WEFT_QUERY_READABLE_H
#define WEFT_QUERY_READABLE_H

#include "base/strbuf.h"
#include "capture/stacks.h"

/* Gives each stack a path without a runtime's own frames, and with short names. */
int make_stacks_readable(struct stack_table *table);

/* Takes a frame's number, and gives that of what is shown for it, or 0. The name is scratch. */
int make_frame_readable(struct stack_table *table, struct frame frame, struct strbuf *name,
			uint32_t *number);

#endif
