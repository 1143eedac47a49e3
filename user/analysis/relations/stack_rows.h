/* The stacks of a capture as two tables: a row for each stack, and one for each of its frames. */
#ifndef WEFT_ANALYSIS_RELATIONS_STACK_ROWS_H
#define WEFT_ANALYSIS_RELATIONS_STACK_ROWS_H

#include "base/table.h"
#include "query/replay.h"

extern const struct table stacks_table, frames_table;

/* Gives only the rows: the caller begins and ends the tables. Either sink may be NULL. */
int tabulate_stacks(struct replay *replay, struct sink *stacks, struct sink *frames);

#endif
