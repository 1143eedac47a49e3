/* A ClickHouse server, through its HTTP interface. One request is under way at a time. */
#ifndef WEFT_HELPERS_PUSH_SERVER_H
#define WEFT_HELPERS_PUSH_SERVER_H

#include "base/strbuf.h"

struct server;

/* Any but the first may be NULL. */
struct server_opts {
	const char *url;
	const char *user, *password;
	const char *ca_file;
};

/* Sends nothing yet. Returns -EINVAL for a URL that is of no use. */
int server__new(const struct server_opts *opts, struct server **server);
void server__delete(struct server *server);

/* For messages. */
const char *server__url(const struct server *server);

/* For every later request: "NAME=VALUE", neither of which needs escaping. */
int server__set(struct server *server, const char *setting);

/* These return -EIO, unreported, if the request fails. server__failure() then says why. */

/* The answer is in TabSeparated, and lasts until the next request. It may be NULL. */
int server__run(struct server *server, const char *statement, const char **answer);

/* The statement ends in its FORMAT. Data is compressed, and sent as it comes. */
int server__begin_insert(struct server *server, const char *statement);
int server__write(struct server *server, const void *data, size_t size);
int server__end_insert(struct server *server);

/* ClickHouse's codes, as far as a caller tells them apart. */
enum server_code {
	CODE_DUPLICATE_COLUMN = 15,
	CODE_ILLEGAL_COLUMN = 44,
	CODE_TABLE_ALREADY_EXISTS = 57,
	CODE_UNKNOWN_TABLE = 60,
	CODE_UNKNOWN_DATABASE = 81,
	CODE_DATABASE_ALREADY_EXISTS = 82,
};

struct server_failure {
	bool has_failed;
	bool may_pass;	   /* so that it is worth another try */
	unsigned int code; /* ClickHouse's; or 0 */
	char text[2048];   /* fit for a terminal */
};

/* Of the last request. */
const struct server_failure *server__failure(const struct server *server);

/* Appends any bytes as a string literal, of which only letters, digits and a few signs are bare. */
void escape__clickhouse(struct strbuf *out, const char *text);

#endif
