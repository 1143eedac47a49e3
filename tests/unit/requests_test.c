/* Which request was made for which, and what a loss leaves of them. */
#include <string.h>

#include "unit/scene.h"

/* Task 1 serves on the sockets from FRONT on, and calls on those from BACK on. */
enum {
	FRONT = 10,
	BACK = 20,
	SOCKETS = 30,
};

static uint8_t serials[SOCKETS];
static uint32_t offsets[SOCKETS][2];

static struct story *new_proxy(void)
{
	struct story *s = scene__new(ARGV("proxy", "worker", "compiler"), 0);

	memset(serials, 0, sizeof(serials));
	memset(offsets, 0, sizeof(offsets));
	for (uint32_t socket = FRONT; socket < SOCKETS; socket++) {
		char *text = socket < BACK ? test__format("10.0.0.1:80 10.0.0.2:%u", socket) :
					     test__format("10.0.0.1:%u 10.0.0.3:5432", socket);
		const uint32_t size = strlen(text) + 1;

		*strchr(text, ' ') = '\0';
		scene__event(s, 1, 0, EV_SOCKET, .text = text, .text_size = size,
			     .socket = { socket, .kind = SOCKET_TCP,
					 .role = socket < BACK ? SOCKET_SERVER : SOCKET_CLIENT });
	}
	return s;
}

static struct ev_transfer next_transfer(enum event_type type, uint32_t socket)
{
	return (struct ev_transfer){ socket, 100, offsets[socket][type == EV_SEND] += 100,
				     .serial = serials[socket]++ };
}

static void transfer(struct story *s, task_id_t task, double ms, enum event_type type,
		     uint32_t socket)
{
	const uint32_t syscall = type == EV_SEND ? SCENE_SENDTO : SCENE_RECVFROM;

	story__enter(s, scene__time(ms), task - 1, task, MODE_SYSCALL, syscall);
	scene__event(s, task, ms, type, .transfer = next_transfer(type, socket));
	story__leave(s, scene__time(ms), task - 1, task, MODE_SYSCALL, syscall);
}

#define READ(ms, socket)  transfer(s, 1, ms, EV_RECEIVE, socket)
#define WRITE(ms, socket) transfer(s, 1, ms, EV_SEND, socket)
#define POLL(from, to)                                                                          \
	scene__call(s, (struct scene_call){ 1, from, to, SCENE_EPOLL_WAIT, SCENE_TIMER, 0x7000, \
					    .result = 1 })

/* As "20 for 10, 21 for 11?", slowest first; a ? marks an inference. */
static const char *links_of(struct story *s)
{
	const char *text = "";
	json_t *rows;

	scene__write(s, "weft.data");
	rows = WEFT_ROWS("requests");
	rows__for_each(call, rows__with_str(rows, "role", "client")) {
		text = test__format("%s%s%s for ", text, *text ? ", " : "",
				    strchr(row__str(call, "local"), ':') + 1);
		if (row__is_null(call, "parent"))
			text = test__format("%snone", text);
		else
			text = test__format(
				"%s%s%s", text,
				strchr(row__str(rows__find_int(rows, "id",
							       row__int(call, "parent")),
						"peer"),
				       ':') +
					1,
				row__bool(call, "parent_inferred") ? "?" : "");
	}
	return text;
}

static const char *causes_of(const char *id)
{
	const char *text = "";

	rows__for_each(row, WEFT_ROWS("why", "--causes", "--request", id))
		text = test__format("%s%s%s %d", text, *text ? ", " : "", row__str(row, "cause"),
				    (int)(row__int(row, "total_ns") / MSEC(1)));
	return text;
}

TEST(a_call_right_after_a_read_is_that_requests_and_an_absent_peer_goes_by_its_address)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	WRITE(11, BACK);
	READ(12, FRONT + 1);
	WRITE(13, BACK + 1);
	POLL(14, 20);
	READ(20, BACK + 1);
	WRITE(21, FRONT + 1);
	POLL(22, 300);
	READ(300, BACK);
	WRITE(302, FRONT);
	EXPECT_STREQ("20 for 10, 21 for 11", links_of(s));
	EXPECT_STREQ("network 289, work 3", causes_of("10000000"));
	EXPECT_CONTAINS("waited for 10.0.0.3:5432, which is outside",
			WEFT_OK("why", "--request", "10000000")->out);
}

