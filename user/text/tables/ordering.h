/* A sink that sorts each table's rows by a column, and passes on only the first of them. */
#ifndef WEFT_TEXT_TABLES_ORDERING_H
#define WEFT_TEXT_TABLES_ORDERING_H

#include "base/table.h"

struct row_order {
	/* A column's title or key, without its _ns too, and then :asc or :desc; or NULL. */
	const char *sort;
	uint64_t limit; /* 0 for all rows */
	bool quiet;	/* does not say that the limit has left some out */
};

/*
 * Puts itself in the place of the sink, which it then owns. The order is read as each table begins,
 * and outlives the sink. A sort by a column that the table lacks is -ENOKEY.
 */
int ordering__insert(const struct row_order *order, struct sink **sink);

#endif
