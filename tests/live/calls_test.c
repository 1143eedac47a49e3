/* Only files that the tests built get probes on the host, since its other processes would trap. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "live/attach.h"

static const char *pattern(const char *workload, const char *glob)
{
	return test__format("%s:%s", live__workload(workload), glob);
}

static json_t *branches(const char *kind)
{
	return rows__with_str(rows__with_str(WEFT_ROWS("dump"), "type", "branch"), "kind", kind);
}

static void expect_calls(const json_t *rows, const char *function, int calls, int no_return)
{
	const json_t *row = rows__find_str(rows, "function", function);

	printf("%s\n", json__text(row));
	EXPECT_EQ(calls, row__int(row, "calls"));
	EXPECT_EQ(no_return, row__int(row, "no_return"));
	EXPECT_EQ(0, row__int(row, "no_call"));
}

static void expect_plain_calls(const json_t *rows)
{
	const json_t *recursion = rows__find_str(rows, "function", "t_recurse");

	expect_calls(rows, "t_leaf", 100, 0);
	expect_calls(rows, "t_recurse", 200, 0);
	EXPECT_EQ(row__int(recursion, "self_ns"), row__int(recursion, "total_ns"));
	expect_calls(rows, "t_has_cold_part", 2, 0);
	expect_calls(rows, "t_calls_sleeper", 1, 0);
	EXPECT_GE(row__int(rows__find_str(rows, "function", "t_sleeps"), "total_ns"), 20 * MS);
}

/* The workload tells how often each function jumped. */
static void expect_jumps(const json_t *rows, const struct command *weft)
{
	const json_t *accounts = rows__parse(weft->out), *jumps = branches("jump");

	EXPECT_EQ(19, rows__count(accounts));
	rows__for_each(account, (json_t *)accounts) {
		const char *function = row__str(account, "function");

		EXPECT_EQ(row__int(account, "jumps"),
			  rows__count(
				  rows__with_str(rows__with_str(jumps, "from_function", function),
						 "to_function", "t_target")));
	}
	expect_calls(rows, "t_target", (int)rows__sum(accounts, "jumps"), 0);
	expect_calls(rows, "t_tail", 1, 0);
	EXPECT_EQ(0, rows__count(rows__with_str(jumps, "from_function", "t_has_cold_part")));
}

static void expect_odd_calls(const json_t *rows, const struct command *weft)
{
	const json_t *forks = rows__find_str(rows, "function", "t_forks");

	expect_calls(rows, "t_only_ret", 1, 0);
	expect_calls(rows, "t_loop", 1, 0);
	expect_calls(rows, "t_locked", 1, 0);
	expect_calls(rows, "t_lander", 1, 0);
	expect_calls(rows, "t_skipped", 1, 1);
	expect_calls(rows, "t_jumper", 1, 1);
	EXPECT_EQ(1, row__int(forks, "calls"));
	EXPECT_GE(row__int(forks, "self_ns"), 0);
	EXPECT_EQ(2, rows__count(rows__with_str(branches("return"), "from_function", "t_forks")));

	EXPECT_EQ(0, rows__count(rows__with_str(rows, "function", "t_only_ret_alias")));
	EXPECT_CONTAINS("t_has_data is not traced: it may have data", weft->err);
#ifdef __aarch64__
	EXPECT_CONTAINS("t_overlaps is not traced: a probe would keep its atomic store", weft->err);
#else
	EXPECT_CONTAINS("t_overlaps is not traced: it jumps into the middle", weft->err);
#endif
	EXPECT_CONTAINS("t_no_size is not traced: its symbol has no size", weft->err);
}

