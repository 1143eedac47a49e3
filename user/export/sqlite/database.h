/* An SQLite database with the tables of analysis/relations.h. */
#ifndef WEFT_EXPORT_SQLITE_DATABASE_H
#define WEFT_EXPORT_SQLITE_DATABASE_H

#include <sqlite3.h>

#include "analysis/relations/relations.h"
#include "base/strbuf.h"

struct database {
	sqlite3 *handle;
	const char *name; /* for messages */
};

/*
 * Makes the tables, empty, in a file that is empty too. If fd is -1 the database is temporary,
 * and goes to disk only as it outgrows its cache. The caller closes it, also after a failure.
 */
int database__create(struct database *db, int fd, const char *name);
void database__close(struct database *db);

/* Fills and indexes the tables that are wanted. After a failure the database is of no use. */
int database__fill(struct database *db, struct replay *replay, const bool wanted[RELATIONS]);

int database__create_table(struct database *db, enum relation_id id);
int database__drop_table(struct database *db, enum relation_id id);

/* Reports the handle's latest failure as one to write, and returns its errno. */
int database__report(const struct database *db);

/* Appends the statements that make every table and index. */
void database__describe(struct strbuf *out);

#endif
