/* Recording what is running already: -p, -t and -a. */
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "live/attach.h"

#define WHOLE_SERVICE "early late-child late-thread locker middle reader service worker"

static void expect_asleep_throughout(const char *name, const char *syscall, const char *key,
				     const char *subject)
{
	const json_t *thread = rows__only(WEFT_ROWS("report", "--by", "thread", "--comm", name));
	json_t *events = WEFT_ROWS("dump", "--task", attach__id(row__int(thread, "task")));

	EXPECT_EQ(row__int(live__info(), "duration_ns"), row__int(thread, "sleep_ns"));
	EXPECT_STREQ(syscall, row__str(rows__find_str(events, "type", "task"), "syscall"));
	EXPECT_STREQ(subject, row__str(rows__find_str(events, "type", "subject"), key));
}

TEST(a_process_comes_with_its_threads_sleepers_and_descendants)
{
	const char *program = live__workload("service");
	const struct service service = service__start(ARGV(program, "--port", "two words"));
	struct command *weft = ATTACH("-p", attach__id(service.command->pid));
	const json_t *leader;
	json_t *tasks;

	service__work(&service);
	attach__finish(weft);

	tasks = WEFT_ROWS("ps");
	EXPECT_STREQ(WHOLE_SERVICE, attach__names(tasks));
	EXPECT_EQ(400, live__syscall_count("getppid"));
	leader = rows__find_int(tasks, "tid", service.command->pid);
	EXPECT_EQ(getpid(), row__int(leader, "ppid"));
	EXPECT_STREQ(program, row__str(leader, "path"));
	EXPECT_STREQ(test__format("[\"%s\",\"--port\",\"two words\"]", program),
		     json__text(row__get(leader, "args")));
	EXPECT_EQ(row__int(rows__find_str(tasks, "comm", "middle"), "task"),
		  row__int(rows__find_str(tasks, "comm", "early"), "parent"));
	EXPECT_CONTAINS("--port", WEFT_OK("ps")->out);

	expect_asleep_throughout("reader", "read", "file", "pipe");
	expect_asleep_throughout("locker", "futex", "futex", row__str(service.account, "lock"));
	live__expect_whole_capture();
}

TEST_HOST(recording_ends_when_the_last_task_of_a_process_exits)
{
	const struct service service = service__start(NULL);
	struct command *weft = ATTACH("-p", attach__id(service.command->pid));
	json_t *tasks;

	ASSERT_EQ(0, kill(service.command->pid, SIGTERM));
	command__require_success(command__wait(weft));

	tasks = WEFT_ROWS("ps");
	EXPECT_STREQ("locker reader service worker",
		     attach__names(rows__with_int(tasks, "signal", SIGTERM)));
	EXPECT_STREQ("early middle", attach__names(rows__with_int(tasks, "signal", SIGKILL)));
	live__expect_whole_capture();
}

TEST_HOST(threads_come_without_their_siblings_and_children)
{
	const struct service service = service__start(NULL);
	struct command *weft =
		ATTACH("-t", test__format("%s,%s", attach__id(row__int(service.account, "worker")),
					  attach__id(service.command->pid)));

	service__work(&service);
	attach__finish(weft);

	EXPECT_STREQ("service worker", attach__names(WEFT_ROWS("ps")));
	EXPECT_STREQ("service worker", attach__names(REPORT("thread")));
	EXPECT_EQ(100, live__syscall_count("getppid"));
	live__expect_whole_capture();
}

