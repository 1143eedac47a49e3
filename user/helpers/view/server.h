/* Serves one subject over HTTP, on 127.0.0.1, to whoever has its address. */
#ifndef WEFT_HELPERS_VIEW_SERVER_H
#define WEFT_HELPERS_VIEW_SERVER_H

#include "helpers/view/inquiry.h"

struct server;

/* A port of 0 is any free one. The subject and the jobs outlive the server. */
int server__new(const struct subject *subject, struct jobs *jobs, uint16_t port,
		struct server **server);

/* The jobs must be done or cancelled by then. */
void server__delete(struct server *server);

/* The whole of it, with its token. */
const char *server__address(const struct server *server);

/* Answers, and runs the jobs, until the descriptor can be read. */
int server__run(struct server *server, int stop_fd);

#endif
