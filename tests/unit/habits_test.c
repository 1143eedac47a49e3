/* A thread with nothing to do is told from one that is held up. */
#include "unit/serving.h"

#define QUEUE	 0x5000
#define MOVED_SP (IDLE_SP + 64)

static json_t *slowest(void)
{
	return rows__at(WEFT_ROWS("why", "--slowest", "3"), 0);
}

TEST(a_server_that_is_idle_for_long_gives_no_alarm)
{
	struct story *s = scene__new(ARGV("db", "client"), 0);

	serve(s, 0, 200);
	await_request(s, 200, 799.9);
	answer(s, 800);
	serve(s, 800, 990);
	EXPECT_EQ(0, rows__count(scene__findings(s)));
	EXPECT_EQ(MSEC(1) / 10, row__int(slowest(), "total_ns"));
}

/* As a JVM does: it sleeps once in each of many places, and from 600 ms on polls in a new one. */
static struct story *warm_up(int places, double sleep_ms)
{
	struct story *s = scene__new(ARGV("db", "client"), 0);
	double at = 200;

	serve(s, 0, 200);
	for (int i = 0; i < places; i++) {
		await_request(s, at, at + 0.05);
		scene__call(s, (struct scene_call){ 1, at + 0.07, at + sleep_ms, SCENE_FSYNC, 2,
						    DEEPER_SP - 16 * i });
		at += sleep_ms + 0.1;
		answer(s, at);
	}
	await_request(s, at, 599.9);
	answer(s, 600);
	for (int ms = 600; ms < 750; ms += 50) {
		await_request_at(s, ms, ms + 49.9, MOVED_SP);
		answer(s, ms + 50);
	}
	return s;
}

TEST(an_idle_wait_that_moves_after_many_other_sleeps_is_no_stall)
{
	for (int sleep_ms = 1; sleep_ms < 7; sleep_ms += 5) {
		struct story *s = warm_up(40, sleep_ms);

		await_request(s, 750, 999);
		EXPECT_EQ(0, rows__count(scene__findings(s)));
	}
}

TEST(a_stall_is_found_where_the_idle_wait_has_moved)
{
	struct story *s = scene__new(ARGV("db", "client"), 0);

	for (int at = 0; at < 100; at += 10) {
		await_request_at(s, at, at + 9.9, MOVED_SP);
		answer(s, at == 90 ? 200 : at + 10);
	}
	serve(s, 200, 990);
	EXPECT_CONTAINS("Stall: db lost 100ms",
			row__str(rows__only(scene__findings(s)), "summary"));
}

TEST(a_wait_in_the_idle_call_between_a_request_and_its_answer_is_for_a_lock)
{
	struct story *s = scene__new(ARGV("db", "client", "holder"), 0);
	const json_t *finding;

	serve(s, 0, 200);
	await_request(s, 200, 210);
	scene__call(s, (struct scene_call){ 1, 211, 799, SCENE_EPOLL_WAIT, 3, DEEPER_SP,
					    .result = 1 });
	answer(s, 800);
	serve(s, 800, 990);
	finding = rows__only(scene__findings(s));
	EXPECT_STREQ("Contended lock (inferred): db lost 588ms to 1 wait in epoll_wait.",
		     row__str(finding, "summary"));
	EXPECT_CONTAINS("may also be", row__str(finding, "other_story"));
	EXPECT_EQ(MSEC(590), row__int(slowest(), "total_ns"));
	EXPECT_STREQ("holder", row__str(slowest(), "cause_comm"));
}

/* A thread for each connection has too few turns to know a usual one. */
static const char *summary_of_first_request(double until, task_id_t waker)
{
	struct story *s = scene__new(ARGV("db", "client", "holder"), 0);

	await_request(s, 10, 100);
	scene__call(s, (struct scene_call){ 1, 101, until, SCENE_FUTEX, waker, DEEPER_SP, QUEUE });
	if (until < 1000) {
		answer(s, until + 1);
		await_request(s, until + 1, 990);
	}
	return row__str(rows__only(scene__findings(s)), "summary");
}

