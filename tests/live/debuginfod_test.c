/* Debug files from a server of the test's own, which has a network to itself. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "live/live.h"

#define URL "http://127.0.0.1:8002"

static const char program[] = "#include <unistd.h>\n"
			      "static void nap(void) {\n"
			      "	usleep(20000);\n"
			      "}\n"
			      "int main(void) { nap(); }\n";

/* Serves the directory, and logs each request with the uid of the socket that it came from. */
static const char server[] =
	"import fcntl, http.server, socket, struct\n"
	"SIOCSIFFLAGS, IFF_UP = 0x8914, 1\n"
	"fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack('16sH22x', b'lo', IFF_UP))\n"
	"class Handler(http.server.SimpleHTTPRequestHandler):\n"
	"    def log_request(self, code):\n"
	"        port = ':%04X' % self.client_address[1]\n"
	"        rows = [line.split() for line in open('/proc/net/tcp')]\n"
	"        uid = next(row[7] for row in rows if row[1].endswith(port))\n"
	"        with open('requests', 'a') as log:\n"
	"            print('uid', uid, int(code), self.path, file=log)\n"
	"server = http.server.socketserver.TCPServer(('127.0.0.1', 8002), Handler)\n"
	"print('ready', flush=True)\n"
	"server.serve_forever()\n";

/* Leaves a stripped ./app, and gives the directory in which the server has its files. */
static const char *serve_app(void)
{
	const char *directory;

	live__require_root();
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	test__write_file("app.c", program, strlen(program));
	directory =
		RUN_OK("sh", "-ec",
		       "gcc -g -o app app.c; : >requests;"
		       "d=buildid/$(readelf -n app | awk '/Build ID/ { print $3 }'); mkdir -p $d;"
		       "objcopy --only-keep-debug app $d/debuginfo; strip app;"
		       "cp app $d/executable; printf $d")
			->out;
	command__await_output(command__start(ARGV("/usr/bin/python3", "-c", server)), "ready");
	/* Whatever this machine has set, nothing may take a request elsewhere. */
	setenv("no_proxy", "*", true);
	unsetenv("DEBUGINFOD_CACHE_PATH");
	unsetenv("SUDO_UID");
	return directory;
}

static bool has_names(void)
{
	return strstr(WEFT_OK("stacks", "--json")->out, "\"main\",\"nap\"");
}

static const char *requests(void)
{
	return test__read_file("requests", NULL);
}

TEST_HOST(record_asks_debuginfod_as_nobody)
{
	const char *directory = serve_app();

	setenv("DEBUGINFOD_URLS", URL, true);
	EXPECT_CONTAINS("debuginfod has the debug file of app", RECORD("-g", "--", "./app")->err);
	EXPECT_TRUE(has_names());
	EXPECT_CONTAINS(test__format("uid 65534 200 /%s/debuginfo\n", directory), requests());
	EXPECT_FALSE(strstr(requests(), "uid 0 "));
	EXPECT_CONTAINS("never asked as root", WEFT("debuginfod", "debuginfo", "abcd")->err);
}

TEST_HOST(a_second_seal_asks_debuginfod_as_whoever_ran_sudo)
{
	const char *directory = serve_app();

	EXPECT_CONTAINS("/app has frames without names", RECORD("-g", "--", "./app")->err);
	EXPECT_STREQ("", requests());

	setenv("DEBUGINFOD_URLS", "http://127.0.0.1:8003", true);
	EXPECT_CONTAINS("going on without debuginfod", WEFT_OK("seal")->err);

	setenv("DEBUGINFOD_URLS", URL, true);
	RUN_OK("env", "-C", directory, "sh", "-ec", "mv debuginfo right; cp /bin/true debuginfo");
	EXPECT_CONTAINS("is not the right one", WEFT_OK("seal")->err);
	EXPECT_FALSE(has_names());

	RUN_OK("env", "-C", directory, "mv", "right", "debuginfo");
	RUN_OK("rm", "app");
	setenv("SUDO_UID", "1", true);
	WEFT_OK("seal", "--lines");
	EXPECT_TRUE(has_names());
	EXPECT_CONTAINS(test__format("uid 1 200 /%s/executable\n", directory), requests());
	EXPECT_STREQ("\tusleep(20000);",
		     row__str(rows__find_int(WEFT_ROWS("lines", "nap", "--off-cpu"), "line", 3),
			      "text"));
}
