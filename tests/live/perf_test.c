/* weft import, of what this machine's perf records. */
#include <stdlib.h>
#include <string.h>

#include "harness/rows.h"

#define WORKLOAD test__built("tests/workloads/sampled")

/* The workload's own functions in each sample, outermost first, in the order of the samples. */
static const char own_frames[] =
	"select (select group_concat(function, ' ') from (select function from frames "
	"where stack = samples.stack and binary like '%/sampled' and not inlined order by depth desc)) as own "
	"from samples order by time_ns";

static void require_perf(void)
{
	if (RUN("sh", "-c", "command -v perf")->status)
		SKIP("needs perf");
	setenv("HOME", test__dir(), 1);
}

/* The buffer holds a whole run with its copies of stacks, however late perf gets to read it. */
#define RECORD(...)      \
	(require_perf(), \
	 RUN_OK("perf", "record", "-q", "-m", "8M", "-e", "cpu-clock", "-F", "999", __VA_ARGS__))

static size_t samples_in(const char *chain, const char *capture)
{
	return rows__count(rows__with_str(WEFT_ROWS("sql", own_frames, capture), "own", chain));
}

/* A busy machine only adds to the samples: its hypervisor's time is among them. */
static void expect_known_chains(const char *capture)
{
	EXPECT_GE(samples_in("_start main middle compute", capture), 100);
	EXPECT_GE(samples_in("second compute", capture), 30);
}

/* perf names some functions by other aliases, and gives up on some stacks of the dynamic linker. */
TEST_HOST(copies_of_stacks_unwind_to_what_perf_script_prints)
{
	static const char frames[] =
		"select (select group_concat(coalesce(binary, 'kernel'), ' ') from frames where stack = samples.stack) as files "
		"from samples where stack in (select stack from frames where function = 'compute') order by time_ns";
	static const char in_syscall[] =
		"select * from samples where stack in (select stack from frames where function in ('do_syscall_64', 'el0_svc'))";

	RECORD("--call-graph", "dwarf", WORKLOAD);
	RUN_OK("sh", "-c", "perf script --no-inline --ns >text");
	WEFT_OK("import", "perf.data", "-o", "of-data");
	WEFT_OK("import", "text", "-o", "of-text");
	expect_known_chains("of-data");
	EXPECT_STREQ(json__text(WEFT_ROWS("sql", frames, "of-text")),
		     json__text(WEFT_ROWS("sql", frames, "of-data")));
	EXPECT_EQ(samples_in("_start main middle compute", "of-text"),
		  samples_in("_start main middle compute", "of-data"));
	EXPECT_EQ(rows__count(WEFT_ROWS("sql", own_frames, "of-text")),
		  rows__count(WEFT_ROWS("sql", own_frames, "of-data")));
	EXPECT_EQ(rows__count(WEFT_ROWS("sql", in_syscall, "of-text")),
		  rows__count(WEFT_ROWS("sql", in_syscall, "of-data")));
}

/* Neither has build ids, so the files are told by their inodes. */
TEST_HOST(a_compressed_file_and_a_stream_have_the_same_stacks)
{
	RECORD("-z", "--call-graph", "dwarf", WORKLOAD);
	WEFT_OK("import", "perf.data", "-o", "of-file");
	expect_known_chains("of-file");
	RUN_OK("sh", "-c",
	       "perf record -q -m 8M -e cpu-clock -F 999 --call-graph dwarf -o - -- sh -c 'exec $0 >out' $1 | $0 import perf-data - -o of-stream",
	       test__built("weft"), WORKLOAD);
	expect_known_chains("of-stream");
}

TEST_HOST(a_program_that_was_built_again_comes_from_perfs_cache_or_stays_unnamed)
{
	RUN_OK("cp", WORKLOAD, "sampled");
	RECORD("--call-graph", "dwarf", "./sampled");
	RECORD("--call-graph", "dwarf", "-z", "-o", "without-ids", "./sampled");
	RUN_OK("cp", "--remove-destination", test__built("tests/workloads/napper"), "sampled");
	WEFT_OK("import", "perf.data");
	expect_known_chains("weft.data");
	EXPECT_CONTAINS("--sysroot /", WEFT_OK("import", "without-ids")->err);
	EXPECT_EQ(
		0,
		rows__count(WEFT_ROWS(
			"sql",
			"select * from frames where binary like '%/sampled' and function not like 'sampled+0x%'")));
}

