/* --cgroup, on cgroups that the test makes below its own. */
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/attach.h"
#include "live/cgroups.h"

static void move_into(struct cgroup cgroup, pid_t pid)
{
	cgroup__set(cgroup, "cgroup.procs", attach__id(pid));
}

static void run_born_in(struct cgroup cgroup, const char *const argv[])
{
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = open(cgroup.dir, O_PATH | O_CLOEXEC),
	};
	const pid_t child = (pid_t)syscall(SYS_clone3, &args, sizeof(args));

	if (!child) {
		execv(argv[0], (char *const *)argv);
		_exit(EXIT_FAILURE);
	}
	ASSERT_GT(child, 0);
	ASSERT_EQ(child, waitpid(child, NULL, 0));
}

TEST_HOST(a_cgroup_brings_its_tasks_and_no_others)
{
	const struct cgroup cgroup = cgroup__make(cgroup__own(),
						  test__format("weft-test-%d", getpid()));
	const struct service service = service__start(ARGV("sh", "-c",
							   "echo $$ >$0/cgroup.procs && exec $1",
							   cgroup.dir, live__workload("service")));
	struct command *weft = ATTACH("--cgroup", cgroup.name);
	json_t *tasks;

	service__work(&service);
	RUN_OK(live__workload("syscalls"), "100");
	attach__finish(weft);

	tasks = WEFT_ROWS("ps");
	EXPECT_STREQ("early late-child late-thread locker middle reader service worker",
		     attach__names(tasks));
	EXPECT_EQ(rows__count(tasks), rows__count(rows__with_str(tasks, "cgroup", cgroup.name)));
	EXPECT_EQ(400, live__syscall_count("getppid"));
	live__expect_whole_capture();
}

TEST_VM(tasks_that_enter_a_cgroup_or_one_below_it_are_recorded_from_then_on)
{
	const struct cgroup outer = cgroup__make(cgroup__own(), "outer");
	const struct cgroup inner = cgroup__make(outer, "inner");
	const struct cgroup beside = cgroup__make(cgroup__own(), "outer-not");
	const struct service service = service__start(NULL);
	const pid_t resident = command__start(ARGV("sleep", "1000"))->pid;
	struct command *weft;
	struct cgroup later;
	json_t *tasks;

	move_into(inner, resident);
	weft = ATTACH("--cgroup", outer.dir);
	later = cgroup__make(inner, "later");
	move_into(later, service.command->pid);
	run_born_in(inner, ARGV(live__workload("syscalls"), "100"));
	run_born_in(beside, ARGV(live__workload("syscalls"), "100"));
	/* The threads follow their leader at the recorder's next tick. */
	sleep(1);
	service__work(&service);
	attach__finish(weft);

	tasks = WEFT_ROWS("ps");
	EXPECT_STREQ("sleep syscalls", attach__names(rows__with_str(tasks, "cgroup", inner.name)));
	EXPECT_STREQ("late-child late-thread locker reader service worker",
		     attach__names(rows__with_str(tasks, "cgroup", later.name)));
	EXPECT_EQ(8, rows__count(tasks));
	EXPECT_CONTAINS(later.name, WEFT_OK("ps")->out);
	EXPECT_EQ(50, live__syscall_count("dup"));
	EXPECT_EQ(100, rows__sum(rows__with_str(WEFT_ROWS("report", "--by", "syscall", "--comm",
							  "worker"),
						"name", "getppid"),
				 "count"));
	EXPECT_GT(row__int(rows__find_str(REPORT("thread"), "comm", "reader"), "sleep_ns"), 0);
	live__expect_whole_capture();
}
