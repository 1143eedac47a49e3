/* The database weft on a server: what is there, its settings, and what has expired. */
#ifndef WEFT_HELPERS_PUSH_DATABASE_H
#define WEFT_HELPERS_PUSH_DATABASE_H

#include "helpers/push/server.h"

#define RETENTION_UNCHANGED UINT64_MAX

/* The caller fills in the first three, and zeroes the rest. */
struct database {
	struct server *server;
	const char *cluster;	 /* or NULL. It needs no quoting but its own quotes. */
	uint64_t retention_days; /* 0 for ever. If RETENTION_UNCHANGED, it becomes the server's. */

	bool runs_on_cluster; /* a statement reaches every shard, which takes Keeper */
	bool is_changing;     /* so another push may be at the same work */
	struct strbuf statement;
};

/* Makes or upgrades the tables if need be. Other errors than the server's are reported. */
int database__prepare(struct database *database);

/* Whether a capture of that Unix time is too old to be kept. */
bool database__has_expired(const struct database *database, uint64_t time);
int database__drop_expired(struct database *database);

/* Runs what has been put in the statement, and empties that. The answer may be NULL. */
int database__run(struct database *database, const char **answer);

/* Begins a statement with words such as "DROP TABLE weft.x", for all shards if it can. */
void database__begin_change(struct database *database, const char *format, ...) PRINTF_LIKE(2, 3);

void database__clear(struct database *database);

#endif