static struct story *call_for_two_at_once(void)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	READ(11, FRONT + 1);
	WRITE(12, BACK);
	WRITE(13, BACK + 1);
	POLL(14, 20);
	return s;
}

TEST(the_answer_tells_whose_call_it_was_when_a_loop_has_read_several)
{
	struct story *s = call_for_two_at_once();

	READ(20, BACK);
	WRITE(21, FRONT + 1);
	POLL(22, 300);
	READ(300, BACK + 1);
	WRITE(301, FRONT);
	EXPECT_STREQ("21 for 10, 20 for 11", links_of(s));
}

TEST(calls_that_begin_and_end_together_are_labelled)
{
	struct story *s = call_for_two_at_once();

	READ(20, BACK);
	READ(20.5, BACK + 1);
	WRITE(21, FRONT);
	WRITE(22, FRONT + 1);
	EXPECT_STREQ("20 for 10?, 21 for 11?", links_of(s));
}

TEST(a_call_that_outlasts_the_answer_is_nobodys)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	WRITE(11, BACK);
	WRITE(12, FRONT);
	POLL(14, 20);
	READ(20, BACK);
	EXPECT_STREQ("20 for none", links_of(s));
}

TEST(a_loop_that_serves_others_meanwhile_has_only_set_a_request_aside)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	POLL(11, 100);
	READ(100, FRONT + 1);
	WRITE(200, FRONT + 1);
	POLL(200, 300);
	WRITE(302, FRONT);
	scene__write(s, "weft.data");
	EXPECT_STREQ("set-aside 289, work 3", causes_of("10000000"));
}

TEST(a_request_that_waits_for_a_pools_thread_names_the_one_before_it)
{
	struct story *s = new_proxy();
	const json_t *top;

	READ(10, FRONT);
	POLL(11, 20);
	READ(20, FRONT + 1);
	scene__call(s, (struct scene_call){ 2, 1, 10.5, SCENE_FUTEX, 1, 0x7000, 0x5000 });
	transfer(s, 2, 300, EV_SEND, FRONT);
	transfer(s, 2, 310, EV_SEND, FRONT + 1);
	POLL(21, 900);
	scene__write(s, "weft.data");
	EXPECT_STREQ("work 289, work 0", causes_of("10000000"));
	top = rows__at(WEFT_ROWS("why", "--causes", "--request", "20000000"), 0);
	EXPECT_STREQ("other-request", row__str(top, "cause"));
	EXPECT_EQ(10000000, row__int(top, "other_request"));
}

/* The second request has lain in its socket for 200 ms. */
TEST(a_worker_that_polls_for_its_backend_is_busy_with_that_request)
{
	struct story *s = new_proxy();
	const json_t *top;

	READ(10, FRONT);
	WRITE(11, BACK);
	POLL(12, 300);
	READ(300, BACK);
	WRITE(301, FRONT);
	story__info(s)->tick_ns = MSEC(4);
	scene__event(s, 1, 302, EV_RECEIVE, .transfer = { FRONT + 1, 100, 100, .behind = 51 });
	WRITE(303, FRONT + 1);
	scene__write(s, "weft.data");
	top = rows__at(WEFT_ROWS("why", "--causes", "--request", "302000000"), 0);
	EXPECT_STREQ("other-request", row__str(top, "cause"));
	EXPECT_EQ(10000000, row__int(top, "other_request"));
	EXPECT_GT(row__int(top, "total_ns"), MSEC(195));
}

