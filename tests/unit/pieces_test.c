/* Waits in pieces are joined, and plain sleeps are not. */
#include <errno.h>

#include "unit/scene.h"

#define LOCK 0x5000
#define SP   0x7000

static void wait_for_lock(struct story *s, task_id_t task, double from, double to, task_id_t waker)
{
	scene__call(s, (struct scene_call){ task, from, to, SCENE_FUTEX, waker, SP, LOCK,
					    waker == SCENE_TIMER ? -ETIMEDOUT : 0 });
}

static const char *causes_of_waiter(struct story *s, const char *from, const char *to)
{
	scene__write(s, "weft.data");
	return scene__causes("1", from, to);
}

TEST(timed_waits_that_are_tried_again_belong_to_whoever_ends_the_last)
{
	struct story *s = scene__new(ARGV("waiter", "holder"), 0);

	wait_for_lock(s, 1, 100, 199.99, SCENE_TIMER);
	wait_for_lock(s, 1, 200, 299.99, SCENE_TIMER);
	wait_for_lock(s, 1, 300, 350, 2);
	EXPECT_STREQ("holder work 250 inferred", causes_of_waiter(s, "100ms", "350ms"));
	EXPECT_STREQ("holder work 50 inferred", scene__causes("1", "120ms", "170ms"));
	EXPECT_CONTAINS("(inferred from timed waits that were tried again)",
			WEFT_OK("why", "--task", "1", "--from", "100ms", "--to", "350ms")->out);
}

TEST(work_between_two_timed_waits_keeps_them_apart)
{
	struct story *s = scene__new(ARGV("waiter", "holder"), 0);

	wait_for_lock(s, 1, 100, 200, SCENE_TIMER);
	wait_for_lock(s, 1, 220, 270, 2);
	EXPECT_STREQ("waiter timer 100, holder work 50, waiter work 20",
		     causes_of_waiter(s, "100ms", "270ms"));
}

TEST(a_plain_sleep_stays_a_timer_whoever_runs)
{
	struct story *s = scene__new(ARGV("waiter", "holder"), 0);

	scene__call(s, (struct scene_call){ 1, 100, 200, SCENE_NANOSLEEP, SCENE_TIMER });
	scene__call(s, (struct scene_call){ 1, 200, 300, SCENE_NANOSLEEP, SCENE_TIMER });
	wait_for_lock(s, 1, 300, 310, 2);
	wait_for_lock(s, 1, 310, 400, SCENE_TIMER);
	EXPECT_STREQ("waiter timer 200, waiter timer 90, holder work 10",
		     causes_of_waiter(s, "100ms", "400ms"));
}

/* The poller lets the waiter go right after its last attempt, and the range ends there. */
TEST(a_sleep_whose_end_is_hidden_does_not_part_the_attempts_at_a_lock)
{
	struct story *s = scene__new(ARGV("waiter"), 0);

	for (int at = 100; at < 600; at += 100) {
		scene__call(s, (struct scene_call){ 1, at, at + 0.01, SCENE_FCNTL,
						    .result = -EAGAIN });
		scene__call(s, (struct scene_call){ 1, at + 0.02, at + 99.99, SCENE_NANOSLEEP,
						    at == 300 ? SCENE_UNSEEN : SCENE_TIMER });
	}
	scene__call(s, (struct scene_call){ 1, 600, 600.01, SCENE_FCNTL });
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("waiter outside 500 inferred", scene__causes("1", "50ms", "650ms"));
}

TEST(pieces_that_end_just_before_the_range_does_are_joined)
{
	struct story *s = scene__new(ARGV("waiter", "poller"), 0);

	wait_for_lock(s, 1, 100, 300.5, 2);
	for (int at = 100; at < 300; at += 100) {
		scene__call(s, (struct scene_call){ 2, at, at + 0.01, SCENE_FCNTL,
						    .result = -EAGAIN });
		scene__call(s, (struct scene_call){ 2, at + 0.02, at + 99.99, SCENE_NANOSLEEP,
						    SCENE_TIMER });
	}
	scene__call(s, (struct scene_call){ 2, 300, 300.01, SCENE_FCNTL });
	EXPECT_STREQ("poller outside 200 inferred, waiter work 50, poller work 1",
		     causes_of_waiter(s, "50ms", "300.5ms"));
}

