/* --cgroup, on cgroups that the test makes below its own. */
#include <fcntl.h>
#include <linux/sched.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/attach.h"

struct cgroup {
	/* As /proc/PID/cgroup has it. */
	const char *name;
	const char *dir;
};

static struct cgroup own_cgroup(void)
{
	char *line = strstr(test__read_file("/proc/self/cgroup", NULL), "0::/");
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	struct cgroup own;

	ASSERT_TRUE(mounts);
	while ((mount = getmntent(mounts)) && strcmp(mount->mnt_type, "cgroup2") != 0)
		;
	if (!mount || !line)
		SKIP("needs cgroup v2");
	line[strcspn(line, "\n")] = '\0';
	own.name = strcmp(line, "0::/") ? line + strlen("0::") : "";
	own.dir = test__format("%s%s", mount->mnt_dir, own.name);
	endmntent(mounts);
	return own;
}

/* However the test ends, the harness kills its process group, and that empties the cgroup. */
static void remove_after_test(const char *dir)
{
	const pid_t test = getpid(), janitor = fork();

	ASSERT_GE(janitor, 0);
	if (janitor) {
		ASSERT_EQ(0, setpgid(janitor, janitor));
		return;
	}
	while (getppid() == test)
		usleep(50000);
	for (int tries = 0; tries < 500 && rmdir(dir); tries++)
		usleep(10000);
	_exit(EXIT_SUCCESS);
}

static struct cgroup make_cgroup(struct cgroup parent, const char *name)
{
	const char *dir = test__format("%s/%s", parent.dir, name);

	live__require_root();
	ASSERT_EQ(0, mkdir(dir, 0755));
	remove_after_test(dir);
	return (struct cgroup){ test__format("%s/%s", parent.name, name), dir };
}

static void move_into(struct cgroup cgroup, pid_t pid)
{
	const char *id = attach__id(pid);

	test__write_file(test__format("%s/cgroup.procs", cgroup.dir), id, strlen(id));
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
	const struct cgroup cgroup = make_cgroup(own_cgroup(),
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
	const struct cgroup outer = make_cgroup(own_cgroup(), "outer");
	const struct cgroup inner = make_cgroup(outer, "inner");
	const struct cgroup beside = make_cgroup(own_cgroup(), "outer-not");
	const struct service service = service__start(NULL);
	const pid_t resident = command__start(ARGV("sleep", "1000"))->pid;
	struct command *weft;
	struct cgroup later;
	json_t *tasks;

	move_into(inner, resident);
	weft = ATTACH("--cgroup", outer.dir);
	later = make_cgroup(inner, "later");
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

TEST_VM(a_cpu_quota_is_found_as_a_wait_beside_an_idle_cpu)
{
	const struct cgroup root = own_cgroup(), limited = make_cgroup(root, "limited");

	RUN_OK("sh", "-ec", "echo +cpu >$0/cgroup.subtree_control; echo 10000 200000 >$1/cpu.max",
	       root.dir, limited.dir);
	TRY_RECORD("--", "timeout", "2", "sh", "-c",
		   "echo $$ >$0/cgroup.procs; while :; do :; done", limited.dir);
	EXPECT_CONTAINS("beside an idle CPU (a quota?)",
			row__str(rows__find_str(REPORT("finding"), "kind", "cpu"), "summary"));
	RUN_OK("sh", "-c", "echo -cpu >$0/cgroup.subtree_control", root.dir);
}
