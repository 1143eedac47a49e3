#define ZLIB_CONST
#include "helpers/push/server.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/escape.h"
#include "base/log.h"
#include "base/util.h"

#define CONNECT_SECONDS 10L
#define SILENT_SECONDS	300L
#define POLL_MS		1000

#define GZIP_WINDOW	(MAX_WBITS + 16)
#define GZIP_MEMORY	8
#define DEFLATE_STEP	(64 * KIB)
#define SEND_AT		MIB /* A smaller body goes in one piece, with its length. */
#define ANSWER_MAX	(4 * MIB)
#define FAILURE_COLUMNS 480

struct server {
	CURLM *multi;
	CURL *easy;
	struct curl_slist *headers;
	char *url;
	struct strbuf settings; /* the query of every request */
	struct strbuf address;	/* of this one */

	z_stream gzip;
	struct strbuf body; /* compressed */
	size_t sent;	    /* of that */
	bool is_running, is_paused, is_body_whole;

	struct strbuf answer;
	char curl_error[CURL_ERROR_SIZE];
	struct server_failure failure;
};

static bool has_part(CURLU *url, CURLUPart part)
{
	char *text = NULL;
	const bool has = !curl_url_get(url, part, &text, 0);

	curl_free(text);
	return has;
}

/* No message repeats the URL until it is known to have no password. */
static int parse_url(struct server *server, const char *text)
{
	CURLU *url = curl_url();
	int err = url ? 0 : -ENOMEM;

	if (!err && ((strncmp(text, "http://", strlen("http://")) != 0 &&
		      strncmp(text, "https://", strlen("https://")) != 0) ||
		     curl_url_set(url, CURLUPART_URL, text, 0)))
		err = log_error(
			-EINVAL,
			"the first operand must be ClickHouse's URL, such as https://HOST:8443 or http://localhost:8123");
	if (!err && (has_part(url, CURLUPART_USER) || has_part(url, CURLUPART_PASSWORD) ||
		     has_part(url, CURLUPART_QUERY) || has_part(url, CURLUPART_FRAGMENT)))
		err = log_error(
			-EINVAL,
			"the URL must have no user, password or query, since anyone can read a command line. Give --user, and --password-file or CLICKHOUSE_PASSWORD");
	if (!err && curl_url_get(url, CURLUPART_URL, &server->url, 0))
		err = -ENOMEM;
	curl_url_cleanup(url);
	return err;
}

static size_t give_body(char *buffer, size_t size, size_t count, void *ctx)
{
	struct server *server = ctx;
	const size_t given = MIN(size * count, server->body.size - server->sent);

	memcpy(buffer, server->body.data + server->sent, given);
	server->sent += given;
	server->is_paused = !given && !server->is_body_whole;
	return server->is_paused ? CURL_READFUNC_PAUSE : given;
}

static size_t take_answer(char *data, size_t size, size_t count, void *ctx)
{
	struct strbuf *answer = ctx;

	strbuf__add(answer, data, size * count);
	return answer->err || answer->size > ANSWER_MAX ? 0 : size * count;
}

static int configure(struct server *server, const struct server_opts *opts)
{
	CURL *easy = server->easy;

	server->headers = curl_slist_append(NULL, "Content-Encoding: gzip");
	if (!server->headers || !curl_slist_append(server->headers, "Expect:") ||
	    !curl_slist_append(server->headers, "Content-Type: application/octet-stream"))
		return -ENOMEM;
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, server->headers);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, "weft");
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, server->curl_error);
	curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
	curl_easy_setopt(easy, CURLOPT_READDATA, server);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_answer);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, &server->answer);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS);
	if (opts->ca_file) {
		curl_easy_setopt(easy, CURLOPT_CAINFO, opts->ca_file);
		curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	}
	if (opts->user || opts->password) {
		curl_easy_setopt(easy, CURLOPT_USERNAME, opts->user ?: "default");
		curl_easy_setopt(easy, CURLOPT_PASSWORD, opts->password ?: "");
	}
	/* Otherwise an error may come after a status of 200. */
	strbuf__puts(&server->settings, "wait_end_of_query=1");
	return server->settings.err;
}