/* Each program checks its own results, so success also says that it behaved as untraced. */
TEST(c_cxx_and_go_are_traced_and_undisturbed)
{
	const struct command *weft =
		RECORD("--calls", pattern("calls", "t_*"), "--calls", pattern("calls", "t_leaf"),
		       "--calls", pattern("calls_cxx", "traced::*"), "--calls",
		       pattern("calls_go", "main.grow"), "--", "sh", "-c", "$0 && $1 && $2",
		       live__workload("calls"), live__workload("calls_cxx"),
		       live__workload("calls_go"));
	const json_t *rows = WEFT_ROWS("calls");

	expect_plain_calls(rows);
	expect_jumps(rows, weft);
	expect_odd_calls(rows, weft);
	expect_calls(rows, "traced::catcher", 5, 0);
	expect_calls(rows, "traced::passer", 5, 4);
	expect_calls(rows, "traced::thrower", 5, 4);
	EXPECT_EQ(3, row__int(rows__find_str(rows, "function", "traced::yield"), "calls"));
	EXPECT_EQ(4, row__int(rows__find_str(rows, "function", "traced::resume"), "calls"));
	expect_calls(rows, "main.grow", 200, 0);
	EXPECT_CONTAINS("the probes cost about", WEFT_OK("calls")->err);
	live__expect_whole_capture();
}

/* A nap follows each call, and is no part of it. */
TEST(a_call_that_does_not_return_ends_when_it_is_left)
{
	static const char *const left_at_once[] = { "throws", "calls_what_throws", "jumps",
						    "is_interrupted", "sets_context" };
	const json_t *rows, *row, *naps;

	RECORD("--calls", pattern("escapes", "traced::*"), "--", live__workload("escapes"));
	rows = WEFT_ROWS("calls");
	naps = WEFT_ROWS("sql",
			 ("SELECT function, count(name) AS naps FROM calls c LEFT JOIN syscalls s"
			  " ON name = 'clock_nanosleep'"
			  " AND s.start_ns BETWEEN c.start_ns AND c.end_ns GROUP BY function"));
	for (size_t i = 0; i < sizeof(left_at_once) / sizeof(*left_at_once); i++) {
		const char *function = test__format("traced::%s", left_at_once[i]);

		expect_calls(rows, function, 1, 1);
		EXPECT_EQ(0, row__int(rows__find_str(naps, "function", function), "naps"));
		EXPECT_FALSE(row__is_null(rows__find_str(rows, "function", function), "max_ns"));
	}
	EXPECT_EQ(1, row__int(rows__find_str(naps, "function", "traced::naps_and_throws"), "naps"));

	row = rows__find_str(rows, "function", "traced::jumps_unseen");
	EXPECT_EQ(row__int(row, "total_ns"), row__int(row, "unknown_ns"));
	EXPECT_TRUE(row__is_null(row, "max_ns"));
}

TEST(fast_returns_count_the_same_and_leave_stacks_whole)
{
	int sleeps = 0;

	RECORD("-g", "--fast-returns", "--no-follow", "--calls", pattern("calls", "t_[chlrs]*"),
	       "--calls", pattern("calls", "_start"), "--", live__workload("calls"), "plain");
	expect_plain_calls(WEFT_ROWS("calls"));
	rows__for_each(stack, WEFT_ROWS("stacks")) {
		const char *frames = json__text(row__get(stack, "frames"));

		/* In the probe itself, the kernel has replaced the address and not yet noted it. */
		if (!strstr(frames, "t_sleeps") || strstr(frames, "uprobe_notify_resume"))
			continue;
		sleeps++;
		EXPECT_CONTAINS("\"main\",\"t_calls_sleeper\",\"t_sleeps\"", frames);
		EXPECT_STREQ("root", row__str(stack, "ended"));
	}
	EXPECT_GT(sleeps, 0);
	/* Since Linux 6.11 the probes return through a syscall that older headers lack. */
	rows__for_each(syscall, REPORT("syscall"))
		EXPECT_EQ(NULL, strstr(row__str(syscall, "name"), "syscall_"));
}

TEST_HOST(fast_returns_keep_tail_calls_and_waits_get_the_open_calls)
{
	const struct command *weft = RECORD("--fast-returns", "--calls", pattern("calls", "t_*"),
					    "--", live__workload("calls"));

	expect_jumps(WEFT_ROWS("calls"), weft);
	EXPECT_CONTAINS("\"t_calls_sleeper\",\"t_sleeps\"", json__text(WEFT_ROWS("stacks")));
	live__expect_whole_capture();
}

