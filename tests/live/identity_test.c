/* Tasks stay themselves through exec, exit, renaming and the reuse of their ids. */
#include <signal.h>
#include <string.h>

#include "live/live.h"

static const json_t *last_name(const json_t *task)
{
	const json_t *names = row__get(task, "names");

	return rows__at(names, rows__count(names) - 1);
}

TEST(ps_shows_parents_arguments_and_endings)
{
	const char *script = "sleep 0.01; sh -c 'exit 3'; sh -c 'kill -9 $$'; exit 0";
	const json_t *shell, *sleeper;
	json_t *tasks;

	RECORD("--", "sh", "-c", script);
	tasks = WEFT_ROWS("ps");
	ASSERT_EQ(4, rows__count(tasks));
	shell = rows__at(tasks, 0);
	sleeper = rows__at(tasks, 1);

	EXPECT_EQ(3, rows__count(rows__with_int(tasks, "ppid", row__int(shell, "pid"))));
	EXPECT_EQ(3, row__int(rows__at(tasks, 2), "exit_code"));
	EXPECT_EQ(SIGKILL, row__int(rows__at(tasks, 3), "signal"));
	EXPECT_GE(row__int(sleeper, "exit_ns") - row__int(sleeper, "start_ns"), 10 * MS);
	EXPECT_GE(row__int(sleeper, "dead_ns"), row__int(sleeper, "exit_ns"));
	EXPECT_TRUE(row__bool(last_name(shell), "exec"));
	EXPECT_FALSE(row__bool(shell, "kthread"));
	EXPECT_CONTAINS("sleep 0.01", WEFT_OK("ps")->out);
}

TEST(a_reused_tid_is_another_task)
{
	const json_t *account = live__account(RECORD("--", live__workload("reuse_tid")));
	json_t *children = rows__with_int(WEFT_ROWS("ps"), "tid", row__int(account, "tid"));
	int freed_after_next_fork = 0;

	ASSERT_EQ(20, rows__count(children));
	for (int i = 0; i < 20; i++) {
		const json_t *child = rows__at(children, i);

		EXPECT_STREQ(test__format("child%d", i), row__str(child, "comm"));
		EXPECT_EQ(i, row__int(child, "exit_code"));
		EXPECT_EQ(1,
			  rows__count(rows__with_int(children, "task", row__int(child, "task"))));
		if (i < 19)
			freed_after_next_fork += row__is_null(child, "free_ns") ||
						 row__int(child, "free_ns") >
							 row__int(rows__at(children, i + 1),
								  "start_ns");
	}
	EXPECT_GT(freed_after_next_fork, 0);
	live__expect_whole_capture();
}

TEST(exec_from_a_worker_continues_the_process)
{
	const json_t *account = live__account(
		RECORD("--", live__workload("worker_exec"), live__workload("syscalls"), "10"));
	json_t *tasks = WEFT_ROWS("ps");
	const json_t *heir = rows__find_str(tasks, "comm", "syscalls");
	const json_t *leader = rows__find_str(tasks, "comm", "worker_exec");
	json_t *events = WEFT_ROWS("dump", "--task", json__text(row__get(heir, "task")));
	json_t *execve = rows__with_str(events, "syscall", "execve");

	EXPECT_EQ(2, rows__count(tasks));
	EXPECT_EQ(row__int(account, "pid"), row__int(heir, "pid"));
	EXPECT_EQ(row__int(account, "pid"), row__int(heir, "tid"));
	EXPECT_EQ(1, rows__count(rows__with_str(row__get(heir, "names"), "name", "worker")));
	EXPECT_LT(row__int(leader, "exit_ns"), row__int(last_name(heir), "time_ns"));
	EXPECT_FALSE(row__is_null(leader, "dead_ns"));

	ASSERT_EQ(2, rows__count(execve));
	EXPECT_NE(row__int(heir, "tid"), row__int(rows__at(execve, 0), "tid"));
	EXPECT_EQ(row__int(heir, "tid"), row__int(rows__at(execve, 1), "tid"));
	EXPECT_EQ(0, row__int(rows__at(execve, 1), "result"));
	EXPECT_EQ(10, live__syscall_count("getppid"));
	live__expect_whole_capture();
}

TEST_HOST(a_process_outlives_its_main_thread)
{
	const json_t *leader, *worker;
	json_t *tasks;

	RECORD("--", live__workload("leader_exits"));
	tasks = WEFT_ROWS("ps");
	leader = rows__find_str(tasks, "comm", "leader_exits");
	worker = rows__find_str(tasks, "comm", "worker");
	EXPECT_EQ(row__int(leader, "tid"), row__int(worker, "pid"));
	EXPECT_GE(row__int(worker, "exit_ns") - row__int(leader, "exit_ns"), 100 * MS);
	EXPECT_EQ(10, live__syscall_count("getppid"));
	live__expect_whole_capture();
}

