/* One SQL statement that reads a capture, through a temporary database. */
#ifndef WEFT_EXPORT_SQLITE_STATEMENT_H
#define WEFT_EXPORT_SQLITE_STATEMENT_H

#include "base/table.h"
#include "query/replay.h"

struct query;

/* Reports a text that is not one valid statement that only reads, as -EINVAL. */
int query__new(const char *sql, struct query **result);
void query__delete(struct query *query);

/* Fills the tables that the query reads, and gives the sink its rows. A query runs once. */
int query__run(struct query *query, struct replay *replay, struct sink *sink);

#endif
