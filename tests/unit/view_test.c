/* What weft view serves, to whom, and what it makes of a bad request. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "harness/page.h"
#include "unit/script.h"

#define ADDRESS_START "http://127.0.0.1:"

struct site {
	struct viewer viewer;
	int port;
	const char *root; /* the token, between slashes */
};

static struct site site_of(struct viewer viewer)
{
	char *root;
	int port;

	ASSERT_EQ(0, strncmp(viewer.address, ADDRESS_START, strlen(ADDRESS_START)));
	port = (int)strtol(viewer.address + strlen(ADDRESS_START), &root, 10);
	return (struct site){ viewer, port, root };
}

static int send_text(const struct site *site, const char *text)
{
	const struct sockaddr_in address = { AF_INET,
					     htons(site->port),
					     { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	ASSERT_EQ(0, connect(fd, (const struct sockaddr *)&address, sizeof(address)));
	ASSERT_EQ(0, write_whole(fd, text, strlen(text)));
	return fd;
}

/* The whole response, which is empty if the server only hangs up. */
static const char *exchange(const struct site *site, const char *request)
{
	FILE *file = fdopen(send_text(site, request), "r");
	char *response = NULL;
	const bool has_any = getdelim(&response, &(size_t){ 0 }, '\0', file) > 0;

	fclose(file);
	test__keep(response);
	return has_any ? response : "";
}

static const char *request_for(const char *method, const char *path, const char *host)
{
	return test__format("%s %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", method, path,
			    host);
}

static const char *own_request(const struct site *site, const char *rest)
{
	return request_for("GET", test__format("%s%s", site->root, rest),
			   test__format("127.0.0.1:%d", site->port));
}

static int code_of(const char *response)
{
	return *response ? (int)strtol(response + strlen("HTTP/1.1 "), NULL, 10) : 0;
}

static int code_for(const struct site *site, const char *rest)
{
	return code_of(exchange(site, own_request(site, rest)));
}

TEST(viewer_serves_only_who_has_its_whole_address)
{
	const char *host;
	struct site site, other;

	script__write(SCRIPT_PLAIN);
	site = site_of(START_VIEWER("weft.data"));
	other = site_of(START_VIEWER("weft.data"));
	host = test__format("127.0.0.1:%d", site.port);
	EXPECT_EQ(34, strlen(site.root));
	EXPECT_CONTAINS(test__format(" 0100007F:%04X 00000000:0000 0A ", site.port),
			RUN_OK("cat", "/proc/net/tcp")->out);
	EXPECT_CONTAINS("<!DOCTYPE html>", exchange(&site, own_request(&site, "")));

	EXPECT_EQ(403, code_of(exchange(&site, request_for("GET", "/", host))));
	EXPECT_EQ(403, code_of(exchange(&site, request_for("GET", "/roll", host))));
	EXPECT_EQ(403, code_of(exchange(&site, request_for("GET", other.root, host))));
	EXPECT_EQ(403, code_of(exchange(&site, request_for("GET", site.root, "127.0.0.1"))));
	EXPECT_EQ(403, code_of(exchange(&site,
					request_for("GET", site.root,
						    test__format("weft.invalid:%d", site.port)))));
	EXPECT_EQ(403,
		  code_of(exchange(&site, test__format("GET %s HTTP/1.0\r\n\r\n", site.root))));
	EXPECT_EQ(405, code_of(exchange(&site, request_for("DELETE", site.root, host))));
	EXPECT_EQ(404, code_for(&site, "weft.data"));
	EXPECT_EQ(404, code_for(&site, "../weft.data"));
	EXPECT_EQ(404, code_for(&site, "%2e%2e%2fweft.data"));

	EXPECT_CONTAINS("Address already in use. Leave out --port",
			WEFT("view", "--no-open", "--port", test__format("%d", site.port))->err);
	viewer__stop(other.viewer);
	viewer__stop(site.viewer);
	other = site_of(START_VIEWER("--port", test__format("%d", site.port)));
	EXPECT_EQ(site.port, other.port);
	viewer__stop(other.viewer);
}

TEST(viewer_outlives_bad_requests)
{
	static const char *const bad[] = {
		"why?from=x",
		"why?from=-1",
		"why?from=99999999999999999999",
		"why?from=2000000",
		"why?from=5&to=5",
		"why?task=1,,2",
		"why?colour=red",
		"why?from",
		"table",
		"table?name=passwd",
		"table?name=threads&sort=nothing",
		"profile?kind=",
		"profile?kind=syscalls",
		"comparison",
		"timeline?cpu=9",
		"timeline?width=99999",
		"span",
		"span?task=1&at=9223372036854775807",
	};
	struct site site;

	script__write(SCRIPT_PLAIN);
	site = site_of(START_VIEWER("weft.data"));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_STREQ(test__format("%s: 400", bad[i]),
			     test__format("%s: %d", bad[i], code_for(&site, bad[i])));
	EXPECT_NE(200, code_of(exchange(&site, "\026\003\001 \377\r\n\r\n")));
	/* One never ends its request, and one leaves before its answer. */
	send_text(&site, "GET /");
	close(send_text(&site, own_request(&site, "summary")));

	/* These are good questions that have no answer. */
	EXPECT_CONTAINS("{\"failed\":true,\"notes\":[\"there is no request 1",
			exchange(&site, own_request(&site, "why?request=1")));
	EXPECT_CONTAINS("no task in this range matches",
			exchange(&site, own_request(&site, "why?task=99")));
	EXPECT_EQ(200, code_for(&site, "timeline?task=99,1,1&cpu=0,0&width=0"));
	EXPECT_CONTAINS("\"sentence\":", exchange(&site, own_request(&site, "why?task=1")));
	EXPECT_CONTAINS("\"sentence\":", exchange(&site, own_request(&site, "why?task=1")));
	viewer__stop(site.viewer);
	EXPECT_STREQ("", site.viewer.command->err);
}

TEST(viewer_opens_a_browser_and_says_why_it_cannot_start)
{
	static const char opener[] = "#!/bin/sh\necho \"$1\" >opened\n";
	struct viewer viewer;

	EXPECT_CONTAINS("cannot open weft.data", WEFT("view")->err);
	EXPECT_EQ(2, WEFT("view", "--port", "65536")->status);
	EXPECT_EQ(2, WEFT("view", "a", "b", "c")->status);
	RUN_OK("cp", test__built("weft"), "alone");
	EXPECT_CONTAINS("needs the program weft-view", RUN("./alone", "view")->err);

	script__write(SCRIPT_PLAIN);
	test__write_file("opener", opener, strlen(opener));
	RUN_OK("install", "-D", "opener", "bin/xdg-open");
	RUN_OK("mkfifo", "opened");
	viewer = viewer__start(ARGV("env", "PATH=bin", test__built("weft"), "view"));
	EXPECT_STREQ(test__format("%s\n", viewer.address), RUN_OK("cat", "opened")->out);
	viewer__stop(viewer);

	viewer = viewer__start(ARGV("env", "PATH=nowhere", test__built("weft"), "view"));
	command__await_message(viewer.command, "Open the address in a browser yourself");
	viewer__stop(viewer);
}