static const char *causes_around_a_write(int first_result)
{
	struct story *s = scene__new(ARGV("waiter", "holder"), 0);

	scene__call(s, (struct scene_call){ 1, 100, 300, SCENE_EPOLL_WAIT, SCENE_TIMER, SP,
					    .result = first_result });
	scene__call(s, (struct scene_call){ 1, 300, 300.01, SCENE_WRITE, .result = 80 });
	scene__call(s, (struct scene_call){ 1, 300.01, 400, SCENE_EPOLL_WAIT, 2, SP, .result = 1 });
	return causes_of_waiter(s, "100ms", "400ms");
}

TEST(an_answer_ends_a_wait_but_a_line_logged_after_a_signal_does_not)
{
	EXPECT_STREQ("waiter timer 200, holder work 100", causes_around_a_write(0));
	EXPECT_STREQ("holder work 300 inferred", causes_around_a_write(-EINTR));
}

/* The holder is seen to wait in the waiter's place only the first time. */
TEST(a_lock_that_changes_hands_as_a_wait_expires_was_held_by_the_new_waiter)
{
	struct story *s = scene__new(ARGV("waiter", "holder"), 0);
	const json_t *finding;

	wait_for_lock(s, 2, 150.05, 150.1, 1);
	for (int at = 100; at < 900; at += 100) {
		wait_for_lock(s, 1, at, at + 50, SCENE_TIMER);
		scene__call(s, (struct scene_call){ 1, at + 51, at + 100, SCENE_NANOSLEEP,
						    SCENE_TIMER });
	}
	finding = rows__only(scene__findings(s));
	EXPECT_STREQ("lock", row__str(finding, "kind"));
	EXPECT_STREQ("holder", row__str(finding, "max_ended_by"));
	EXPECT_STREQ("holder work 400 inferred, waiter timer 392, waiter work 8",
		     scene__causes("1", "100ms", "900ms"));
}

TEST(idle_workers_that_time_out_side_by_side_hand_nothing_over)
{
	struct story *s = scene__new(ARGV("waiter", "worker"), 0);

	wait_for_lock(s, 1, 100, 200, SCENE_TIMER);
	wait_for_lock(s, 1, 200.01, 300, SCENE_TIMER);
	wait_for_lock(s, 2, 200.05, 400, SCENE_TIMER);
	EXPECT_STREQ("waiter timer 200", causes_of_waiter(s, "100ms", "300ms"));
}

TEST(waiters_that_time_out_in_turn_do_not_blame_each_other)
{
	struct story *s = scene__new(ARGV("waiter", "fellow", "holder"), 0);

	wait_for_lock(s, 1, 100, 200, SCENE_TIMER);
	wait_for_lock(s, 2, 100, 199.99, SCENE_TIMER);
	wait_for_lock(s, 2, 200.01, 400, 3);
	wait_for_lock(s, 1, 200.02, 300, 3);
	EXPECT_STREQ("holder work 200 inferred", causes_of_waiter(s, "100ms", "300ms"));
}

TEST(a_task_that_execs_while_it_has_the_cpu_is_named_for_both_parts)
{
	static const char line[] = "cc\0/bin/cc\0cc";
	struct story *s = scene__new(ARGV("waiter"), 0);
	const char *text;

	scene__preempt(s, 1, 100, 400);
	story__event(s, scene__time(200), 0, SCENE_HOG, EV_EXEC, .text = line,
		     .text_size = sizeof(line), .exec = { TID_OF(SCENE_HOG), TID_OF(SCENE_HOG) });
	scene__write(s, "weft.data");
	text = WEFT_OK("why", "--task", "1", "--from", "100ms", "--to", "400ms")->out;
	EXPECT_CONTAINS("behind cc", text);
	EXPECT_CONTAINS("behind hog", text);
}

static const char *causes_of_endless_retries(bool has_request)
{
	struct story *s = scene__new(ARGV("waiter"), 0);

	if (has_request)
		scene__call(s, (struct scene_call){ 1, 99, 100, SCENE_RECVFROM, .result = 9 });
	wait_for_lock(s, 1, 100, 499.99, SCENE_TIMER);
	wait_for_lock(s, 1, 500, 899.99, SCENE_TIMER);
	wait_for_lock(s, 1, 900, 1000, SCENE_NEVER);
	return causes_of_waiter(s, "50ms", "1s");
}

TEST(retries_that_outlast_the_capture_are_one_wait_within_a_request)
{
	EXPECT_CONTAINS("waiter unfinished 900 inferred", causes_of_endless_retries(true));
	EXPECT_CONTAINS("waiter timer 800", causes_of_endless_retries(false));
}