TEST(a_time_in_the_queue_that_is_only_a_bound_is_shown_as_one)
{
	struct story *s = new_proxy();

	story__info(s)->tick_ns = MSEC(4);
	READ(10, FRONT);
	WRITE(11, FRONT);
	scene__event(s, 1, 302, EV_RECEIVE, .transfer = { FRONT + 1, 100, 100, .behind = 51 });
	WRITE(304, FRONT + 1);
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("2.00ms  >=200ms     302000000", WEFT_OK("requests")->out);
	EXPECT_CONTAINS("1.00ms        -      10000000", WEFT_OK("requests")->out);
	EXPECT_CONTAINS("queued for at least 200ms", WEFT_OK("requests")->out);
	EXPECT_CONTAINS("200ms  no ", WEFT_OK("requests", "--sort", "queued")->out);
	EXPECT_CONTAINS("lain unread",
			SHELL_LINE("weft why --request 302000000 | tr '\\n' ' '")->out);
	EXPECT_CONTAINS("\"queue_exact\":false", WEFT_OK("requests", "--json")->out);
}

#define PARK(task, from, to, waker) \
	scene__call(s, (struct scene_call){ task, from, to, SCENE_FUTEX, waker, 0x7000, 0x5000 })

TEST(a_helper_that_once_called_for_nobody_still_calls_for_whoever_wakes_it)
{
	struct story *s = new_proxy();

	transfer(s, 2, 1, EV_SEND, BACK);
	transfer(s, 2, 2, EV_RECEIVE, BACK);
	READ(10, FRONT);
	PARK(2, 3, 11, 1);
	transfer(s, 2, 12, EV_SEND, BACK + 1);
	transfer(s, 2, 300, EV_RECEIVE, BACK + 1);
	WRITE(301, FRONT);
	EXPECT_STREQ("21 for 10?, 20 for none", links_of(s));
}

TEST(replies_that_another_thread_reads_are_no_sign_of_pipelining)
{
	struct story *s = new_proxy();

	for (int at = 10; at < 200; at += 10) {
		transfer(s, 2, at, EV_SEND, BACK);
		READ(at + 1, FRONT);
		transfer(s, 2, at + 2, EV_RECEIVE, BACK);
		WRITE(at + 3, FRONT);
	}
	scene__write(s, "weft.data");
	EXPECT_EQ(2 * 19, rows__count(rows__with_str(WEFT_ROWS("requests"), "state", "answered")));
}

TEST(a_loss_spoils_the_requests_that_it_touches_and_no_others)
{
	struct story *s = new_proxy();
	const char *states = "";

	READ(10, FRONT);
	READ(11, FRONT + 1);
	WRITE(12, FRONT);
	scene__event(s, 1, 13, EV_LOSS, .loss = { MSEC(2), 1, LOSS_MODE });
	next_transfer(EV_SEND, FRONT);
	WRITE(20, FRONT + 1);
	for (int at = 30; at < 50; at += 10) {
		READ(at, FRONT);
		WRITE(at + 1, FRONT);
	}
	scene__write(s, "weft.data");
	rows__for_each(row, WEFT_ROWS("requests"))
		states = test__format("%s%d %s ", states, (int)(row__int(row, "id") / MSEC(1)),
				      row__str(row, "state"));
	EXPECT_STREQ("11 answered 40 answered 10 lost 30 lost ", states);
}

TEST(bytes_that_no_syscall_moved_leave_their_request_unknown)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	WRITE(11, FRONT);
	offsets[FRONT][true] += 500;
	WRITE(12, FRONT);
	scene__write(s, "weft.data");
	EXPECT_STREQ("unseen", row__str(rows__only(WEFT_ROWS("requests")), "state"));
	EXPECT_CONTAINS("io_uring", WEFT_OK("requests")->err);
}

TEST(a_request_is_listed_where_it_begins_and_one_without_an_answer_is_open)
{
	struct story *s = new_proxy();
	const json_t *row;

	READ(10, FRONT);
	WRITE(400, FRONT);
	READ(500, FRONT + 1);
	scene__write(s, "weft.data");
	EXPECT_EQ(MSEC(390),
		  row__int(rows__only(WEFT_ROWS("requests", "--to", "100ms")), "total_ns"));
	row = rows__only(WEFT_ROWS("requests", "--from", "100ms"));
	EXPECT_STREQ("open", row__str(row, "state"));
	EXPECT_EQ(MSEC(500), row__int(row, "total_ns"));
	EXPECT_EQ(1, row__int(rows__only(WEFT_ROWS("requests", "--endpoints")), "count"));
	EXPECT_CONTAINS("there is no request 5", WEFT("why", "--request", "5")->err);
}