TEST_HOST(single_uprobes_see_the_same)
{
	setenv("WEFT_DISABLE", "uprobe_multi", 1);
	RECORD("--calls", "calls:t_leaf", "--", live__workload("calls"), "plain");
	expect_calls(WEFT_ROWS("calls"), "t_leaf", 100, 0);
	EXPECT_FALSE(row__bool(rows__find_str(WEFT_ROWS("check"), "feature", "uprobe-multi"),
			       "available"));
}

TEST_HOST(the_removal_of_many_single_uprobes_is_announced)
{
	const char *source = "int main(void) { return 0; }\n";

	/* Each takes two probes, and so does the function that weft measures their cost on. */
	for (int i = 0; i < 25; i++)
		source = test__format("%svoid f%d(void) {}\n", source, i);
	test__write_file("many.c", source, strlen(source));
	RUN_OK("gcc", "-o", "many", "many.c");
	setenv("WEFT_DISABLE", "uprobe_multi", 1);
	EXPECT_FALSE(strstr(RECORD("--calls", "./many:f1", "--", "./many")->err, "removing"));
	EXPECT_CONTAINS("removing 52 probes, which this kernel is slow at",
			RECORD("--calls", "./many:f[0-9]*", "--", "./many")->err);
}

static struct command *start_gated(void)
{
	struct command *program = command__start(ARGV("./copy", "gate"));

	command__await_output(program, "ready");
	return program;
}

/* The kernel puts a breakpoint into a private copy of its page. */
static bool has_breakpoints(const struct command *program)
{
	const char *smaps = RUN_OK("cat", test__format("/proc/%d/smaps", program->pid))->out;
	const char *code = strstr(smaps, " r-xp ");

	ASSERT_TRUE(code && strstr(code, "Anonymous:"));
	return strtol(strstr(code, "Anonymous:") + strlen("Anonymous:"), NULL, 10) > 0;
}

TEST_HOST(only_the_target_emits_and_no_follow_spares_the_rest)
{
	RUN_OK("cp", live__workload("calls"), "copy");
	for (int follow = 0; follow <= 1; follow++) {
		struct command *target = start_gated(), *other = start_gated();
		struct command *weft = ATTACH("--calls", "copy:t_leaf", "-p",
					      attach__id(target->pid),
					      follow ? "--no-args" : "--no-follow");

		EXPECT_TRUE(has_breakpoints(target));
		EXPECT_EQ(follow, has_breakpoints(other));
		live__open_gate();
		command__require_success(command__wait(other));
		command__require_success(command__wait(target));
		command__require_success(command__wait(weft));
		expect_calls(WEFT_ROWS("calls"), "t_leaf", 100, 0);
		ASSERT_EQ(0, remove("gate") ?: remove(CAPTURE));
	}
}

TEST_HOST(record_says_when_its_probes_distort_the_times)
{
	const char *function = pattern("call_loop", "small_function");
	const char *loop = live__workload("call_loop");

	EXPECT_CONTAINS("the probes of 200,000 calls took about",
			RECORD("--calls", function, "--", loop, "200000")->err);
	EXPECT_FALSE(
		strstr(RECORD("--calls", function, "--", "sh", "-c", "$0 10; sleep 0.2", loop)->err,
		       "distorts"));
}

TEST_VM(a_library_is_found_by_its_name)
{
	RECORD("--calls", "libc:pthread_create", "--calls", "libc.so.6:pthread_creat?", "--",
	       live__workload("calls"), "plain");
	expect_calls(WEFT_ROWS("calls"), "pthread_create", 1, 0);
}

TEST_HOST(call_counts_equal_uftraces)
{
	static const char *const functions[] = { "t_leaf", "t_recurse", "t_sleeps",
						 "t_calls_sleeper", "t_has_cold_part" };
	const char *report;
	const json_t *rows;

	RUN_OK("gcc", "-D_GNU_SOURCE", "-O2", "-pg", "-pthread", "-o", "profiled",
	       test__format("%s/workloads/calls.c", TEST_SOURCE_DIR));
	RUN_OK("uftrace", "record", "--no-libcall", "--no-event", "./profiled", "plain");
	report = RUN_OK("uftrace", "report", "--no-pager", "-f", "call")->out;
	RECORD("--calls", "./profiled:t_*", "--", "./profiled", "plain");
	rows = WEFT_ROWS("calls");
	for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++) {
		const int64_t calls = row__int(rows__find_str(rows, "function", functions[i]),
					       "calls");

		EXPECT_CONTAINS(test__format(" %lld  %s\n", (long long)calls, functions[i]),
				report);
	}
}