TEST_HOST(switches_of_followed_tasks_give_their_cpu_time)
{
	const json_t *own =
		rows__only(rows__parse(RECORD("--switch-events", "--sample-cpu", WORKLOAD)->out));
	const json_t *threads;

	WEFT_OK("import", "perf.data");
	threads = WEFT_ROWS("report", "--by", "thread");
	EXPECT_EQ(2, rows__count(threads));
	/* The kernel does not count what a hypervisor has taken. */
	EXPECT_GE(rows__sum(threads, "running_ns"), row__int(own, "cpu_ns") * 9 / 10);
	EXPECT_LE(rows__sum(threads, "running_ns"), rows__sum(threads, "total_ns") - 45 * 1000000);
}

/* A shell that waits for a child, recorded with sched_switch and with perf's own records too. */
static const json_t *waiting_shell(const char *option)
{
	static const char script[] =
		"mount -t tracefs none /sys/kernel/tracing; perf record -q $0 -e cpu-clock "
		"-e sched:sched_switch --switch-events --sample-cpu sh -c 'sleep 0.3; sleep 0.3; sleep 0.3; true'";

	require_perf();
	RUN_OK("unshare", "--mount", "sh", "-c", script, option);
	WEFT_OK("import", "perf.data");
	return rows__find_str(WEFT_ROWS("report", "--by", "thread"), "comm", "sh");
}

TEST_HOST(a_tracepoint_that_cannot_fire_does_not_stand_in_for_the_switches)
{
	EXPECT_GE(row__int(waiting_shell("--all-user"), "unknown_ns"), 850 * 1000000);
}

TEST_HOST(a_tracepoint_that_is_enabled_late_does_not_stand_in_for_the_switches_before)
{
	EXPECT_GE(row__int(waiting_shell("--delay=750"), "unknown_ns"), 850 * 1000000);
}

TEST_HOST(perfs_command_line_tells_that_it_could_be_turned_off)
{
	RUN_OK("mkfifo", "control");
	RECORD("--control", "fifo:control", "--switch-events", "--sample-cpu", "sleep", "0.2");
	EXPECT_CONTAINS("--control may have turned it off", WEFT_OK("import", "perf.data")->err);
}

TEST_HOST(samples_without_the_kernel_put_no_function_on_the_critical_path)
{
	const json_t *function;

	RECORD("--all-user", "--switch-events", "--sample-cpu", WORKLOAD);
	WEFT_OK("import", "perf.data");
	function = rows__find_str(rows__with_str(WEFT_ROWS("diff", "weft.data", "weft.data"),
						 "kind", "function"),
				  "name", "compute");
	EXPECT_GE(row__int(function, "after_ns"), 100 * 1000000);
	EXPECT_TRUE(row__is_null(function, "after_path_ns"));
}

TEST_HOST(what_only_a_recording_tells_is_no_change_in_an_import)
{
	const struct command *diff;
	const json_t *rows;

	RECORD("-g", "--switch-events", "--sample-cpu", WORKLOAD);
	WEFT_OK("import", "perf.data", "-o", "imported.data");
	WEFT_OK("record", "-g", WORKLOAD);
	diff = WEFT_OK("diff", "--fail-above", "100000%", "weft.data", "imported.data");
	EXPECT_CONTAINS("only those on a CPU", diff->err);
	EXPECT_FALSE(strstr(diff->err, "ended differently"));
	EXPECT_CONTAINS("Processes are unknown in imported.data", diff->out);
	EXPECT_FALSE(strstr(diff->out, "CRITICAL PATH"));
	EXPECT_CONTAINS("Stacks are unknown in imported.data", diff->out);
	EXPECT_CONTAINS("may lack callers", WEFT("diff", "--fail-above", "1%", "--measure",
						 "function:middle", "weft.data", "imported.data")
						    ->err);
	rows = WEFT_ROWS("diff", "--wall", "weft.data", "imported.data");
	EXPECT_TRUE(row__is_null(rows__at(rows__with_str(rows, "kind", "process"), 0), "after_ns"));
	EXPECT_TRUE(
		row__is_null(rows__at(rows__with_str(rows, "kind", "function"), 0), "after_ns"));
	EXPECT_CONTAINS("the stacks of imported.data leave out waits",
			WEFT_OK("diff", "--wall", "weft.data", "imported.data")->out);
}

TEST_HOST(a_python_function_is_not_gone_in_an_import)
{
	static const char script[] = "def spin():\n  for i in range(5000000): pass\nspin()";
	const struct command *diff;

	RECORD("-g", "/usr/bin/python3", "-c", script);
	WEFT_OK("import", "perf.data", "-o", "imported.data");
	WEFT_OK("record", "-g", "-F", "999", "/usr/bin/python3", "-c", script);
	EXPECT_CONTAINS("spin", WEFT_OK("stacks")->out);
	diff = WEFT_OK("diff", "weft.data", "imported.data");
	EXPECT_CONTAINS("imported.data leave out a runtime's frames", diff->out);
	EXPECT_FALSE(strstr(diff->out, "spin"));
}