TEST(a_call_for_a_request_that_waited_for_a_pooled_connection_is_not_the_newest_ones)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	WRITE(11, BACK);
	READ(12, FRONT + 1);
	for (int at = 13; at < 100; at += 10)
		POLL(at, at + 10);
	READ(110, BACK);
	WRITE(111, FRONT);
	READ(112, FRONT + 2);
	WRITE(113, BACK);
	POLL(114, 300);
	READ(300, BACK);
	WRITE(301, FRONT + 1);
	EXPECT_STREQ("20 for 11?, 20 for 10", links_of(s));
}

static const char *state_after(uint32_t ask, uint32_t answer)
{
	struct story *s = new_proxy();
	const uint32_t sizes[] = { 200, answer, ask, 500, 60, 500 };

	scene__event(s, 1, 1, EV_ACCEPT, .accept.socket = FRONT);
	for (uint8_t i = 0; i < 6; i++)
		scene__event(s, 1, 10 + i, i % 2 ? EV_SEND : EV_RECEIVE,
			     .transfer = { FRONT, sizes[i], offsets[FRONT][i % 2] += sizes[i],
					   .serial = i });
	scene__write(s, "weft.data");
	return row__str(rows__find_int(WEFT_ROWS("requests"), "id", MSEC(14)), "state");
}

TEST(a_connection_that_opens_as_http2_does_has_no_times)
{
	EXPECT_STREQ("overlapped", state_after(9, 9));
	EXPECT_STREQ("overlapped", state_after(31, 31));
	EXPECT_STREQ("answered", state_after(40, 9));
}

/* Task 1 calls task 2, which takes 200 ms. */
static const char *causes_of_call(bool sleeps, bool server_waits)
{
	static const char ends[][32] = { "10.0.0.1:7\00010.0.0.1:80", "10.0.0.1:80\00010.0.0.1:7" };
	struct story *s = scene__new(ARGV("client", "server", "holder"), 0);

	memset(serials, 0, sizeof(serials));
	memset(offsets, 0, sizeof(offsets));
	for (task_id_t task = 1; task <= 2; task++)
		scene__event(s, task, 0, EV_SOCKET, .text = ends[task - 1], .text_size = 23,
			     .socket = { task, .kind = SOCKET_TCP,
					 .role = task == 1 ? SOCKET_CLIENT : SOCKET_SERVER });
	WRITE(100, 1);
	transfer(s, 2, 100.1, EV_RECEIVE, 2);
	if (server_waits)
		PARK(2, 100.2, 299.8, 3);
	transfer(s, 2, 299.9, EV_SEND, 2);
	if (sleeps)
		POLL(100.1, 300);
	READ(300, 1);
	scene__write(s, "weft.data");
	return scene__causes("1", "100ms", "300ms");
}

TEST(plain_why_follows_a_call_only_if_its_thread_waits_for_it)
{
	EXPECT_STREQ("server work 200", causes_of_call(true, false));
	EXPECT_STREQ("client work 200", causes_of_call(false, false));
}

TEST(plain_why_names_a_peer_outside_the_capture_for_which_a_thread_polls)
{
	struct story *s = new_proxy();

	WRITE(11, BACK);
	POLL(12, 300);
	READ(300, BACK);
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("10.0.0.3:5432", WEFT_OK("why", "--task", "1", "--to", "301ms")->out);
}

TEST(a_range_may_cut_a_call_anywhere)
{
	causes_of_call(true, false);
	EXPECT_STREQ("server work 100", scene__causes("1", "150ms", "250ms"));
	EXPECT_STREQ("server work 150", scene__causes("1", "150ms", "300ms"));
	EXPECT_STREQ("server work 150, client work 50", scene__causes("1", "50ms", "250ms"));
	causes_of_call(true, true);
	EXPECT_STREQ("holder work 100", scene__causes("1", "150ms", "250ms"));
}

