/* Go's frames, calls and waits, with the machine's toolchain and each one in build/runtimes. */
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "live/live.h"
#include "live/unwind.h"

#define BUILT	TEST_SOURCE_DIR "/../build/"
#define PROGRAM "./program"

static const char scenes_source[] = TEST_SOURCE_DIR "/workloads/go_scenes.go";
static const char cgo_source[] = TEST_SOURCE_DIR "/workloads/go_and_c.go";

static void for_each_go(void (*check)(const char *go))
{
	glob_t others;

	setenv("GOCACHE", BUILT "gen/go", 1);
	setenv("HOME", test__dir(), 1);
	check("go");
	if (glob(BUILT "runtimes/go-*/bin/go", 0, NULL, &others))
		return;
	for (size_t i = 0; i < others.gl_pathc; i++) {
		printf("with %s\n", others.gl_pathv[i]);
		check(others.gl_pathv[i]);
	}
	globfree(&others);
}

/* The machine's library comes compiled. Any other is compiled here anyway, and so may be PIE. */
static const char *build_mode(const char *go)
{
	return strcmp(go, "go") ? "-buildmode=pie" : "-buildmode=exe";
}

static void build_scenes(const char *go)
{
	unlink(PROGRAM);
	RUN_OK("env", "CGO_ENABLED=0", go, "build", "-ldflags=-s -w", build_mode(go), "-o", PROGRAM,
	       scenes_source);
}

/* "root: outer inner ": why it ended, and its frames. */
static const char *describe(const json_t *row)
{
	const char *text = test__format("%s: ", row__str(row, "ended"));

	rows__for_each(frame, row__get(row, "frames"))
		text = test__format("%s%s ", text, json_string_value(frame));
	return text;
}

/* The vDSO of arm64 has no CFI, so its caller cannot but be a guess. */
static bool is_guessed(const json_t *row)
{
	return json_array_size(row__get(row, "guessed")) && !strstr(describe(row), " __kernel_");
}

/* Some stacks match the first pattern, and nearly all of those match the second, with no guess. */
static void expect_stacks(const json_t *rows, const char *inner, const char *whole)
{
	int64_t all = 0, good = 0;

	rows__for_each(row, (json_t *)rows) {
		if (row__is_null(row, "ended") || fnmatch(inner, describe(row), 0))
			continue;
		all += row__int(row, "total_ns");
		if (!fnmatch(whole, describe(row), 0) && !is_guessed(row))
			good += row__int(row, "total_ns");
		else
			printf("%s\n  is not %s\n", describe(row), whole);
	}
	if (!all)
		FAIL("no stack is like %s", inner);
	EXPECT_GE(good, all * 0.95);
}

/*
 * "function file:line " for each frame of the goroutine that is in a syscall, innermost first. The
 * first is left out, since Go gives the line at which it told its scheduler.
 */
static const char *frames_by_go(char *dump)
{
	const char *frames = "";
	char *rest = strstr(dump, "[syscall");

	ASSERT_TRUE(rest);
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&rest, "\n");
	while (rest && strncmp(rest, "created by", strlen("created by")) != 0) {
		const char *call = strsep(&rest, "\n"), *place = strsep(&rest, "\n");

		ASSERT_TRUE(place && strchr(call, '('));
		frames = test__format("%s%.*s %.*s ", frames, (int)(strrchr(call, '(') - call),
				      call, (int)strcspn(place + 1, " "), place + 1);
	}
	return frames;
}

static void check_parked(const char *go)
{
	static const char query[] =
		"SELECT function, source, line FROM frames WHERE NOT (kernel OR folded) AND stack = "
		"(SELECT stack FROM thread_states WHERE syscall = 'read' AND stack IS NOT NULL "
		"ORDER BY duration_ns DESC LIMIT 1) ORDER BY depth";
	const char *frames = "", *expected;

	build_scenes(go);
	expected = frames_by_go(RECORD("-g", "--", PROGRAM, "parked")->out);
	rows__for_each(row, WEFT_ROWS("sql", query)) {
		const char *function = row__str(row, "function");

		if (!strcmp(function, "syscall.Syscall"))
			frames = "";
		else if (strcmp(function, "runtime.goexit") != 0)
			frames = test__format("%s%s %s:%d ", frames, function,
					      row__str(row, "source"), (int)row__int(row, "line"));
	}
	EXPECT_CONTAINS(" main.inlined ", expected);
	EXPECT_STREQ(expected, frames);
}

static void check_system_stack(void)
{
	const struct unwind_tally *tally =
		unwind__record(ARGV("-F", "3999", "--", PROGRAM, "system"));
	const json_t *rows = WEFT_ROWS("stacks", "--on-cpu");

	EXPECT_GE(tally->whole_samples, tally->samples * 0.95);
	expect_stacks(rows, "* time.now *", "root: * main.readClock time.Now *time.now *");
	expect_stacks(rows, "* runtime.readmemstats_m *",
		      "root: * main.readStats runtime.ReadMemStats runtime.systemstack *");
	expect_stacks(rows, "* runtime.copystack *", "root: runtime.goexit * runtime.morestack *");
}

