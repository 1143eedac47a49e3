/* The unwinder against gdb, and on programs as Debian ships them. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "live/live.h"
#include "live/unwind.h"

/* Leaves out the frames that gdb infers from debug information, and which are on no stack. */
static const char backtrace_script[] =
	"frame = gdb.newest_frame()\n"
	"while frame:\n"
	"    if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):\n"
	"        print('frame %x' % frame.pc())\n"
	"    frame = frame.older()\n";

static void await_stop(pid_t pid)
{
	while (!strstr(test__read_file(test__format("/proc/%d/stat", pid), NULL), ") T "))
		usleep(10000);
}

/* The program stops itself. weft takes the stack of a sleeper, and then gdb looks. */
static void expect_frames_of_gdb(const char *const argv[])
{
	struct command *program = command__start(argv);
	const char *pid = test__format("%d", program->pid), *line;
	const struct user_stack *stack;
	unsigned int count = 0;

	await_stop(program->pid);
	stack = &unwind__record(ARGV("--native", "--stack-size", "256K", "-p", pid, "-d", "20ms"))
			 ->last_wait;
	test__write_file("backtrace.py", backtrace_script, strlen(backtrace_script));
	line = RUN_OK("gdb", "-batch", "-nx", "-iex", "set debug-file-directory .", "-iex",
		      "set debuginfod enabled off", "-iex", "set auto-load off", "-p", pid, "-ex",
		      "set backtrace past-main", "-x", "backtrace.py")
		       ->out;
	for (; (line = strstr(line, "\nframe ")); line++, count++) {
		ASSERT_LT(count, stack->count);
		EXPECT_EQ(strtoull(line + strlen("\nframe "), NULL, 16),
			  FRAME_ADDRESS(stack->frames[count]));
	}
	EXPECT_EQ(count, stack->count);
	EXPECT_EQ(END_ROOT, stack->ended);
	kill(program->pid, SIGKILL);
	command__wait(program);
}

TEST_HOST(frames_equal_those_of_gdb)
{
	static const char *const scenes[] = { "big_array", "realigned", "in_handler",
					      "ends_in_call", "odd" };

	live__require_root();
	for (size_t i = 0; i < ARRAY_SIZE(scenes); i++)
		expect_frames_of_gdb(ARGV(live__workload("call_chains"), scenes[i], "stop"));
	expect_frames_of_gdb(ARGV("/usr/bin/perl", "-e", "@a = sort { kill STOP, $$ } 1, 2"));
	expect_frames_of_gdb(
		ARGV("/usr/bin/python3", "-c",
		     "import os; sorted([19], key=lambda n: os.kill(os.getpid(), n))"));
}

static void expect_nearly_all_whole(const struct unwind_tally *tally)
{
	printf("%lu of %lu samples are whole; %lu of %lu stacks need only the cache\n",
	       tally->whole_samples, tally->samples, tally->cached, tally->stacks);
	EXPECT_GE(tally->samples, 200);
	EXPECT_GE(tally->whole_samples * 100, tally->samples * 99);
	EXPECT_GE(tally->cached * 100, tally->stacks * 99);
}

#define SAMPLE(...) unwind__record(ARGV("-F", "2999", "--", __VA_ARGS__))

TEST_HOST(samples_of_gcc_reach_the_root)
{
	static const char input[] = TEST_SOURCE_DIR "/workloads/call_chains.c";

	expect_nearly_all_whole(SAMPLE("gcc", "-O2", "-g", "-D_GNU_SOURCE", input));
}

TEST_HOST(samples_of_python_reach_the_root)
{
	static const char input[] = "import decimal, json, re, zlib\n"
				    "for i in range(150):\n"
				    "    text = json.dumps([{'n': str(n)} for n in range(1000)])\n"
				    "    sorted(json.loads(text), key=lambda row: row['n'])\n"
				    "    zlib.compress(re.sub(r'\\d+', 'x', text).encode())\n"
				    "    decimal.Decimal(i).sqrt()\n";

	expect_nearly_all_whole(SAMPLE("/usr/bin/python3", "-c", input));
}

TEST_HOST(samples_of_perl_reach_the_root)
{
	static const char input[] = "for (1 .. 100) {"
				    "  my %h = map { sprintf('%x', $_), floor($_ / 3) } 1 .. 2000;"
				    "  s/(\\d+)/$1 * 2/ge for sort { $h{$a} <=> $h{$b} } keys %h;"
				    "}";

	expect_nearly_all_whole(SAMPLE("/usr/bin/perl", "-MPOSIX", "-e", input));
}

/* Debian's redis-server is a link to this file, in a package that would also start a service. */
TEST_HOST(samples_of_redis_reach_the_root)
{
	struct command *recorder;

	ASSERT_EQ(0, symlink("/usr/bin/redis-check-rdb", "redis-server"));
	recorder = START_RECORD("-g", "--raw", "-F", "2999", "--", "./redis-server", "--port", "0",
				"--unixsocket", "socket", "--save", "");
	command__await_output(recorder, "ready to accept connections");
	RUN_OK("redis-benchmark", "-s", "socket", "-q", "-n", "40000", "-P", "16", "-r", "10000",
	       "-t", "set,get,lpush,sadd,zadd");
	RUN_OK("redis-cli", "-s", "socket", "shutdown");
	command__require_success(command__wait(recorder));
	expect_nearly_all_whole(unwind__check_and_seal());
}