int server__new(const struct server_opts *opts, struct server **server)
{
	struct server *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->multi = curl_multi_init();
	made->easy = curl_easy_init();
	if (!made->multi || !made->easy ||
	    deflateInit2(&made->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
			 Z_DEFAULT_STRATEGY))
		err = -ENOMEM;
	else
		err = parse_url(made, opts->url) ?: configure(made, opts);
	if (err)
		server__delete(made);
	else
		*server = made;
	return err;
}

static void stop(struct server *server)
{
	if (server->is_running)
		curl_multi_remove_handle(server->multi, server->easy);
	server->is_running = server->is_paused = false;
}

void server__delete(struct server *server)
{
	if (!server)
		return;
	stop(server);
	curl_easy_cleanup(server->easy);
	curl_multi_cleanup(server->multi);
	curl_slist_free_all(server->headers);
	curl_free(server->url);
	deflateEnd(&server->gzip);
	strbuf__free(&server->settings);
	strbuf__free(&server->address);
	strbuf__free(&server->body);
	strbuf__free(&server->answer);
	free(server);
}

const char *server__url(const struct server *server)
{
	return server->url;
}

const struct server_failure *server__failure(const struct server *server)
{
	return &server->failure;
}

int server__set(struct server *server, const char *setting)
{
	if (!strstr(strbuf__text(&server->settings), setting))
		strbuf__printf(&server->settings, "&%s", setting);
	return server->settings.err;
}

/* Those that ClickHouse's own clients try again, and those of a shard that is away. */
static bool code_may_pass(unsigned int code)
{
	static const unsigned int codes[] = {
		3,   /* UNEXPECTED_END_OF_FILE */
		32,  /* ATTEMPT_TO_READ_AFTER_EOF */
		159, /* TIMEOUT_EXCEEDED */
		202, /* TOO_MANY_SIMULTANEOUS_QUERIES */
		203, /* NO_FREE_CONNECTION */
		209, /* SOCKET_TIMEOUT */
		210, /* NETWORK_ERROR */
		241, /* MEMORY_LIMIT_EXCEEDED */
		242, /* TABLE_IS_READ_ONLY */
		252, /* TOO_MANY_PARTS */
		279, /* ALL_CONNECTION_TRIES_FAILED */
		319, /* UNKNOWN_STATUS_OF_INSERT */
		425, /* SYSTEM_ERROR */
		999, /* KEEPER_EXCEPTION */
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		if (code == codes[i])
			return true;
	}
	return false;
}

static bool transfer_may_pass(CURLcode result)
{
	return result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_CONNECT ||
	       result == CURLE_OPERATION_TIMEDOUT || result == CURLE_SEND_ERROR ||
	       result == CURLE_RECV_ERROR || result == CURLE_GOT_NOTHING ||
	       result == CURLE_PARTIAL_FILE || result == CURLE_SEND_FAIL_REWIND ||
	       result == CURLE_HTTP2 || result == CURLE_HTTP2_STREAM;
}

/* As from a proxy before it. */
static bool status_may_pass(long status)
{
	return status == 408 || status == 429 || (status >= 502 && status <= 504);
}

static int fail(struct server *server, bool may_pass, const char *before, const char *text)
{
	struct strbuf shown = { 0 };

	escape__terminal_within(&shown, text, FAILURE_COLUMNS);
	snprintf(server->failure.text, sizeof(server->failure.text), "%s%s", before,
		 strbuf__text(&shown));
	strbuf__free(&shown);
	server->failure.has_failed = true;
	server->failure.may_pass = may_pass;
	return -EIO;
}

static int judge(struct server *server, CURLcode result)
{
	char *answer = (char *)strbuf__text(&server->answer);
	const char *code = strstr(answer, "Code: ");
	char before[sizeof("HTTP status -9223372036854775808: ")];
	long status = 0;

	curl_easy_getinfo(server->easy, CURLINFO_RESPONSE_CODE, &status);
	if (result && status < 300)
		return fail(server, transfer_may_pass(result), "",
			    *server->curl_error ? server->curl_error : curl_easy_strerror(result));
	if (status == 200)
		return server->is_body_whole && server->sent == server->body.size ?
			       0 :
			       fail(server, true, "", "it answered before it had all the data");
	for (char *at = answer; (at = strchr(at, '\n'));)
		*at = ' ';
	server->failure.code = code ? (unsigned int)strtoul(code + strlen("Code: "), NULL, 10) : 0;
	snprintf(before, sizeof(before), "HTTP status %ld: ", status);
	if (server->failure.code)
		return fail(server, code_may_pass(server->failure.code), "", code);
	return fail(server, status_may_pass(status), before, answer);
}

