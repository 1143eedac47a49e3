/* The runner: picks the tests, forks each one and prints TAP. */
#include "harness/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "ui/messages.h"

#define EXIT_SKIPPED	 4
#define TIMEOUT_SECONDS	 120
#define EMULATION_FACTOR 10
#define SLOW_SECONDS	 5

enum outcome {
	PASSED,
	FAILED,
	SKIPPED,
	NR_OUTCOMES
};

/* Shared memory, so that a check counts even in a child of the test. */
struct verdict {
	bool failed;
	bool skipped;
	char skip_reason[200];
};

/* Constructors, assertions and signal handlers have no argument to find this through. */
static struct {
	struct test *first;
	struct test *last;
	struct verdict *verdict;
	char dir[PATH_MAX];
	char tests_dir[PATH_MAX]; /* found at the start: a test may change its view of the files */
	volatile sig_atomic_t test_pid;
} runner;

void test__register(struct test *test)
{
	if (runner.last)
		runner.last->next = test;
	else
		runner.first = test;
	runner.last = test;
}

void test__fail(const char *where, const char *format, ...)
{
	va_list args;

	runner.verdict->failed = true;
	fprintf(stderr, "%s: ", where);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
}

void test__skip(const char *format, ...)
{
	va_list args;

	runner.verdict->skipped = true;
	va_start(args, format);
	vsnprintf(runner.verdict->skip_reason, sizeof(runner.verdict->skip_reason), format, args);
	va_end(args);
	_exit(EXIT_SUCCESS);
}

/* Not exit(): a test that stops half-way leaks, and a leak report would bury the cause. */
void test__abort(void)
{
	_exit(EXIT_FAILURE);
}

const char *test__dir(void)
{
	return runner.dir;
}

const char *test__built(const char *name)
{
	const int length = strrchr(runner.tests_dir, '/') - runner.tests_dir;
	const char *other = getenv("WEFT_UNDER_TEST");

	if (other && !strcmp(name, "weft"))
		return other;
	return test__format("%.*s/%s", length, runner.tests_dir, name);
}

/* A guest of another architecture has the host's tools too, since there is no host for it. */
static bool stands_in_for_host(void)
{
	return test__in_vm() && getenv("WEFT_TEST_HOST");
}

void test__set_timeout(unsigned int seconds)
{
	alarm(seconds * (stands_in_for_host() ? EMULATION_FACTOR : 1));
}

bool test__in_vm(void)
{
	return getenv("WEFT_TEST_VM");
}

__attribute__((noreturn)) static void die(const char *what)
{
	printf("Bail out! %s: %s\n", what, strerror(errno));
	exit(EXIT_FAILURE);
}

/* A test leads its own process group, which the terminal's Ctrl-C does not reach. */
static void interrupt(int number)
{
	if (runner.test_pid)
		kill(-runner.test_pid, SIGKILL);
	signal(number, SIG_DFL);
	raise(number);
}

__attribute__((noreturn)) static void enter_test(const struct test *test, int log)
{
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	if (setpgid(0, 0) || chdir(runner.dir) || !freopen("/dev/null", "r", stdin) ||
	    dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
		FAIL("cannot set up the test: %s", strerror(errno));
	test__set_timeout(TIMEOUT_SECONDS);
	test->run();
	exit(EXIT_SUCCESS);
}

static int fork_test(const struct test *test, int log)
{
	siginfo_t info;
	pid_t pid = fork();
	int status;

	if (pid < 0)
		die("fork");
	if (!pid)
		enter_test(test, log);
	runner.test_pid = pid;

	/* End what the test left running while the zombie still holds the group's id. */
	if (waitid(P_PID, pid, &info, WEXITED | WNOWAIT))
		die("waitid");
	kill(-pid, SIGKILL);
	runner.test_pid = 0;
	if (waitpid(pid, &status, 0) < 0)
		die("waitpid");
	return status;
}

static int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	(void)stat;
	(void)type;
	(void)walk;
	return remove(path);
}

static void print_log(FILE *log)
{
	char *line = NULL;
	size_t size = 0;

	rewind(log);
	while (getline(&line, &size, log) > 0)
		printf("# %.*s\n", (int)strcspn(line, "\n"), line);
	free(line);
}

static enum outcome report(const struct test *test, int number, int status, FILE *log)
{
	bool failed = status || runner.verdict->failed;

	if (failed || getenv("WEFT_TEST_VERBOSE"))
		print_log(log);
	if (WIFSIGNALED(status))
		printf("# %s\n",
		       WTERMSIG(status) == SIGALRM ? "Timed out" : strsignal(WTERMSIG(status)));
	if (failed) {
		printf("not ok %d %s\n", number, test->name);
		return FAILED;
	}
	if (runner.verdict->skipped) {
		printf("ok %d %s # SKIP %s\n", number, test->name, runner.verdict->skip_reason);
		return SKIPPED;
	}
	printf("ok %d %s\n", number, test->name);
	return PASSED;
}

static enum outcome run_test(const struct test *test, int number)
{
	FILE *log = fdopen(memfd_create("test-log", MFD_CLOEXEC), "a+");
	const char *tmp = getenv("TMPDIR");
	const time_t start = time(NULL);
	enum outcome outcome;

	if (!log)
		die("memfd_create");
	snprintf(runner.dir, sizeof(runner.dir), "%s/weft-test-XXXXXX", tmp ? tmp : "/tmp");
	if (!mkdtemp(runner.dir))
		die(runner.dir);
	memset(runner.verdict, 0, sizeof(*runner.verdict));

	outcome = report(test, number, fork_test(test, fileno(log)), log);
	if (time(NULL) - start > SLOW_SECONDS)
		printf("# That took %.0f s\n", difftime(time(NULL), start));

	nftw(runner.dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	fclose(log);
	return outcome;
}

static bool is_selected(const struct test *test, char *const *words)
{
	if (test->place == (test__in_vm() ? TEST_ON_HOST : TEST_IN_VM) && !stands_in_for_host())
		return false;
	if (!*words)
		return true;
	for (; *words; words++) {
		if (strstr(test->name, *words) || strstr(basename(test->file), *words))
			return true;
	}
	return false;
}

int main(int argc, char **argv)
{
	int counts[NR_OUTCOMES] = { 0 };
	int planned = 0, number = 0;

	log__use(&messages_on_stderr);
	setvbuf(stdout, NULL, _IOLBF, 0);
	runner.verdict = mmap(NULL, sizeof(*runner.verdict), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (runner.verdict == MAP_FAILED)
		die("mmap");
	if (!realpath("/proc/self/exe", runner.tests_dir))
		die("/proc/self/exe");
	*strrchr(runner.tests_dir, '/') = '\0';
	signal(SIGINT, interrupt);
	signal(SIGTERM, interrupt);
	/* No test may reach a server that it has not started. */
	unsetenv("DEBUGINFOD_URLS");

	for (const struct test *test = runner.first; test; test = test->next)
		planned += is_selected(test, argv + 1);
	printf("TAP version 13\n1..%d\n", planned);
	if (!planned && argc > 1)
		printf("# No test or file has such a name.\n");
	for (const struct test *test = runner.first; test; test = test->next) {
		if (is_selected(test, argv + 1))
			counts[run_test(test, ++number)]++;
	}
	printf("# %d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED],
	       counts[SKIPPED]);

	if (counts[FAILED])
		return EXIT_FAILURE;
	return counts[SKIPPED] && !counts[PASSED] ? EXIT_SKIPPED : EXIT_SUCCESS;
}
