/*
 * The statements that make the database. ClickHouse has no transaction over several tables, so each
 * table is several objects:
 *
 *   NAME_rows   has the rows of every attempt to push, each with that attempt's random number.
 *   NAME        is a view of them. For each capture it has those of one attempt that got as far as
 *               its row in captures_rows, which comes last.
 *
 * In a cluster a capture is wholly on one shard, and that view is called NAME_shard. Then:
 *
 *   NAME        reads NAME_shard on all shards.
 *   NAME_in     writes to NAME_rows on the capture's shard.
 */
#ifndef WEFT_HELPERS_PUSH_SCHEMA_H
#define WEFT_HELPERS_PUSH_SCHEMA_H

#include "base/slice.h"
#include "helpers/push/database.h"
#include "helpers/push/tables.h"

/* From any earlier version, or from nothing, or from wherever the last call had got to. */
int schema__bring_up(struct database *database);

/* What is added to a table's name to insert into it. */
static inline const char *schema__way_in(const struct database *database)
{
	return database->cluster ? "_in" : "_rows";
}

/* Whether it is one of the NAME_rows. */
bool schema__stores_rows(struct slice name);

#endif