TEST(a_request_that_stands_at_a_futex_is_a_finding_however_the_wait_ends)
{
	const char *ended = "Contended lock (inferred): db lost 501ms to 1 wait in futex(0x5000).";

	EXPECT_STREQ(ended, summary_of_first_request(600, 3));
	EXPECT_STREQ(ended, summary_of_first_request(600, SCENE_TIMER));
	EXPECT_STREQ("Contended lock (inferred): db lost 900ms to 1 wait in futex(0x5000).",
		     summary_of_first_request(1000, SCENE_NEVER));
}

TEST(a_request_that_is_still_in_a_deeper_poll_at_the_end_is_a_stall)
{
	struct story *s = scene__new(ARGV("db", "client"), 0);
	const json_t *finding;

	serve(s, 0, 30);
	await_request(s, 30, 100);
	scene__call(s,
		    (struct scene_call){ 1, 101, 1000, SCENE_EPOLL_WAIT, SCENE_NEVER, DEEPER_SP });
	finding = rows__only(scene__findings(s));
	EXPECT_STREQ("Stall: db lost 900ms to 1 slow turn, mostly waiting in epoll_wait.",
		     row__str(finding, "summary"));
	EXPECT_CONTAINS("fits both", row__str(finding, "other_story"));
}

/* Two threads take turns to poll. With a request before it, the same wait for the lock is real. */
static json_t *findings_of_turns_at_a_lock(bool in_request)
{
	struct story *s = scene__new(ARGV("web", "web", "client"), 0);

	for (int round = 0; round < 9; round++) {
		const task_id_t leader = 1 + round % 2, follower = 2 - round % 2;
		const int at = 100 * round;

		if (in_request)
			scene__call(s, (struct scene_call){ follower, at + 3, at + 4,
							    SCENE_RECVFROM, .result = 9 });
		scene__call(s, (struct scene_call){ follower, at + 5, at + 100, SCENE_FUTEX, leader,
						    IDLE_SP, QUEUE });
		scene__call(s, (struct scene_call){ leader, at + 1, at + 99, SCENE_EPOLL_WAIT, 3,
						    IDLE_SP, .result = 1 });
		scene__call(s, (struct scene_call){ leader, at + 100.1, at + 100.2, SCENE_RECVFROM,
						    .result = 9 });
		scene__call(s, (struct scene_call){ leader, at + 101, at + 102, SCENE_SENDTO,
						    .result = 9 });
	}
	return scene__findings(s);
}

TEST(idle_threads_that_queue_for_their_turn_to_poll_contend_for_nothing)
{
	EXPECT_EQ(0, rows__count(findings_of_turns_at_a_lock(false)));
	EXPECT_LT(row__int(slowest(), "total_ns"), MSEC(10));
	EXPECT_STREQ("lock", row__str(rows__at(findings_of_turns_at_a_lock(true), 0), "kind"));
}

TEST(a_handler_that_runs_a_loop_of_its_own_is_not_idle)
{
	struct story *s = scene__new(ARGV("db", "client", "child"), 0);

	serve(s, 0, 200);
	await_request(s, 200, 210);
	scene__call(s, (struct scene_call){ 1, 211, 799, SCENE_EPOLL_WAIT, 3, DEEPER_SP,
					    .result = 1 });
	scene__call(s, (struct scene_call){ 1, 799, 799.01, SCENE_RECVFROM, .result = 9 });
	answer(s, 800);
	serve(s, 800, 990);
	EXPECT_STREQ("stall", row__str(rows__only(scene__findings(s)), "kind"));
	EXPECT_STREQ("child", row__str(slowest(), "cause_comm"));
}

/* Task 1 takes something in and gives something out, time and again. Once it waits for a child. */
static size_t findings_of_a_long_wait4(enum scene_syscall in, enum scene_syscall out)
{
	struct story *s = scene__new(ARGV("parent", "other", "child"), 0);

	for (int at = 0; at < 990; at += at == 200 ? 300 : 10) {
		const double end = at == 200 ? 500 : at + 10;

		scene__call(s, (struct scene_call){ 1, at, at + 9.8, SCENE_EPOLL_WAIT, 2, IDLE_SP,
						    .result = 1 });
		scene__call(s, (struct scene_call){ 1, at + 9.8, at + 9.81, in, .result = 1 });
		if (at == 200)
			scene__call(s,
				    (struct scene_call){ 1, 210, 499, SCENE_WAIT4, 3, DEEPER_SP });
		scene__call(s, (struct scene_call){ 1, end - 0.01, end, out, .result = 1 });
	}
	return rows__count(scene__findings(s));
}

