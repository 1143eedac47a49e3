/* The frames of JavaScript, on each release of Node that is at hand. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/runtimes.h"

#define NATIVES "--allow-natives-syntax"
#define CHURNED 300

#define for_each_node(node) for (const char *const *node = known_nodes(); *node; node++)

/* The machine's own comes first, and on Debian 12 that is Node 18. */
static const char *const *known_nodes(void)
{
	const char *const *nodes = runtimes__programs("nodejs", "/usr/bin/node");
	const long major = strtol(RUN_OK(*nodes, "--version")->out + strlen("v"), NULL, 10);

	nodes += major != 20 && major != 22;
	if (!*nodes)
		SKIP("needs Node 20 or 22, which scripts/fetch-runtimes brings");
	return nodes;
}

static const char *frame_at(const json_t *row, const char *list, const json_t *place)
{
	return json_string_value(json_array_get(row__get(row, list), json_integer_value(place)));
}

/* The functions that a list of places names, with spaces around each. */
static const char *frames_among(const json_t *row, const char *list)
{
	const char *text = " ";

	rows__for_each(place, row__get(row, list))
		text = test__format("%s%s ", text, frame_at(row, "frames", place));
	return text;
}

static void write_text(const char *path, const char *text)
{
	test__write_file(path, text, strlen(text));
}

static void prepare_parking(void)
{
	unlink("main");
	unlink("worker");
	unlink("pipe");
	ASSERT_EQ(0, mkfifo("pipe", 0600));
}

static void expect_parked_frames(void)
{
	const json_t *main = runtimes__stack_in("--off-cpu", "v8::internal::Builtin_AtomicsWait");
	const json_t *worker = runtimes__stack_in("--off-cpu", "parkWorker");
	const char *told = test__format("%s > readSync (node:fs:", test__read_file("worker", NULL));

	EXPECT_STREQ(test__read_file("main", NULL), runtimes__managed_frames(main));
	EXPECT_STREQ("root", row__str(main, "ended"));
	EXPECT_CONTAINS(" outer inner ", frames_among(main, "inlined"));
	/* Debian's library has no symbols for its builtins. */
	EXPECT_CONTAINS(strstr(frames_among(main, "folded"), "libnode.so") ?
				"::Execution::Call libnode.so" :
				" Builtins_JSEntry ",
			frames_among(main, "folded"));
	EXPECT_FALSE(strstr(frames_among(main, "folded"), "Builtin_AtomicsWait"));

	EXPECT_STREQ(told,
		     test__format("%.*s", (int)strlen(told), runtimes__managed_frames(worker)));
	EXPECT_STREQ("root", row__str(worker, "ended"));
	EXPECT_FALSE(strstr(frames_among(worker, "folded"), "uv_fs_read"));
}

TEST_HOST(parked_javascript_has_the_frames_that_v8_gives)
{
	for_each_node(node) {
		prepare_parking();
		RECORD("-g", "--", *node, NATIVES, runtimes__source("parked.js"), "300");
		expect_parked_frames();
	}
}

TEST_HOST(a_builtin_in_cxx_that_calls_javascript_is_not_folded)
{
	static const char script[] =
		"JSON.stringify({ toJSON() {"
		" Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300) } })";
	const json_t *row;

	RECORD("-g", "--", *known_nodes(), "-e", script);
	row = runtimes__stack_in("--off-cpu", "v8::internal::Builtin_JsonStringify");
	EXPECT_CONTAINS("toJSON", runtimes__managed_frames(row));
	EXPECT_CONTAINS("JsonStringifier", frames_among(row, "folded"));
	EXPECT_FALSE(strstr(frames_among(row, "folded"), "Builtin_JsonStringify"));
}

/* After it has told its stack, a thread waits for nothing but what it parks in. */
static void await_parking(pid_t pid)
{
	RUN_OK("sh", "-c",
	       test__format("until [ -e main ] && grep -q pipe_read /proc/%d/task/*/wchan && "
			    "grep -q futex /proc/%d/wchan; do kill -0 %d || exit; sleep 0.01; done",
			    pid, pid, pid));
}

