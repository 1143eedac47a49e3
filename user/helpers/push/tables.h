/* The tables that a capture becomes. Their columns are those of weft's own tables, and a few more. */
#ifndef WEFT_HELPERS_PUSH_TABLES_H
#define WEFT_HELPERS_PUSH_TABLES_H

#include "base/table.h"
#include "query/replay.h"

/* Raise it whenever a table gains a column, as it does when the one that it comes from does. */
#define SCHEMA_VERSION 2

/* In the order in which they are sent. A row in the last makes all the others visible. */
enum fleet_table_id {
	FLEET_THREAD_STATES,
	FLEET_REQUESTS,
	FLEET_STACKS,
	FLEET_CAUSES,
	FLEET_FINDINGS,
	FLEET_THREADS,
	FLEET_CAPTURES,
	FLEET_TABLES,
};

#define OWN_COLUMNS_MAX 2

/* Takes the rows of a table's source, and adds the texts of its own columns to each. */
struct fleet_sink {
	struct sink sink;
	const char *own[OWN_COLUMNS_MAX];
};

struct fleet_table {
	const char *name;
	const char *key; /* the column that has the capture's id */
	const char *own[OWN_COLUMNS_MAX];
	const char *left_out; /* keys of its source, each between blanks */
	int (*fill)(struct replay *replay, struct fleet_sink *sink);
	bool shows_stacks;
};

extern const struct fleet_table fleet_tables[FLEET_TABLES];

const struct table *fleet_table__source(const struct fleet_table *table);
bool fleet_table__has(const struct fleet_table *table, const struct column *column);

/* The column that tells one attempt to push a capture from another. Readers do not see it. */
#define PUSH_COLUMN "push"

/* Calls visit with each column's name and ClickHouse type, in the order of a row's values. */
typedef void fleet_column_visitor(void *ctx, const char *name, const char *type);
void fleet_table__visit(const struct fleet_table *table, fleet_column_visitor *visit, void *ctx);

enum column_list {
	LIST_NAMES = 0,
	LIST_TYPES = 1 << 0,
	LIST_FOR_READERS = 1 << 1,
};

/* Appends them with commas between. */
void fleet_table__list(const struct fleet_table *table, unsigned int how, struct strbuf *out);

#endif