TEST_HOST(a_zombie_is_dead_long_before_it_is_freed)
{
	const json_t *account = live__account(RECORD("--", live__workload("zombie")));
	int64_t tid = row__int(account, "child");
	const json_t *child = rows__find_int(WEFT_ROWS("ps"), "tid", tid);

	EXPECT_GT(row__int(child, "free_ns"), row__int(account, "reaped_ns"));
	EXPECT_GT(row__int(child, "free_ns") - row__int(child, "dead_ns"), 150 * MS);
	EXPECT_EQ(row__int(child, "dead_ns") - row__int(child, "start_ns"),
		  row__int(rows__find_int(REPORT("thread"), "tid", tid), "total_ns"));
}

TEST_HOST(a_target_in_a_nested_pid_namespace_is_followed)
{
	const json_t *account = live__account(
		RECORD("--", "unshare", "-p", "-f", live__workload("syscalls"), "100"));

	EXPECT_EQ(1, row__int(account, "pid"));
	EXPECT_GT(row__int(rows__find_str(WEFT_ROWS("ps"), "comm", "syscalls"), "pid"), 1);
	EXPECT_EQ(100, live__syscall_count("getppid"));
}

TEST_HOST(ids_are_those_of_the_recorders_pid_namespace)
{
	const json_t *account;

	live__require_root();
	account = live__account(RUN_OK("unshare", "-p", "-f", test__built("weft"), "record", "--",
				       live__workload("syscalls"), "100"));
	EXPECT_EQ(row__int(account, "pid"), row__int(rows__only(WEFT_ROWS("ps")), "pid"));
	EXPECT_EQ(100, live__syscall_count("getppid"));
}

TEST_HOST(a_task_keeps_every_name_and_each_stays_text)
{
	const json_t *names;
	size_t count;

	RECORD("--", live__workload("renamer"), "a \"b\"\n;) c", "\xff\x1b[2J");
	names = row__get(rows__only(WEFT_ROWS("ps")), "names");
	count = rows__count(names);
	ASSERT_GE(count, 3);
	EXPECT_STREQ("renamer", row__str(rows__at(names, count - 3), "name"));
	EXPECT_TRUE(row__bool(rows__at(names, count - 3), "exec"));
	EXPECT_STREQ("a \"b\"\n;) c", row__str(rows__at(names, count - 2), "name"));
	EXPECT_FALSE(row__bool(rows__at(names, count - 2), "exec"));
	EXPECT_STREQ("\\xff\x1b[2J", row__str(rows__at(names, count - 1), "name"));

	for (const char *const *command = ARGV("ps", "report", "dump"); *command; command++)
		EXPECT_FALSE(strchr(WEFT_OK(*command)->out, '\x1b'));
}

/* In the guest, because many hosts turn io_uring off. */
TEST_VM(a_thread_that_the_kernel_starts_for_the_target_is_seen)
{
	json_t *tasks;

	RECORD("--", live__workload("uring_thread"));
	tasks = WEFT_ROWS("ps");
	ASSERT_EQ(2, rows__count(tasks));
	EXPECT_EQ(row__int(rows__at(tasks, 0), "pid"), row__int(rows__at(tasks, 1), "pid"));
	EXPECT_CONTAINS("iou-sqp", row__str(rows__at(tasks, 1), "comm"));
	EXPECT_EQ(0, row__int(rows__find_int(REPORT("thread"), "tid",
					     row__int(rows__at(tasks, 1), "tid")),
			      "user_ns"));
}

/* Since Linux 6.4 it is a thread of its owner, and before that a kernel thread. */
TEST_VM(a_vhost_worker_runs_no_user_code)
{
	const json_t *account, *worker;

	RUN_OK("modprobe", "vhost_net");
	account = live__account(RECORD("-a", "-g", "--", live__workload("vhost_worker")));
	worker = rows__find_str(WEFT_ROWS("ps"), "comm",
				test__format("vhost-%d", (int)row__int(account, "pid")));
	worker = rows__at(WEFT_ROWS("report", "--by", "thread", "--tid",
				    test__format("%d", (int)row__int(worker, "tid"))),
			  0);
	EXPECT_EQ(0, row__int(worker, "user_ns"));
	EXPECT_GT(row__int(worker, "kernel_ns"), 0);
}