static int start(struct server *server)
{
	const bool is_whole = server->is_body_whole;

	server->curl_error[0] = '\0';
	curl_easy_setopt(server->easy, CURLOPT_URL, strbuf__text(&server->address));
	curl_easy_setopt(server->easy, CURLOPT_POSTFIELDSIZE_LARGE,
			 is_whole ? (curl_off_t)server->body.size : (curl_off_t)-1);
	curl_easy_setopt(server->easy, CURLOPT_POSTFIELDS, is_whole ? server->body.data : NULL);
	server->sent = is_whole ? server->body.size : 0;
	server->is_running = !curl_multi_add_handle(server->multi, server->easy);
	return server->is_running ? 0 : -ENOMEM;
}

/* Until the body so far has left, or with a whole one until the answer is in. */
static int send_body(struct server *server)
{
	int running = 1, left, err = server->is_running ? 0 : start(server);
	const CURLMsg *done;

	if (!err && server->is_paused) {
		server->is_paused = false;
		curl_easy_pause(server->easy, CURLPAUSE_CONT);
	}
	while (!err && !curl_multi_perform(server->multi, &running) && running &&
	       !server->is_paused)
		curl_multi_poll(server->multi, NULL, 0, POLL_MS, NULL);
	if (err || (running && server->is_paused)) {
		server->body.size = server->sent = 0;
		return err;
	}
	done = curl_multi_info_read(server->multi, &left);
	err = done ? judge(server, done->data.result) : -ENOMEM;
	stop(server);
	return err;
}

static int compress_more(struct server *server, const void *data, size_t size, int flush)
{
	struct strbuf *body = &server->body;

	server->gzip.next_in = data;
	server->gzip.avail_in = (unsigned int)size;
	do {
		if (!strbuf__reserve(body, DEFLATE_STEP))
			return -ENOMEM;
		server->gzip.next_out = (unsigned char *)body->data + body->size;
		server->gzip.avail_out = DEFLATE_STEP;
		deflate(&server->gzip, flush);
		body->size += DEFLATE_STEP - server->gzip.avail_out;
	} while (!server->gzip.avail_out);
	return 0;
}

int server__begin_insert(struct server *server, const char *statement)
{
	char *query = statement ? curl_easy_escape(server->easy, statement, 0) : NULL;

	stop(server);
	deflateReset(&server->gzip);
	server->body.size = server->sent = server->answer.size = server->address.size = 0;
	server->is_body_whole = false;
	server->failure = (struct server_failure){ 0 };
	strbuf__printf(&server->address, "%s?%s%s%s", server->url, strbuf__text(&server->settings),
		       query ? "&query=" : "", query ?: "");
	curl_free(query);
	return statement && !query ? -ENOMEM : server->address.err;
}

int server__write(struct server *server, const void *data, size_t size)
{
	const int err = server->failure.has_failed ? -EIO :
						     compress_more(server, data, size, Z_NO_FLUSH);

	return err || server->body.size < SEND_AT ? err : send_body(server);
}

int server__end_insert(struct server *server)
{
	server->is_body_whole = true;
	return server->failure.has_failed		? -EIO :
	       compress_more(server, NULL, 0, Z_FINISH) ?:
							  send_body(server);
}

int server__run(struct server *server, const char *statement, const char **answer)
{
	const int err = server__begin_insert(server, NULL)			    ?:
				server__write(server, statement, strlen(statement)) ?:
				server__end_insert(server);

	if (answer)
		*answer = strbuf__text(&server->answer);
	return err;
}

void escape__clickhouse(struct strbuf *out, const char *text)
{
	strbuf__putc(out, '\'');
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (isalnum(*c) || strchr("-_.", *c))
			strbuf__putc(out, (char)*c);
		else
			strbuf__printf(out, "\\x%02x", *c);
	}
	strbuf__putc(out, '\'');
}
