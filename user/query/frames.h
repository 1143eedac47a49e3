/* A stack as the cells of a row. */
#ifndef WEFT_QUERY_FRAMES_H
#define WEFT_QUERY_FRAMES_H

#include "base/strbuf.h"
#include "base/table.h"
#include "capture/stacks.h"

/* What the cells of one row point at. All zeros is an empty one. */
struct frame_cells {
	struct frame_list frames;
	VEC(struct cell) functions;
};

/* The list of a path's functions, outermost first. Valid until the next call. */
int frame_cells__of_path(struct frame_cells *cells, const struct stack_table *table, uint32_t path,
			 struct cell *list);

/* The same for a stack. Null if the table lacks it, or it is not sealed. */
int frame_cells__of_stack(struct frame_cells *cells, const struct stack_table *table,
			  uint32_t stack, struct cell *list);

void frame_cells__clear(struct frame_cells *cells);

/* Appends " (file.py:12)", unescaped, as far as that is known. */
void frame__add_place(const struct frame *frame, struct strbuf *out);

/* Why a stack ended. Null if the table lacks it. */
struct cell ended_cell(const struct stack_table *table, uint32_t stack);

#endif
