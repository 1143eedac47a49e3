/* The sockets tell whether a pool's thread has a request in hand, and so whether it is idle. */
#include "unit/scene.h"

#define OUTER_SP 0x7000
#define INNER_SP 0x6000
#define QUEUE	 0x5000

/* Each worker serves on the socket of its own number, and calls on another. */
#define BACKEND(task) ((task) + 10)
#define OTHER	      3

static struct story *new_pool(void)
{
	static const char ends[] = "10.0.0.1:80\00010.0.0.2:7";
	struct story *s = scene__new(ARGV("web", "web", "other"), 0);

	for (task_id_t task = 1; task <= 2; task++) {
		scene__event(s, task, 0, EV_SOCKET, .text = ends, .text_size = sizeof(ends),
			     .socket = { task, .kind = SOCKET_TCP, .role = SOCKET_SERVER });
		scene__event(s, task, 0, EV_SOCKET, .text = ends, .text_size = sizeof(ends),
			     .socket = { BACKEND(task), .kind = SOCKET_TCP,
					 .role = SOCKET_CLIENT });
	}
	return s;
}

static void transfer(struct story *s, task_id_t task, double ms, enum scene_syscall syscall,
		     uint32_t socket)
{
	const bool sends = syscall == SCENE_WRITE || syscall == SCENE_SENDTO;

	scene__event(s, task, ms + 0.005, sends ? EV_SEND : EV_RECEIVE, .transfer = { socket, 9 });
	scene__call(s, (struct scene_call){ task, ms, ms + 0.01, syscall, .result = 9 });
}

/* As a server in C may that runs an application in another language. It takes 0.1 ms and the wait. */
static void serve_by_backend(struct story *s, task_id_t task, double ms, double wait_ms)
{
	transfer(s, task, ms, SCENE_READ, task);
	transfer(s, task, ms + 0.02, SCENE_SENDTO, BACKEND(task));
	ms += 0.04;
	scene__call(s,
		    (struct scene_call){ task, ms, ms + wait_ms, SCENE_RECVFROM, OTHER, INNER_SP });
	transfer(s, task, ms + wait_ms + 0.01, SCENE_RECVFROM, BACKEND(task));
	transfer(s, task, ms + wait_ms + 0.04, SCENE_WRITE, task);
}

TEST(a_backends_reply_is_no_request_of_a_thread_that_queues_to_poll)
{
	struct story *s = new_pool();

	for (int round = 0; round < 9; round++) {
		const task_id_t leader = 1 + round % 2, follower = 2 - round % 2;
		const int at = 100 * round;

		scene__call(s, (struct scene_call){ follower, at + 5, at + 100, SCENE_FUTEX, leader,
						    OUTER_SP, QUEUE });
		scene__call(s, (struct scene_call){ leader, at + 1, at + 99, SCENE_EPOLL_WAIT,
						    OTHER, OUTER_SP, .result = 1 });
		serve_by_backend(s, leader, at + 100.1, 1);
	}
	EXPECT_STREQ("[]", json__text(scene__findings(s)));
}

/* After its answer it reads what is left of the request, as FastCGI servers do. */
TEST(a_wait_in_accept_is_idle_whatever_came_before)
{
	struct story *s = new_pool();

	for (int at = 0; at < 900; at += 100) {
		scene__call(s, (struct scene_call){ 1, at + 3, at + 100, SCENE_ACCEPT, OTHER,
						    OUTER_SP });
		transfer(s, 1, at + 100.1, SCENE_READ, 1);
		transfer(s, 1, at + 100.15, SCENE_SENDTO, BACKEND(1));
		scene__call(s, (struct scene_call){ 1, at + 100.2, at + 101, SCENE_EPOLL_WAIT,
						    OTHER, INNER_SP });
		transfer(s, 1, at + 101.1, SCENE_RECVFROM, BACKEND(1));
		transfer(s, 1, at + 101.2, SCENE_SENDTO, 1);
		transfer(s, 1, at + 102, SCENE_RECVFROM, 1);
	}
	scene__call(s, (struct scene_call){ 1, 903, 1000, SCENE_ACCEPT, SCENE_NEVER, OUTER_SP });
	EXPECT_STREQ("[]", json__text(scene__findings(s)));
}

TEST(workers_that_wake_each_other_for_jobs_contend_for_nothing)
{
	struct story *s = new_pool();

	for (int at = 0; at < 900; at += 100) {
		const task_id_t first = 1 + at / 100 % 2, second = 3 - first;

		scene__call(s, (struct scene_call){ first, at + 3, at + 100, SCENE_FUTEX, OTHER,
						    OUTER_SP, QUEUE });
		scene__call(s, (struct scene_call){ second, at + 3, at + 100.05, SCENE_FUTEX, first,
						    OUTER_SP, QUEUE });
		serve_by_backend(s, first, at + 100.1, 1);
		serve_by_backend(s, second, at + 100.1, 1);
	}
	for (task_id_t task = 1; task <= 2; task++)
		scene__call(s, (struct scene_call){ task, 903, 1000, SCENE_FUTEX, SCENE_NEVER,
						    OUTER_SP, QUEUE });
	EXPECT_STREQ("[]", json__text(scene__findings(s)));
}

