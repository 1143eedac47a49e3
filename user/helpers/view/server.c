#include "helpers/view/server.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <unistd.h>

#include "export/html/document.h"
#include "helpers/view/memo.h"

#define TOKEN_BYTES	16
#define CONNECTIONS_MAX 64
#define IDLE_SECONDS	300

/* Bounds a request's address and headers. The address may list thousands of threads. */
#define REQUEST_SIZE_MAX MIB

/* What a job returns for a question that asks for what is not there. */
#define STATUS_BAD_QUESTION 2

#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_JSON "application/json"
#define TYPE_TEXT "text/plain; charset=utf-8"

struct server {
	const struct subject *subject;
	struct jobs *jobs;
	struct MHD_Daemon *daemon;
	char host[sizeof("127.0.0.1:65535")];
	char root[sizeof("//") + (size_t)2 * TOKEN_BYTES]; /* the token, between slashes */
	char address[80];
	struct strbuf document;
	struct memo memo;
};

/* One request, from its headers to the end of its response. */
struct exchange {
	struct server *server;
	struct MHD_Connection *connection;
	struct inquiry inquiry;
	struct job job;
	unsigned int code; /* once the body is there */
	struct strbuf body;
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int code,
			       const char *type, const char *body, size_t size)
{
	const char *const headers[][2] = {
		{ MHD_HTTP_HEADER_CONTENT_TYPE, type },
		{ MHD_HTTP_HEADER_ALLOW, "GET, HEAD" },
		{ MHD_HTTP_HEADER_CACHE_CONTROL, "no-store" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "X-Frame-Options", "DENY" },
	};
	struct MHD_Response *response = MHD_create_response_from_buffer(size, (void *)body,
									MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result = response ? MHD_YES : MHD_NO;

	for (size_t i = 0; result && i < ARRAY_SIZE(headers); i++)
		result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
	if (result)
		result = MHD_queue_response(connection, code, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int code, const char *why)
{
	return respond(connection, code, TYPE_TEXT, why, strlen(why));
}

static enum MHD_Result send_body(struct exchange *exchange)
{
	const char *text = strbuf__text(&exchange->body);

	return respond(exchange->connection, exchange->code, *text == '{' ? TYPE_JSON : TYPE_TEXT,
		       text, exchange->body.size);
}

static int answer_in_job(void *ctx, struct strbuf *out)
{
	struct exchange *exchange = ctx;

	return inquiry__answer(&exchange->inquiry, out) ? EXIT_SUCCESS : STATUS_BAD_QUESTION;
}

static void take_answer(void *ctx, int status, struct strbuf *out)
{
	struct exchange *exchange = ctx;

	if (status == EXIT_SUCCESS || status == STATUS_BAD_QUESTION) {
		exchange->code = status ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_OK;
		exchange->body = *out;
		*out = (struct strbuf){ 0 };
	} else {
		exchange->code = MHD_HTTP_INTERNAL_SERVER_ERROR;
		strbuf__puts(
			&exchange->body,
			"The process that was to answer this has ended. It may have run out of memory.\n");
	}
	if (!status && inquiry__is_lasting(&exchange->inquiry))
		memo__keep(&exchange->server->memo, &exchange->inquiry.key, &exchange->body);
	MHD_resume_connection(exchange->connection);
}

static enum MHD_Result take_parameter(void *ctx, enum MHD_ValueKind kind UNUSED, const char *name,
				      const char *value)
{
	struct exchange *exchange = ctx;
	const char *wrong = inquiry__take(&exchange->inquiry, name, value ?: "");

	if (!wrong)
		return MHD_YES;
	exchange->code = MHD_HTTP_BAD_REQUEST;
	strbuf__printf(&exchange->body, "'%.40s' %s.\n", name, wrong);
	return MHD_NO;
}

static enum MHD_Result ask(struct exchange *exchange, const char *route)
{
	struct MHD_Connection *connection = exchange->connection;
	struct server *server = exchange->server;
	const struct strbuf *kept;

	if (!inquiry__begin(&exchange->inquiry, server->subject, route))
		return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such page.\n");
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, exchange);
	if (exchange->code)
		return send_body(exchange);
	kept = memo__find(&server->memo, &exchange->inquiry.key);
	if (kept)
		return respond(connection, MHD_HTTP_OK, TYPE_JSON, kept->data, kept->size);

	exchange->job = (struct job){
		inquiry__is_slow(&exchange->inquiry) ? JOB_SLOW : JOB_QUICK,
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
		answer_in_job,
		take_answer,
		exchange,
	};
	if (jobs__add(server->jobs, &exchange->job))
		return MHD_NO;
	MHD_suspend_connection(connection);
	return MHD_YES;
}

/* Takes as long wherever they differ. */
static bool has_token(const struct server *server, const char *path)
{
	const size_t size = strlen(server->root);
	char difference = 0;

	if (strnlen(path, size) < size)
		return false;
	for (size_t i = 0; i < size; i++)
		difference = (char)(difference | (path[i] ^ server->root[i]));
	return !difference;
}

/* Any web page can send a request here, under a name of its own that resolves to this address. */
static bool is_for_us(const struct server *server, struct MHD_Connection *connection)
{
	const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
						       MHD_HTTP_HEADER_HOST);

	return host && !strcmp(host, server->host);
}

