/* Syscalls: exact counts, results and names, in both ABIs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "live/live.h"

static void expect_exact_counts(const char *workload)
{
	json_t *syscalls;

	RECORD("--", live__workload(workload), "5000");
	syscalls = REPORT("syscall");
	EXPECT_EQ(5000, row__int(rows__find_str(syscalls, "name", "getppid"), "count"));
	EXPECT_EQ(0, row__int(rows__find_str(syscalls, "name", "getppid"), "errors"));
	EXPECT_EQ(2500, row__int(rows__find_str(syscalls, "name", "dup"), "count"));
	EXPECT_EQ(2500, row__int(rows__find_str(syscalls, "name", "dup"), "errors"));
	EXPECT_EQ(1, row__int(rows__find_str(syscalls, "name", "execve"), "count"));
	EXPECT_EQ(1, row__int(rows__find_str(syscalls, "name", "exit_group"), "count"));
	live__expect_whole_capture();
}

TEST_HOST(syscall_counts_are_exact)
{
	expect_exact_counts("syscalls");
}

TEST(a_32_bit_program_has_its_own_syscall_names)
{
	expect_exact_counts("syscalls_32");
}

TEST_HOST(a_syscall_exit_carries_the_result)
{
	const json_t *account = live__account(RECORD("--", live__workload("syscalls"), "2"));
	json_t *exits = rows__with_str(WEFT_ROWS("dump"), "type", "syscall_exit");

	EXPECT_EQ(-EBADF, row__int(rows__find_str(exits, "syscall", "dup"), "result"));
	EXPECT_EQ(row__int(account, "pid"),
		  row__int(rows__find_str(exits, "syscall", "getpid"), "result"));
}

TEST_HOST(the_abi_belongs_to_the_call_and_any_number_is_counted)
{
	json_t *exits;

	RECORD("--", live__workload("odd_syscalls"));
	EXPECT_EQ(1, live__syscall_count("getppid"));
	EXPECT_EQ(0, live__syscall_count("semget"));
	exits = rows__with_str(WEFT_ROWS("dump"), "type", "syscall_exit");
	EXPECT_EQ(1, rows__count(rows__with_int(exits, "result", -ENOSYS)));
}

static void write_project(void)
{
	const char *makefile = "program: main.o a.o b.o c.o d.o\n\t$(CC) -o $@ $^\n";

	/* The make that runs the tests must not lend this one its job slots. */
	ASSERT_EQ(0, unsetenv("MAKEFLAGS"));
	test__write_file("Makefile", makefile, strlen(makefile));
	for (const char *const *name = ARGV("main", "a", "b", "c", "d"); *name; name++) {
		const char *source = test__format(
			"#include <stdio.h>\nint %s(void) { return puts(\"\"); }\n", *name);

		test__write_file(test__format("%s.c", *name), source, strlen(source));
	}
}

static void count_up(json_t *counts, const char *key)
{
	json_int_t count = json_integer_value(json_object_get(counts, key));

	ASSERT_EQ(0, json_object_set_new(counts, key, json_integer(count + 1)));
}

/* An entry is a line "TID NAME(...". The others are signals, exits and resumed calls. */
static void parse_strace(char *log, json_t *tids, json_t *syscalls)
{
	for (char *line; (line = strsep(&log, "\n")) && *line;) {
		char *name;
		size_t length;

		count_up(tids, strsep(&line, " "));
		ASSERT_TRUE(line);
		name = line + strspn(line, " ");
		length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
		if (length && name[length] == '(') {
			name[length] = '\0';
			count_up(syscalls, name);
		}
	}
}

/* Counts a task's syscalls. strace's child is on its own until it execs, and is seen from there. */
static void count_entries(json_t *counts, const char *tid, bool *seen_exec)
{
	json_t *entries = rows__with_str(WEFT_ROWS("dump", "--tid", tid), "type", "syscall_enter");

	rows__for_each(entry, entries) {
		*seen_exec |= !strcmp(row__str(entry, "syscall"), "execve");
		if (*seen_exec)
			count_up(counts, row__str(entry, "syscall"));
	}
}

/* weft records the very run that strace watches, so the two must agree exactly. */
TEST_HOST(a_parallel_build_has_the_tasks_and_syscalls_that_strace_sees)
{
	json_t *tids = test__keep(json_object()), *expected = test__keep(json_object());
	json_t *seen = test__keep(json_object()), *tasks;
	bool seen_exec = false;

	write_project();
	RECORD("--", "strace", "-f", "-o", "strace.log", "make", "-j2");
	parse_strace(test__read_file("strace.log", NULL), tids, expected);

	tasks = WEFT_ROWS("ps");
	EXPECT_GT(json_object_size(tids), 15);
	EXPECT_EQ(json_object_size(tids),
		  rows__count(tasks) - rows__count(rows__with_str(tasks, "comm", "strace")));

	/* An object keeps its keys in order, so make comes first. */
	for (void *at = json_object_iter(tids); at; at = json_object_iter_next(tids, at))
		count_entries(seen, json_object_iter_key(at), &seen_exec);
	if (!json_equal(expected, seen))
		FAIL("strace saw %s\nweft saw %s", json__text(expected), json__text(seen));
	live__expect_whole_capture();
}