TEST(a_wait_for_a_child_is_a_stall_of_a_server_and_not_of_make)
{
	EXPECT_EQ(1, findings_of_a_long_wait4(SCENE_RECVFROM, SCENE_SENDTO));
	EXPECT_EQ(0, findings_of_a_long_wait4(SCENE_READ, SCENE_WRITE));
}

TEST(a_slow_turn_is_a_stall_and_housekeeping_does_not_outrank_it)
{
	struct story *s = scene__new(ARGV("db", "client", "janitor"), 0);

	serve(s, 0, 200);
	await_request(s, 200, 210);
	answer(s, 300);
	serve(s, 300, 990);
	for (int at = 0; at < 1000; at += 250)
		scene__call(s, (struct scene_call){ 3, at, at + 50, SCENE_NANOSLEEP, SCENE_TIMER });
	EXPECT_STREQ(
		"Stall: db lost 89.9ms to 1 slow turn (a usual one takes 100us), mostly running.",
		row__str(rows__only(scene__findings(s)), "summary"));
	EXPECT_STREQ("db", row__str(slowest(), "comm"));
}

TEST(an_idle_pool_on_a_condition_variable_is_not_busy)
{
	struct story *s = scene__new(ARGV("worker", "producer"), 0);

	for (int round = 0; round < 9; round++)
		scene__call(s,
			    (struct scene_call){ 1, 100 * round + 1, 100 * round + 100, SCENE_FUTEX,
						 2, IDLE_SP, QUEUE + round % 2 * 4 });
	EXPECT_EQ(0, rows__count(scene__findings(s)));
	EXPECT_EQ(MSEC(1), row__int(slowest(), "total_ns"));
}

/* Workers 1 to 3 get jobs from task 4. At 400 ms each parks elsewhere, until its waker comes. */
static struct story *hold_up_pool(uint32_t sp, const task_id_t wakers[static 3])
{
	struct story *s = scene__new(
		ARGV("pool-1", "pool-2", "pool-3", "dispatcher", "other", "second", "third"), 0);

	for (task_id_t task = 1; task <= 3; task++) {
		const uint64_t own = QUEUE + 0x100 * task;

		for (int at = 0; at < 990; at += 10) {
			if (at == 400)
				scene__call(s, (struct scene_call){ task, at, 599 + 0.1 * task,
								    SCENE_FUTEX, wakers[task - 1],
								    sp, own });
			if (at < 400 || at >= 600)
				scene__call(s, (struct scene_call){ task, at, at + 9.9, SCENE_FUTEX,
								    4, IDLE_SP, own });
		}
	}
	return s;
}

TEST(threads_that_one_task_lets_go_together_are_one_pause)
{
	const json_t *finding =
		rows__only(scene__findings(hold_up_pool(DEEPER_SP, (task_id_t[]){ 5, 5, 5 })));

	EXPECT_STREQ("pause", row__str(finding, "kind"));
	EXPECT_EQ(1, row__int(finding, "count"));
	EXPECT_EQ(3, row__int(finding, "threads"));
	EXPECT_EQ(3, row__int(slowest(), "spans"));
}

/* Compiled frames are smaller than interpreted ones, so the lock need not be the deeper wait. */
TEST(threads_that_let_each_other_go_from_futexes_of_their_own_share_a_lock)
{
	const json_t *finding =
		rows__only(scene__findings(hold_up_pool(IDLE_SP + 64, (task_id_t[]){ 5, 1, 2 })));

	EXPECT_STREQ("lock", row__str(finding, "kind"));
	EXPECT_EQ(3, row__int(finding, "threads"));
	EXPECT_STREQ("other", row__str(slowest(), "cause_comm"));
}