TEST(from_a_pid_namespace_a_nested_one_shows_both_ids)
{
	/* Ids in a new namespace count from 1, which is the sleep that keeps it open. */
	const int unshare_pid = 2, service_pid = 3;
	const json_t *leader, *worker;
	struct service service;
	struct command *weft;
	json_t *tasks;

	live__require_root();
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	command__start(ARGV("sleep", "1000"));
	service = service__start(ARGV("unshare", "-p", "-f", live__workload("service")));
	weft = ATTACH("-p", attach__id(service_pid));
	service__work(&service);
	attach__finish(weft);

	tasks = WEFT_ROWS("ps");
	EXPECT_STREQ(WHOLE_SERVICE, attach__names(tasks));
	leader = rows__find_str(tasks, "comm", "service");
	EXPECT_EQ(service_pid, row__int(leader, "pid"));
	EXPECT_EQ(unshare_pid, row__int(leader, "ppid"));
	EXPECT_EQ(1, row__int(leader, "ns_pid"));
	worker = rows__find_str(tasks, "comm", "worker");
	EXPECT_EQ(row__int(service.account, "worker"), row__int(worker, "ns_tid"));
	EXPECT_EQ(row__int(service.account, "worker") + unshare_pid, row__int(worker, "tid"));
	EXPECT_EQ(1, row__int(rows__find_str(tasks, "comm", "late-thread"), "ns_pid"));
	EXPECT_EQ(400, live__syscall_count("getppid"));
}

/* Each of churn's tasks that ran during the capture is in it once, and so is every other. */
static void expect_each_task_once(struct command *churn)
{
	const json_t *info = live__info();
	const int64_t start = row__int(info, "start_ns");
	const int64_t end = start + row__int(info, "duration_ns");
	json_t *seen = test__keep(json_object());
	int checked = 0, partly_unknown = 0;

	rows__for_each(task, WEFT_ROWS("ps", "--comm", "churn")) {
		const char *tid;

		/* The kernel had taken back its id before the start, in the midst of its exit. */
		if (row__is_null(task, "tid") && row__is_null(task, "start_ns"))
			continue;
		tid = attach__id(row__int(task, "tid"));
		if (json_object_get(seen, tid))
			FAIL("twice in the capture: %s", json__text(task));
		json_object_set(seen, tid, task);
	}
	rows__for_each(task, rows__parse(command__require_success(churn)->out)) {
		if (row__int(task, "time_ns") < start || row__int(task, "time_ns") >= end)
			continue;
		if (!json_object_get(seen, attach__id(row__int(task, "tid"))))
			FAIL("not in the capture: %s", json__text(task));
		checked++;
	}
	EXPECT_GT(checked, 0);

	rows__for_each(thread, REPORT("thread"))
		partly_unknown += row__int(thread, "unknown_ns") > 0;
	EXPECT_LE(partly_unknown, row__int(info, "unseen_switches"));
	live__expect_states_add_up();
}

TEST_HOST(attaching_at_full_rate_misses_and_doubles_no_task)
{
	struct command *churn = command__start(ARGV(live__workload("churn")));

	RECORD("-p", attach__id(churn->pid), "-d", "200ms", "--buffer", "64M");
	live__open_gate();
	expect_each_task_once(command__wait(churn));
	EXPECT_EQ(0, row__int(live__info(), "lost"));
}

/* The talker spends much of its time in softirqs. */
TEST_HOST(a_softirq_that_is_under_way_at_the_start_is_told_of)
{
	const char *unpaired = "$0 dump | awk '/ softirq_[eo]/ && !seen[$2]++ && / softirq_exit /'";
	const struct command *talker = command__start(ARGV(live__workload("talker"), "flood"));

	for (int round = 0; round < 12; round++) {
		RECORD("-p", attach__id(talker->pid), "-d", "20ms");
		if (!row__int(live__info(), "unseen_switches"))
			EXPECT_STREQ("", RUN_OK("sh", "-c", unpaired, test__built("weft"))->out);
	}
}

TEST_VM(a_busy_machine_is_known_from_the_first_instant)
{
	struct command *churn = command__start(ARGV(live__workload("churn")));

	/* Or the recorder would take long to start. */
	ASSERT_EQ(0, setpriority(PRIO_PROCESS, 0, -10));
	RECORD("-a", "-d", "500ms");
	live__open_gate();
	expect_each_task_once(command__wait(churn));
	EXPECT_EQ(0, rows__sum(REPORT("cpu"), "unknown_ns"));
	EXPECT_EQ(0, row__int(live__info(), "unseen_switches"));
	EXPECT_EQ(0, row__int(live__info(), "lost"));
}