static enum MHD_Result admit(struct server *server, struct MHD_Connection *connection,
			     const char *path, const char *method, void **state)
{
	struct exchange *exchange;

	if (!is_for_us(server, connection) || !has_token(server, path))
		return refuse(
			connection, MHD_HTTP_FORBIDDEN,
			"Open the whole address that weft view has printed. A tunnel must keep its port.\n");
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
			      "Nothing here can be changed.\n");
	*state = exchange = calloc(1, sizeof(*exchange));
	if (!exchange)
		return MHD_NO;
	exchange->server = server;
	exchange->connection = connection;
	return MHD_YES;
}

/* Called for the headers, for any body, at the end of the request, and again after a job. */
static enum MHD_Result on_request(void *ctx, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version UNUSED,
				  const char *upload UNUSED, size_t *upload_size, void **state)
{
	struct exchange *exchange = *state;
	struct server *server = ctx;

	if (!exchange)
		return admit(server, connection, path, method, state);
	if (*upload_size) {
		*upload_size = 0;
		return MHD_YES;
	}
	if (exchange->code)
		return send_body(exchange);
	path += strlen(server->root);
	if (*path)
		return ask(exchange, path);
	return respond(connection, MHD_HTTP_OK, TYPE_HTML, server->document.data,
		       server->document.size);
}

static void on_completion(void *ctx UNUSED, struct MHD_Connection *connection UNUSED, void **state,
			  enum MHD_RequestTerminationCode how UNUSED)
{
	struct exchange *exchange = *state;

	if (!exchange)
		return;
	inquiry__clear(&exchange->inquiry);
	strbuf__free(&exchange->body);
	free(exchange);
}

static int make_document(struct server *server)
{
	const struct subject *subject = server->subject;
	const struct replay_opts opts = { .readable = !subject->native };
	struct answers answers;
	struct replay replay;
	int err = replay__begin(&replay, &subject->capture, &opts);

	answers__begin(&answers, subject->capture.info);
	answers__describe_capture(&answers, &replay,
				  subject->before.reader ? &subject->before : NULL);
	if (!err)
		err = answers__end(&answers);
	document__add_start(&server->document, true);
	strbuf__puts(&server->document, strbuf__text(&answers.out));
	document__add_end(&server->document);
	answers__clear(&answers);
	replay__end(&replay);
	return err ?: server->document.err;
}

static int make_address(struct server *server, uint16_t port)
{
	uint64_t token[TOKEN_BYTES / sizeof(uint64_t)];

	if (getrandom(token, sizeof(token), 0) != sizeof(token))
		return log_error(-errno, "cannot get random bytes: %m");
	snprintf(server->root, sizeof(server->root), "/%016" PRIx64 "%016" PRIx64 "/", token[0],
		 token[1]);
	snprintf(server->host, sizeof(server->host), "127.0.0.1:%u", port);
	snprintf(server->address, sizeof(server->address), "http://%s%s", server->host,
		 server->root);
	return 0;
}

/* Returns the socket, and gives the port that it has. The library would not say why it failed. */
static int listen_on(uint16_t *port)
{
	struct sockaddr_in address = { AF_INET, htons(*port), { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int err;

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, (struct sockaddr *)&address, sizeof(address)) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) })) {
		*port = ntohs(address.sin_port);
		return fd;
	}
	err = log_error(-errno, "cannot listen on 127.0.0.1:%u: %m%s", *port,
			*port ? ". Leave out --port for any free one" : "");
	if (fd >= 0)
		close(fd);
	return err;
}

static int start(struct server *server, uint16_t port)
{
	const int fd = listen_on(&port);

	if (fd < 0)
		return fd;
	server->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
					  on_request, server, MHD_OPTION_LISTEN_SOCKET, fd,
					  MHD_OPTION_NOTIFY_COMPLETED, on_completion, NULL,
					  MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
					  MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
					  MHD_OPTION_CONNECTION_MEMORY_LIMIT,
					  (size_t)REQUEST_SIZE_MAX, MHD_OPTION_END);
	if (!server->daemon)
		return log_error(-errno, "cannot start the HTTP server: %m");
	return make_address(server, port);
}

int server__new(const struct subject *subject, struct jobs *jobs, uint16_t port,
		struct server **server)
{
	struct server *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->subject = subject;
	made->jobs = jobs;
	err = make_document(made);
	if (!err)
		err = start(made, port);
	if (err) {
		server__delete(made);
		return err;
	}
	*server = made;
	return 0;
}

void server__delete(struct server *server)
{
	if (!server)
		return;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	strbuf__free(&server->document);
	memo__clear(&server->memo);
	free(server);
}

const char *server__address(const struct server *server)
{
	return server->address;
}

int server__run(struct server *server, int stop_fd)
{
	struct pollfd fds[] = {
		{ stop_fd, POLLIN },
		{ MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN },
	};
	int err = 0;

	while (!err && !fds[0].revents) {
		MHD_UNSIGNED_LONG_LONG timeout_ms;

		MHD_run(server->daemon);
		if (!MHD_get_timeout(server->daemon, &timeout_ms))
			timeout_ms = INT_MAX;
		err = jobs__poll(server->jobs, fds, ARRAY_SIZE(fds), (int)MIN(timeout_ms, INT_MAX));
	}
	return err;
}