TEST(threads_that_each_wait_for_another_share_no_lock)
{
	struct story *s = hold_up_pool(DEEPER_SP, (task_id_t[]){ 5, 6, 7 });
	const json_t *finding = rows__only(scene__findings(s));

	EXPECT_STREQ("stall", row__str(finding, "kind"));
	EXPECT_EQ(3, row__int(finding, "count"));
	EXPECT_CONTAINS("another thread's work", row__str(finding, "other_story"));
}

/* A thread serves a connection until 200 ms, and then waits on a futex for good. */
static size_t findings_of_last_wait(uint32_t sp, bool has_request)
{
	struct story *s = scene__new(ARGV("web", "client"), 0);

	serve(s, 0, 200);
	if (has_request)
		await_request(s, 200, 201);
	scene__call(s, (struct scene_call){ 1, 202, 1000, SCENE_FUTEX, SCENE_NEVER, sp, QUEUE });
	return rows__count(scene__findings(s));
}

TEST(a_thread_that_goes_back_to_its_pool_is_idle)
{
	EXPECT_EQ(0, findings_of_last_wait(IDLE_SP - 16, false));
	EXPECT_EQ(1, findings_of_last_wait(IDLE_SP - 16, true));
	EXPECT_EQ(1, findings_of_last_wait(DEEPER_SP, false));
}

/* A request comes at 210 ms, and is answered at 800. */
static const char *summary_of_range(bool waits, const char *from, const char *to)
{
	struct story *s = scene__new(ARGV("db", "client", "holder"), 0);
	json_t *rows;

	serve(s, 0, 200);
	await_request(s, 200, 210);
	if (waits)
		scene__call(s,
			    (struct scene_call){ 1, 211, 799, SCENE_FUTEX, 3, DEEPER_SP, QUEUE });
	answer(s, 800);
	serve(s, 800, 990);
	scene__write(s, "weft.data");
	rows = WEFT_ROWS("report", "--by", "finding", "--from", from, "--to", to);
	return rows__count(rows) ? row__str(rows__only(rows), "summary") : "none";
}

TEST(a_range_that_begins_within_a_stall_has_its_part_of_it)
{
	EXPECT_CONTAINS("lock (inferred): db lost 500ms", summary_of_range(true, "300ms", "900ms"));
	EXPECT_CONTAINS("lock (inferred): db lost 99.9ms",
			summary_of_range(true, "300ms", "400ms"));
	EXPECT_CONTAINS("Stall: db lost 500ms", summary_of_range(false, "300ms", "900ms"));
	EXPECT_CONTAINS("Stall: db lost 99.9ms", summary_of_range(false, "300ms", "400ms"));
	EXPECT_STREQ("none", summary_of_range(true, "790ms", "900ms"));
	EXPECT_STREQ("none", summary_of_range(false, "850ms", "900ms"));
}

TEST(a_server_that_is_stopped_is_said_to_be)
{
	struct story *s = scene__new(ARGV("db", "client", "shell"), 0);

	serve(s, 0, 200);
	await_request(s, 200, 210);
	story__switch(s, scene__time(211), 0, 1, TASK_IDLE(0), SCHED_STOPPED);
	scene__event(s, 3, 799, EV_WAKING, .waking = { 1, .context = CONTEXT_TASK });
	story__switch(s, scene__time(799), 0, TASK_IDLE(0), 1, SCHED_RUNNABLE);
	answer(s, 800);
	serve(s, 800, 990);
	EXPECT_CONTAINS("mostly stopped by a signal",
			row__str(rows__only(scene__findings(s)), "summary"));
}

TEST(a_server_that_is_caught_in_a_write_at_the_start_has_stalled)
{
	struct story *s = scene__new(ARGV("db", "client", "logger"), 0);

	scene__call(s, (struct scene_call){ 1, 0, 500, SCENE_WRITE, 3, DEEPER_SP, .result = 9 });
	serve(s, 500, 990);
	EXPECT_CONTAINS(
		"db lost 500ms to 1 slow turn (a usual one takes 100us), mostly waiting in write",
		row__str(rows__only(scene__findings(s)), "summary"));
}