static void check_calls(void)
{
	const json_t *outer, *inner, *paths;

	RECORD("--calls", "./program:main.traced*", "--", PROGRAM, "calls");
	paths = WEFT_ROWS("calls", "--tree");
	outer = rows__find_str(paths, "function", "main.tracedOuter");
	inner = rows__find_str(paths, "function", "main.tracedInner");
	EXPECT_EQ(100, row__int(outer, "calls"));
	EXPECT_EQ(200, row__int(inner, "calls"));
	EXPECT_EQ(1, row__int(inner, "depth"));
	EXPECT_EQ(0, rows__sum(paths, "no_call") + rows__sum(paths, "no_return"));
	/* The timer is set a little before the goroutine parks. */
	EXPECT_GE(row__int(inner, "total_ns"), 400 * MS);
	EXPECT_GE(row__int(inner, "asleep_ns"), 200 * MS);
	EXPECT_EQ(row__int(outer, "total_ns") - row__int(inner, "total_ns"),
		  row__int(outer, "self_ns"));
	EXPECT_CONTAINS("why --goroutine",
			row__str(rows__only(WEFT_ROWS("calls", "--slowest", "1")), "command"));
}

static void check_chain(void)
{
	const json_t *wait = NULL, *cause;
	json_t *causes;

	RECORD("--goroutines", "--", PROGRAM, "chain");
	rows__for_each(row, rows__with_str(WEFT_ROWS("report", "--by", "goroutine"), "reason",
					   "channel")) {
		if (!wait && strstr(json__text(row__get(row, "site")), "main.asker"))
			wait = row;
	}
	ASSERT_TRUE(wait);
	causes = rows__parse(
		SHELL_LINE(test__format("%s --causes --json", row__str(wait, "command")))->out);
	EXPECT_EQ(row__int(wait, "max_ns"), rows__sum(causes, "total_ns"));
	cause = rows__at(causes, 0);
	EXPECT_STREQ("sleep", row__str(cause, "cause"));
	EXPECT_CONTAINS("\"main.holder\",\"time.Sleep\"", json__text(row__get(cause, "frames")));
	EXPECT_CONTAINS("\"main.holder\",\"sync.(*Mutex).Unlock\"",
			json__text(row__get(cause, "waker_frames")));
	EXPECT_CONTAINS("\"main.answerer\",\"sync.(*Mutex).Lock\"",
			json__text(row__get(cause, "waiter_frames")));
	EXPECT_CONTAINS("for a mutex in main.answerer", json__text(REPORT("finding")));
}

/* One build serves them all. */
static void check_scenes(const char *go)
{
	check_parked(go);
	check_system_stack();
	check_calls();
	check_chain();
}

TEST_HOST(stripped_go_has_its_frames_calls_and_waits)
{
	for_each_go(check_scenes);
}

static void check_cgo(const char *go)
{
	static const char chain[] =
		"root: runtime.goexit runtime.main main.main main._Cfunc_c_calls runtime.cgocall "
		"runtime.asmcgocall *c_calls* crosscall2 runtime.cgocallback * main.calledBack "
		"main._Cfunc_c_calls *c_calls* crosscall2 * main.calledBack ";
	const json_t *rows;

	unlink(PROGRAM);
	RUN_OK("env", "CGO_ENABLED=1", "CC=gcc", go, "build", "-ldflags=-w -linkmode=external",
	       build_mode(go), "-o", PROGRAM, cgo_source);
	RUN_OK("strip", "--wildcard", "--keep-symbol=c_*", PROGRAM);
	unwind__record(ARGV("--", PROGRAM));
	rows = WEFT_ROWS("stacks", "--off-cpu");
	expect_stacks(rows, "* main.calledBack main.goSleeps *", test__format("%smain.go*", chain));
	expect_stacks(rows, "* c_sleeps *", test__format("%smain._Cfunc_c_sleeps *", chain));
	expect_stacks(rows, "* main.calledFromThread *", "root: * c_thread * crosscall2 *");
}

TEST_HOST(go_stacks_cross_cgo_both_ways)
{
	for_each_go(check_cgo);
}

/* Records a copy of a program in which the first of some bytes, after a mark, are others. */
static const char *record_altered(const char *mark, const char *old, const char *new)
{
	size_t size;
	char *image = test__read_file(live__workload("calls_go"), &size);
	char *at = memmem(image, size, mark, strlen(mark));

	ASSERT_TRUE(at);
	at = memmem(at, size - (size_t)(at - image), old, strlen(old));
	ASSERT_TRUE(at);
	for (; *new; new ++)
		*at++ = *new;
	unlink(PROGRAM);
	test__write_file(PROGRAM, image, size);
	RUN_OK("chmod", "+x", PROGRAM);
	/* In a huge page, a stack would grow without a fault. */
	ASSERT_EQ(0, prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	return RECORD("-g", "--stack-on", "fault", "--", PROGRAM)->err;
}

TEST_HOST(an_unknown_go_gets_native_frames_and_one_line)
{
	static const char line[] = "so it gets native frames";
	const char *said = strstr(record_altered("\xff Go buildinf:", "go1.", "go1.9"), line);

	ASSERT_TRUE(said);
	EXPECT_FALSE(strstr(said + 1, line));
	expect_stacks(WEFT_ROWS("stacks", "--faults"), "* main.main main.grow *",
		      "root: runtime.goexit.abi0 runtime.main main.main main.grow *");
	EXPECT_CONTAINS("has no scheduler", TRY_RECORD("--goroutines", "--", PROGRAM)->err);
	EXPECT_CONTAINS("no target is a Go program", TRY_RECORD("--goroutines", "--", "true")->err);
}
