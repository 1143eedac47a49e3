/* Sends a table's rows in ClickHouse's RowBinary, in which no text can be taken for anything else. */
#ifndef WEFT_HELPERS_PUSH_ROW_BINARY_H
#define WEFT_HELPERS_PUSH_ROW_BINARY_H

#include "capture/label_list.h"
#include "helpers/push/server.h"
#include "helpers/push/tables.h"

/* What every row of one capture begins with. */
struct row_head {
	uint64_t push;
	const char *id, *host;
	uint32_t time;
	label_list_t labels;
};

struct row_writer {
	struct fleet_sink sink;
	struct server *server;
	const struct fleet_table *table;
	const char *into;	     /* the table's name on the server, after "weft." */
	const struct row_head *head; /* the caller sets it before each capture */
	uint64_t rows;
	struct strbuf bytes;
	bool *has_column; /* by its place in the source */
};

/* The INSERT begins only with the first row. */
int row_writer__init(struct row_writer *writer, struct server *server,
		     const struct fleet_table *table, const char *into);
int row_writer__finish(struct row_writer *writer);
void row_writer__clear(struct row_writer *writer);

#endif