#define EXPECT_REFUSAL(status_, text, ...)                                                  \
	do {                                                                                \
		const struct command *weft = TRY_RECORD(__VA_ARGS__, "--", "touch", "ran"); \
                                                                                            \
		EXPECT_EQ(status_, weft->status);                                           \
		EXPECT_CONTAINS(text, weft->err);                                           \
		EXPECT_NE(0, remove("ran"));                                                \
	} while (0)

TEST_HOST(what_cannot_be_traced_is_refused_before_the_command_runs)
{
	const char *not_native = test__format("is no ELF file for %s", arch__native()->title);
	const struct command *through_c;

	test__write_file("script", "#!/bin/sh\n", 10);
	EXPECT_REFUSAL(2, "is not BINARY:GLOB", "--calls", "malloc");
	EXPECT_REFUSAL(2, "need --calls", "--fast-returns");
	EXPECT_REFUSAL(2, "Choose one", "-b", "--calls", "a:b");
	EXPECT_REFUSAL(125, "cannot open no-such-file", "--calls", "no-such-file:main");
	EXPECT_REFUSAL(125, not_native, "--calls", "./script:main");
	EXPECT_REFUSAL(125, not_native, "--calls", pattern("syscalls_32", "main"));
	EXPECT_REFUSAL(125, "Did you mean t_recurse", "--calls", pattern("calls", "t_recurze"));
	EXPECT_REFUSAL(125, "Did you mean traced::thrower", "--calls",
		       pattern("calls_cxx", "thrower"));
	EXPECT_REFUSAL(125, "can be traced safely", "--calls", pattern("calls", "t_has_data"));
	EXPECT_REFUSAL(125, "written in Go", "--fast-returns", "--calls",
		       pattern("calls_go", "main.grow"));
	EXPECT_REFUSAL(125, "can throw", "--fast-returns", "--calls",
		       pattern("calls_cxx", "_ZN6traced*"));

	through_c = TRY_RECORD("--fast-returns", "--calls", pattern("calls", "t_leaf"), "--",
			       live__workload("calls_cxx"));
	EXPECT_CONTAINS("calls_cxx can throw", through_c->err);
}

TEST_HOST(fast_returns_in_a_library_need_no_follow)
{
	static const char source[] = "int twice(int n) { return 2 * n; }\n";

	test__write_file("twice.c", source, strlen(source));
	RUN_OK("cc", "-shared", "-fPIC", "-o", "plugin", "twice.c");
	EXPECT_REFUSAL(125, "abort one that throws through it. Add --no-follow", "--fast-returns",
		       "--calls", "./plugin:twice");
	RECORD("--fast-returns", "--no-follow", "--calls", "./plugin:twice", "--",
	       live__workload("calls"), "plain");
}

TEST_HOST(branch_records_are_refused_without_the_hardware)
{
	live__require_root();
	if (row__bool(rows__find_str(WEFT_ROWS("check"), "feature", "branch-records"), "available"))
		SKIP("needs hardware that keeps no branch records");
	EXPECT_REFUSAL(125, "no hardware branch records", "-b");
}

TEST_HOST(a_path_through_proc_leads_into_the_processes_own_mounts)
{
	struct command *program;

	live__require_root();
	RUN_OK("sh", "-c", "mkdir inner outer; cp $0 inner/program; cp /bin/true outer/program",
	       live__workload("mapper"));
	program = command__start(
		ARGV("unshare", "-m", "sh", "-c",
		     "mount --bind inner outer && exec outer/program copy mmap wait"));
	command__await_output(program, "ready");
	for (const char *const *path = ARGV("exe", "cwd/outer/program"); *path; path++) {
		RECORD("-d", "200ms", "-p", test__format("%d", program->pid), "--calls",
		       test__format("/proc/%d/%s:nap", program->pid, *path));
		EXPECT_GT(rows__count(branches("call")), 0);
	}
}