TEST_HOST(javascript_that_sleeps_already_has_its_frames)
{
	for_each_node(node) {
		const struct command *parked;

		prepare_parking();
		parked = command__start(
			ARGV(*node, NATIVES, runtimes__source("parked.js"), "100000"));
		await_parking(parked->pid);
		RECORD("-g", "-d", "200ms", "-p", test__format("%d", parked->pid));
		expect_parked_frames();
	}
}

/* Returns the number of the function of churn.js that a stack has, or 0. */
static long check_churned(const json_t *row)
{
	const char *frames = runtimes__managed_frames(row), *made = strstr(frames, "> f1");
	const long number = made ? strtol(made + strlen("> f"), NULL, 10) : 0;
	long depth = 0, unnamed = 0;

	for (const char *at = frames; (at = strstr(at, "> descend (")); at++)
		depth++;
	/* It is also called to be optimized. */
	if (!made || !depth || !strstr(made, "> globalThis.rest"))
		return 0;
	/* A sample within a collection can find a function half moved. */
	rows__for_each(frame, row__get(row, "frames"))
		unnamed += !strcmp(json_string_value(frame), "[unnamed]");
	EXPECT_GE(number % 8 + 1, depth);
	EXPECT_LE(number % 8 + 1, depth + unnamed);
	/* One that is collected before its source is read has no line. */
	if (!strstr(frames, test__format("> f%ld (s%ld.js:0)", number, number)))
		EXPECT_CONTAINS(test__format("> f%ld (s%ld.js:%ld)", number, number, number + 1),
				frames);
	return number;
}

TEST_HOST(javascript_that_is_freed_or_moved_never_has_anothers_name)
{
	for_each_node(node) {
		bool seen[CHURNED] = { 0 };
		int count = 0, collections = 0;

		RECORD("-g", "-F", "999", "--", *node, NATIVES, "--expose-gc",
		       "--compact-on-every-full-gc", "--no-turbo-inlining",
		       runtimes__source("churn.js"), test__format("%d", CHURNED));
		rows__for_each(row, WEFT_ROWS("stacks", "--wall")) {
			const long number = check_churned(row);

			if (!number)
				continue;
			ASSERT_LT(number - 1000, CHURNED);
			count += !seen[number - 1000];
			seen[number - 1000] = true;
			collections += !!strstr(json_dumps(row__get(row, "frames"), 0),
						"CollectGarbage");
		}
		/* A thread that is preempted for as long as it would wait does not sleep. */
		EXPECT_GT(count, CHURNED / 2);
		EXPECT_GT(collections, 0);
	}
}

TEST_HOST(nearly_all_of_a_run_of_tsc_has_whole_named_stacks)
{
	write_text("input.ts", "export const sizes = ['a', 'bc'].map(text => text.length);\n");
	for_each_node(node) {
		RECORD("-g", "-F", "499", "--", *node, "/usr/bin/tsc", "--noEmit", "--lib", "es5",
		       "input.ts");
		EXPECT_GT((int)runtimes__whole_percent("--on-cpu"), 97);
		EXPECT_GT((int)runtimes__whole_percent("--off-cpu"), 97);
		EXPECT_CONTAINS("createProgram (tsc.js:",
				runtimes__managed_frames(
					runtimes__stack_in("--on-cpu", "parseSourceFile")));
	}
}

TEST_HOST(an_unknown_v8_gets_native_frames_and_one_line)
{
	const char *said;

	write_text("v8.c", "int v8dbg_SmiTag, _ZN2v88internal7Version6major_E = 99,"
			   "_ZN2v88internal7Version6minor_E = 1;\n");
	RUN_OK("cc", "-shared", "-fPIC", "-o", "libv8.so", "v8.c");
	said = RECORD("-g", "--", "env", "LD_PRELOAD=./libv8.so", "sleep", "0.2")->err;
	said = strstr(said, "libv8.so is V8 99.1, and gets only native frames");
	ASSERT_TRUE(said);
	EXPECT_FALSE(strstr(said + 1, "libv8.so"));
	EXPECT_STREQ("root", row__str(runtimes__stack_in("--off-cpu", "clock_nanosleep"), "ended"));
}
