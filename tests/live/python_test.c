/* Python's frames, against Python's own account of them, in each release that is at hand. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "live/attach.h"
#include "live/runtimes.h"

#define PYTHON	     "/usr/bin/python3"
#define PYTHONS_MAX  16
#define PARKED_COUNT 6

struct pythons {
	struct command *all[PYTHONS_MAX];
	size_t count;
	const char *pids;
};

static struct pythons start_each(const char *source)
{
	struct pythons started = { .pids = "" };

	for (const char *const *python = runtimes__programs("python", PYTHON); *python; python++) {
		struct command *command = command__start(ARGV(*python, runtimes__source(source)));

		started.pids = test__format("%s%s%d", started.pids, started.count ? "," : "",
					    command->pid);
		started.all[started.count++] = command;
	}
	return started;
}

static void record_calls(const struct pythons *pythons)
{
	struct command *weft = ATTACH("-g", "--stack-on", "syscall:getppid", "-p", pythons->pids);

	live__open_gate();
	for (size_t i = 0; i < pythons->count; i++)
		command__require_success(command__wait(pythons->all[i]));
	attach__finish(weft);
}

static const json_t *stack_of_read(const char *tid)
{
	rows__for_each(row, WEFT_ROWS("stacks", "--off-cpu", "--tid", tid)) {
		if (strstr(json__text(row__get(row, "frames")), "pipe_read"))
			return row;
	}
	FAIL("%s has no stack in a read", tid);
}

static void expect_frames_as_told(const char *account)
{
	int count = 0;

	rows__for_each(told, rows__parse(account)) {
		const json_t *row;
		const char *all;

		if (!json_object_get(told, "tid"))
			continue;
		row = stack_of_read(attach__id(row__int(told, "tid")));
		/* In a throw, 3.9 itself has lost the callers. */
		EXPECT_STREQ(strstr(row__str(told, "frames"), "_bootstrap") ? "root" :
									      "bad-runtime",
			     row__str(row, "ended"));
		EXPECT_STREQ(row__str(told, "frames"), runtimes__managed_frames(row));
		all = json__text(row__get(row, "frames"));
		if (strstr(all, "sort_in_c"))
			EXPECT_CONTAINS("compare", strstr(strstr(all, "sort_in_c"), "qsort") ?: "");
		count++;
	}
	EXPECT_EQ(PARKED_COUNT, count);
}

/* Its threads come innermost frame first. The main one is not parked. */
static void expect_frames_of_py_spy(const char *py_spy, pid_t pid)
{
	const char *dump = RUN_OK(py_spy, "dump", "--json", "--pid", attach__id(pid))->out;
	json_t *threads = test__keep(json_loads(dump, 0, NULL));

	EXPECT_EQ(PARKED_COUNT + 1, rows__count(threads));
	rows__for_each(thread, threads) {
		const char *frames = "";

		if (row__int(thread, "os_thread_id") == pid)
			continue;
		rows__for_each(frame, row__get(thread, "frames"))
			frames = test__format("%s (%s:%d)%s%s", row__str(frame, "name"),
					      basename(row__str(frame, "filename")),
					      (int)row__int(frame, "line"), *frames ? " > " : "",
					      frames);
		EXPECT_STREQ(frames, runtimes__managed_frames(stack_of_read(
					     attach__id(row__int(thread, "os_thread_id")))));
	}
}

TEST_HOST(python_threads_that_sleep_at_the_attach_have_their_frames)
{
	const struct pythons pythons = start_each("parked.py");
	const char *py_spy = test__built("runtimes/py-spy-0.4/bin/py-spy");

	for (size_t i = 0; i < pythons.count; i++)
		command__await_output(pythons.all[i], "parked\": true");
	RECORD("-g", "-p", pythons.pids, "-d", "100ms");
	if (!access(py_spy, X_OK))
		expect_frames_of_py_spy(py_spy, pythons.all[0]->pid);
	live__open_gate();
	for (size_t i = 0; i < pythons.count; i++)
		expect_frames_as_told(command__wait(pythons.all[i])->out);
}

/* It outlives the recording, which reads one long table of lines from it, but not the sealing. */
TEST_HOST(python_frames_need_nothing_of_the_process_and_fold_its_own)
{
	static const char park[] =
		"flock alive unshare --mount $0 $1 >told 2>&1 & "
		"until grep -qs '\"parked' told; do kill -0 $! || exit; sleep 0.02; done";
	const char *out;

	RECORD("-g", "--raw", "--", "sh", "-c", park, PYTHON, runtimes__source("parked.py"));
	live__open_gate();
	RUN_OK("flock", "alive", "true");
	WEFT_OK("seal");
	expect_frames_as_told(test__read_file("told", NULL));
	EXPECT_CONTAINS("CPython 3.", json__text(WEFT_ROWS("info", "--maps")));

	out = WEFT_OK("export", "--format", "folded", "-o", "-")->out;
	EXPECT_CONTAINS(";numbers;<lambda>;__init__;park;read;", out);
	out = WEFT_OK("export", "--format", "folded", "--native", "-o", "-")->out;
	EXPECT_CONTAINS(";_PyEval_EvalFrameDefault;<lambda>;", out);
	EXPECT_CONTAINS("park (parked.py:", WEFT_OK("stacks", "--min-percent", "0")->out);
	EXPECT_CONTAINS("_PyEval_EvalFrameDefault",
			WEFT_OK("sql", "SELECT function FROM frames WHERE folded")->out);
}

