/* Tasks that preempt each other in the BPF programs. These bite on a kernel that preempts. */
#include <stdlib.h>

#include "live/live.h"

/*
 * Those of the crowd. A task that takes its CPU may be seen to rename itself too. The tests ask for
 * no more than the ring holds, so that a slow drain loses nothing.
 */
static int64_t count_renames(void)
{
	const struct command *grep = RUN("sh", "-c", "$0 dump | grep -c ' rename .*=t[io]ck$'",
					 test__built("weft"));

	return strtoll(grep->out, NULL, 10);
}

static void expect_all_known(void)
{
	rows__for_each(thread, REPORT("thread"))
		live__expect_known(thread);
	live__expect_whole_capture();
}

TEST(no_syscall_is_lost_in_a_crowd)
{
	RECORD("-g", "--", live__workload("crowd"), "getppid", "8", "5000");
	EXPECT_EQ(40000, live__syscall_count("getppid"));
	expect_all_known();
}

/*
 * Of four tasks on a CPU, three can be holding a copy of the program each. A task that is preempted
 * between two copies may find three others held when it is back, which still leaves it two.
 */
TEST(a_spare_takes_what_the_program_skips_and_nothing_else)
{
	RECORD("-e", "sched", "--", live__workload("crowd"), "rename", "8", "7000");
	EXPECT_EQ(56000, count_renames());
	EXPECT_EQ(0, row__int(live__info(), "lost"));
}

/* With ten on a CPU, all copies are held at times, and which are held keeps changing. */
TEST(what_every_copy_skips_is_counted)
{
	RECORD("-e", "sched", "--", live__workload("crowd"), "rename", "20", "3000");
	EXPECT_EQ(60000, count_renames() + row__int(live__info(), "lost"));
}

static int64_t ask(const char *query)
{
	return row__int(rows__only(WEFT_ROWS("sql", query)), "n");
}

/* The recorder's threads can be preempted in a program too, so the second CPU is not safe. */
TEST_VM(a_skip_spoils_only_its_cpu_and_span)
{
	const json_t *bystander;

	ASSERT_EQ(0, setenv("WEFT_DISABLE", "tracefs,spares", 1));
	RECORD("--", "taskset", "2", "sh", "-c",
	       "taskset 1 crowd getppid 6 5000 & syscalls 20000; wait");
	EXPECT_GE(live__syscall_count("getppid") + row__int(live__info(), "lost"), 50000);
	EXPECT_EQ(0, ask("SELECT count(*) AS n FROM loss WHERE cpu IS NULL"));
	bystander = rows__find_str(REPORT("thread"), "comm", "syscalls");
	EXPECT_LE(row__int(bystander, "unknown_ns"),
		  2 * ask("SELECT ifnull(sum(end_ns - start_ns), 0) AS n FROM loss WHERE cpu = 1"));
}

/* On PREEMPT_RT, the sender is switched out in its softirq. */
TEST_VM(a_softirq_stays_with_its_task)
{
	json_t *threads, *softirqs;

	RECORD("--", live__workload("crowd"), "send", "4", "5000");
	expect_all_known();
	threads = REPORT("thread");
	softirqs = rows__with_str(REPORT("irq"), "kind", "softirq");
	EXPECT_GE(rows__sum(softirqs, "total_ns"), rows__sum(threads, "softirq_ns"));
	EXPECT_LE(rows__sum(softirqs, "total_ns"),
		  rows__sum(threads, "softirq_ns") + rows__sum(threads, "irq_ns"));
	EXPECT_GT(rows__sum(softirqs, "count"), 0);
}

TEST(tasks_that_preempt_each_other_in_a_probe_keep_their_own_calls)
{
	const char *loop = live__workload("call_loop");
	const json_t *row;

	RECORD("--calls", test__format("%s:small_function", loop), "--", "taskset", "1", "sh", "-c",
	       "for i in 1 2 3; do $0 10000 & done; wait", loop);
	row = rows__only(WEFT_ROWS("calls"));
	EXPECT_EQ(30000, row__int(row, "calls"));
	EXPECT_EQ(0, row__int(row, "no_call") + row__int(row, "no_return"));
}