/* From 200 ms on the next request is always there, and each takes that long. */
static json_t *findings_of_a_busy_worker(double wait_ms, int count)
{
	struct story *s = new_pool();
	const double each_ms = wait_ms + 0.1;

	for (int at = 0; at < 200; at += 2) {
		scene__call(s, (struct scene_call){ 1, at, at + 1, SCENE_FUTEX, OTHER, OUTER_SP,
						    QUEUE });
		serve_by_backend(s, 1, at + 1.1, 0.5);
	}
	for (int i = 0; i < count; i++)
		serve_by_backend(s, 1, 200 + i * each_ms, wait_ms);
	scene__call(s, (struct scene_call){ 1, 200 + count * each_ms, 1000, SCENE_FUTEX,
					    SCENE_NEVER, OUTER_SP, QUEUE });
	return rows__with_str(scene__findings(s), "kind", "stall");
}

TEST(requests_that_follow_each_other_without_a_wait_are_turns_of_their_own)
{
	const json_t *finding;

	EXPECT_EQ(0, rows__count(findings_of_a_busy_worker(5, 100)));
	finding = rows__only(findings_of_a_busy_worker(35, 21));
	EXPECT_EQ(21, row__int(finding, "count"));
	EXPECT_CONTAINS("many and alike", row__str(finding, "other_story"));
	EXPECT_TRUE(row__is_null(rows__only(findings_of_a_busy_worker(35, 2)), "other_story"));
}

/* As in an interpreter, whose frames make any wait deep. */
TEST(a_worker_that_polled_for_one_connection_is_idle_without_it_at_any_depth)
{
	struct story *s = new_pool();

	for (int at = 0; at < 200; at += 10) {
		scene__call(s, (struct scene_call){ 1, at + 2, at + 10, SCENE_EPOLL_WAIT, OTHER,
						    OUTER_SP });
		serve_by_backend(s, 1, at + 10.1, 1);
	}
	scene__call(s,
		    (struct scene_call){ 1, 202, 1000, SCENE_FUTEX, SCENE_NEVER, INNER_SP, QUEUE });
	EXPECT_STREQ("[]", json__text(scene__findings(s)));
}

TEST(a_holder_that_sleeps_on_a_futex_is_none_of_its_waiters)
{
	struct story *s = new_pool();
	const json_t *lock;

	for (task_id_t task = 1; task <= 2; task++) {
		scene__call(s,
			    (struct scene_call){ task, 1, 100, SCENE_EPOLL_WAIT, OTHER, OUTER_SP });
		transfer(s, task, 100.1, SCENE_RECVFROM, task);
		scene__call(s, (struct scene_call){ task, 101, 600 + task, SCENE_FUTEX,
						    task == 1 ? SCENE_TIMER : 1, INNER_SP,
						    QUEUE * task });
		transfer(s, task, 603, SCENE_SENDTO, task);
		scene__call(s, (struct scene_call){ task, 604, 1000, SCENE_EPOLL_WAIT, SCENE_NEVER,
						    OUTER_SP });
	}
	lock = rows__find_str(scene__findings(s), "kind", "lock");
	EXPECT_EQ(1, row__int(lock, "threads"));
	EXPECT_EQ(2, row__int(lock, "max_task"));
}

/* It paces its calls in another poll than the one in which it awaits their replies. */
TEST(a_client_that_has_its_reply_owes_nothing)
{
	struct story *s = new_pool();

	for (int at = 0; at < 990; at += at == 500 ? 200 : 10) {
		transfer(s, 1, at, SCENE_SENDTO, BACKEND(1));
		scene__call(s, (struct scene_call){ 1, at + 0.1, at + 1, SCENE_EPOLL_WAIT, OTHER,
						    OUTER_SP });
		transfer(s, 1, at + 1.1, SCENE_RECVFROM, BACKEND(1));
		scene__call(s, (struct scene_call){ 1, at + 1.2, at + (at == 500 ? 200 : 10),
						    SCENE_EPOLL_WAIT, SCENE_TIMER, INNER_SP });
	}
	scene__call(s,
		    (struct scene_call){ 1, 990, 1000, SCENE_EPOLL_WAIT, SCENE_NEVER, INNER_SP });
	EXPECT_STREQ("[]", json__text(scene__findings(s)));
}

TEST(a_slow_request_is_a_stall_also_if_its_thread_exits_without_another_wait)
{
	struct story *s = new_pool();

	for (int at = 0; at <= 200; at += 10) {
		scene__call(s, (struct scene_call){ 1, at + 1, at + 10, SCENE_EPOLL_WAIT, OTHER,
						    OUTER_SP });
		transfer(s, 1, at + 10.1, SCENE_RECVFROM, 1);
		transfer(s, 1, at == 200 ? 710 : at + 10.9, SCENE_SENDTO, 1);
	}
	scene__event(s, 1, 800, EV_EXIT, .exit = { 0 });
	story__switch(s, scene__time(801), 0, 1, TASK_IDLE(0), SCHED_DEAD);
	EXPECT_CONTAINS("Stall: web lost 499ms",
			row__str(rows__at(scene__findings(s), 0), "summary"));
}