#define EVENTFD(task, ms, syscall) \
	scene__call(s, (struct scene_call){ task, ms, (ms) + 0.1, syscall, .result = 8 })

/* The first request wakes the only worker, whose job takes until 300. The second finds it busy. */
static struct story *queue_two_jobs(void)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	scene__call(s, (struct scene_call){ 2, 1, 10.5, SCENE_FUTEX, 1, 0x7000, 0x5000 });
	POLL(11, 20);
	READ(20, FRONT + 1);
	EVENTFD(2, 300, SCENE_WRITE);
	POLL(21, 301);
	EVENTFD(1, 301, SCENE_READ);
	WRITE(302, FRONT);
	EVENTFD(2, 400, SCENE_WRITE);
	POLL(303, 401);
	EVENTFD(1, 401, SCENE_READ);
	return s;
}

TEST(a_job_that_was_queued_for_a_pool_is_known_by_the_answer_that_follows_its_end)
{
	struct story *s = queue_two_jobs();

	WRITE(402, FRONT + 1);
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("work 289", causes_of("10000000"));
	EXPECT_CONTAINS("other-request 279, work 100", causes_of("20000000"));
}

TEST(a_thread_that_the_loop_wakes_in_passing_does_not_hide_the_job)
{
	struct story *s = queue_two_jobs();

	scene__call(s, (struct scene_call){ 3, 1, 20.5, SCENE_FUTEX, 1, 0x7000, 0x6000 });
	WRITE(402, FRONT + 1);
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("other-request 279, work 100", causes_of("20000000"));
}

TEST(a_worker_that_is_started_for_a_job_needs_no_wakeup)
{
	struct story *s = new_proxy();
	struct ev_task worker = story__describe(4, SCHED_RUNNABLE, 3);

	worker.group = 1;
	worker.flags = TASK_THREAD;
	READ(10, FRONT);
	story__fork_as(s, scene__time(11), 0, 1, worker);
	story__switch(s, scene__time(11), 3, TASK_IDLE(3), 4, SCHED_RUNNABLE);
	POLL(12, 20);
	READ(20, FRONT + 1);
	WRITE(21, FRONT + 1);
	EVENTFD(4, 300, SCENE_WRITE);
	POLL(22, 301);
	EVENTFD(1, 301, SCENE_READ);
	WRITE(302, FRONT);
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("work 289", causes_of("10000000"));
}

/* The loop wakes task 3 for the second job, but task 2 is quicker. The last job is brief. */
TEST(a_worker_that_has_yet_to_sleep_may_take_the_job_that_another_was_woken_for)
{
	struct story *s = new_proxy();

	READ(10, FRONT);
	PARK(2, 1, 10.5, 1);
	EVENTFD(2, 20, SCENE_WRITE);
	POLL(11, 20.1);
	EVENTFD(1, 20.1, SCENE_READ);
	PARK(3, 1, 20.25, 1);
	PARK(3, 20.3, 301.5, 1);
	POLL(21, 30);
	READ(30, FRONT + 1);
	WRITE(31, FRONT + 1);
	EVENTFD(2, 300, SCENE_WRITE);
	PARK(2, 300.2, 1000, SCENE_NEVER);
	POLL(32, 301);
	EVENTFD(1, 301, SCENE_READ);
	EVENTFD(3, 302, SCENE_WRITE);
	POLL(301.6, 303);
	EVENTFD(1, 303, SCENE_READ);
	WRITE(304, FRONT);
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("work 279", causes_of("10000000"));
}

TEST(an_answer_in_a_later_round_of_the_loop_has_nothing_to_do_with_a_job)
{
	struct story *s = queue_two_jobs();

	POLL(402, 500);
	WRITE(501, FRONT + 1);
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("set-aside 479", causes_of("20000000"));
}