TEST_HOST(python_code_that_takes_the_place_of_other_code_has_its_own_name)
{
	const struct pythons pythons = start_each("churn.py");

	record_calls(&pythons);
	for (size_t i = 0; i < pythons.count; i++) {
		json_t *seen = test__keep(json_object());

		rows__for_each(row, WEFT_ROWS("stacks", "--syscalls", "--pid",
					      attach__id(pythons.all[i]->pid)))
			json_object_set(seen, runtimes__managed_frames(row),
					row__get(row, "count"));
		EXPECT_EQ(300, json_object_size(seen));
		for (int number = 100; number < 400; number++)
			EXPECT_EQ(1,
				  row__int(seen,
					   test__format("<module> (churn.py:12) > f%d (s%d.py:%d)",
							number % 150 + 100, number,
							number % 2 + 1)));
	}
}

TEST_HOST(damaged_python_frames_end_a_stack_with_a_reason)
{
	struct command *python = command__start(ARGV(PYTHON, runtimes__source("damaged.py")));
	json_t *stacks;

	record_calls(&(struct pythons){ { python }, 1, attach__id(python->pid) });
	stacks = WEFT_ROWS("stacks", "--syscalls");
	EXPECT_EQ(3, rows__sum(stacks, "count"));
	rows__for_each(row, stacks) {
		EXPECT_STREQ("bad-runtime", row__str(row, "ended"));
		EXPECT_STREQ("call_with_link (damaged.py:16)", runtimes__managed_frames(row));
	}
}

TEST_HOST(record_native_reads_nothing_of_python)
{
	RECORD("--native", "--", PYTHON, "-c", "import time; time.sleep(0.1)");
	EXPECT_STREQ("",
		     runtimes__managed_frames(runtimes__stack_in("--off-cpu", "clock_nanosleep")));
}

TEST_HOST(a_python_that_is_not_known_gets_one_line)
{
	static const char source[] = "const unsigned long Py_Version = 0x036300f0;\n"
				     "char PyCode_Type[8];\n"
				     "void PyEval_EvalFrameEx(void) {}\n"
				     "int usleep(unsigned int);\n"
				     "int main(void) { return usleep(20000); }\n";
	const char *message = "future is CPython 3.99, and gets only native frames";
	const char *said;

	test__write_file("future.c", source, strlen(source));
	RUN_OK("cc", "-rdynamic", "-o", "future", "future.c");
	RUN_OK("cc", "-rdynamic", "-Wl,--hash-style=sysv", "-o", "unhashed", "future.c");
	said = RECORD("-g", "--", "sh", "-c", "./future; ./future; ./unhashed")->err;
	EXPECT_CONTAINS("unhashed is CPython 3.99", said);
	said = strstr(said, message);
	ASSERT_TRUE(said);
	EXPECT_FALSE(strstr(said + 1, message));
	EXPECT_STREQ("", runtimes__managed_frames(runtimes__stack_in("--off-cpu", "usleep")));
}

/* One walk is for the task that runs, and the other for one that sleeps. */
TEST(python_frames_are_read_on_every_kernel)
{
	struct command *python = command__start(
		ARGV(PYTHON, "-S", "-Xutf8", "-c",
		     "import _signal as signal, time\n"
		     "def before(): print('ready', flush=True); signal.sigwait({10})\n"
		     "def after(): time.sleep(0.05)\n"
		     "signal.pthread_sigmask(signal.SIG_BLOCK, {10})\n"
		     "before()\n"
		     "after()\n"));
	struct command *weft;

	command__await_output(python, "ready");
	weft = ATTACH("-g", "-p", attach__id(python->pid));
	ASSERT_EQ(0, kill(python->pid, SIGUSR1));
	command__require_success(command__wait(python));
	attach__finish(weft);
	EXPECT_STREQ("<module> (<string>:5) > before (<string>:2)",
		     runtimes__managed_frames(runtimes__stack_in("--off-cpu", "before")));
	EXPECT_STREQ("<module> (<string>:6) > after (<string>:3)",
		     runtimes__managed_frames(runtimes__stack_in("--off-cpu", "after")));
}
