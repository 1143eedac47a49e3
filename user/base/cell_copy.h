/* Copies of cells that borrow nothing but the tables of their records. */
#ifndef WEFT_BASE_CELL_COPY_H
#define WEFT_BASE_CELL_COPY_H

#include "base/table.h"

/* Memory that is free. Cells take it from its start, and texts from its end. */
struct cell_room {
	struct cell *start;
	char *end;
};

/* How much room a copy takes. */
size_t cells__size(const struct cell *cells, size_t count);

/* Returns the copy, which is where the room began; or NULL, with the room spoilt, if it is too small. */
const struct cell *cells__copy(const struct cell *cells, size_t count, struct cell_room *room);

#endif
