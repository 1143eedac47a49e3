/* What a capture says during a loss and after it. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/attach.h"

static json_t *threads_between(const char *from, const char *to)
{
	return WEFT_ROWS("report", "--by", "thread", "--from", from, "--to", to);
}

static void await_second_dump(const struct service *service)
{
	const char *tid = attach__id(row__int(service->account, "reader"));

	while (rows__count(rows__with_str(WEFT_ROWS("dump", "--tid", tid), "type", "task")) < 2)
		usleep(100000);
}

TEST_HOST(half_a_second_without_the_recorder_is_unknown_and_then_all_is_known_again)
{
	const struct service service = service__start(NULL);
	const struct command *load = command__start(ARGV(
		"sh", "-c",
		"until [ -e flood ]; do sleep 0.02; done; $0 20000 same; exec $0 2000000000 same",
		live__workload("pingpong")));
	struct command *weft = ATTACH("--buffer", "256K", "-p",
				      test__format("%d,%d", service.command->pid, load->pid));
	const char *full, *resumed, *settled, *worked;
	const json_t *info, *ping;
	json_t *threads;

	ASSERT_EQ(0, kill(weft->pid, SIGSTOP));
	ASSERT_EQ(weft->pid, waitpid(weft->pid, NULL, WUNTRACED));
	test__write_file("flood", "", 0);
	command__await_output(load, "elapsed_ns");
	full = attach__now();
	usleep(500000);
	resumed = attach__now();
	/* Its last switch is lost, so only a new dump can tell that it has stopped. */
	ASSERT_EQ(0, kill(load->pid, SIGSTOP));
	ASSERT_EQ(load->pid, waitpid(load->pid, NULL, WUNTRACED));
	ASSERT_EQ(0, kill(weft->pid, SIGCONT));
	await_second_dump(&service);
	settled = attach__now();
	service__work(&service);
	worked = attach__now();
	EXPECT_CONTAINS("lost", attach__finish(weft)->err);

	info = live__info();
	EXPECT_GT(row__int(info, "lost"), 20000);
	EXPECT_EQ(row__int(info, "attempted"), row__int(info, "events") + row__int(info, "lost"));
	ping = rows__find_int(threads_between(full, resumed), "tid", load->pid);
	/* A few short records may still fit into the end of the ring. */
	EXPECT_GT(row__int(ping, "unknown_ns"), row__int(ping, "total_ns") * 0.9);

	threads = threads_between(settled, worked);
	ping = rows__find_int(threads, "tid", load->pid);
	EXPECT_EQ(row__int(ping, "total_ns"), row__int(ping, "stopped_ns"));
	for (const char *const *name = ARGV("reader", "locker", "middle", "pong"); *name; name++)
		EXPECT_EQ(row__int(ping, "total_ns"),
			  row__int(rows__find_str(threads, "comm", *name), "sleep_ns"));
	EXPECT_EQ(400, live__syscall_count("getppid"));
	EXPECT_STREQ("", WEFT_OK("report", "--by", "thread", "--from", settled)->err);
	live__expect_states_add_up();
}
