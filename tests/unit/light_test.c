/* A light capture gives the answers of a full one where it can, and says where it cannot. */
#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "unit/serving.h"

#define LOCK 0x5000

TEST(a_light_capture_has_the_syscall_of_a_wait_and_counts_none)
{
	static const char spans[] = "SELECT state, syscall, (end_ns - start_ns) / 1000000"
				    " FROM thread_states WHERE task = 1 ORDER BY start_ns";
	struct story *s = scene__new_light(ARGV("waiter", "holder"));
	const struct command *table;
	const json_t *thread;

	scene__call(s, (struct scene_call){ 1, 100, 400, SCENE_FUTEX, 2, IDLE_SP, LOCK });
	answer(s, 500);
	scene__call(s, (struct scene_call){ 1, 900, 1000, SCENE_NANOSLEEP, SCENE_NEVER });
	scene__write(s, "weft.data");

	EXPECT_STREQ("running,,100\nsleep,futex,300\nrunning,,500\nsleep,clock_nanosleep,100\n",
		     strchr(WEFT_OK("sql", "--csv", spans)->out, '\n') + 1);
	thread = rows__find_str(WEFT_ROWS("report", "--by", "thread"), "comm", "waiter");
	EXPECT_EQ(MSEC(600), row__int(thread, "running_ns"));
	for (const char *const *key = ARGV("faults", "user_ns", "kernel_ns", "irq_ns"); *key; key++)
		EXPECT_TRUE(row__is_null(thread, *key));
	table = WEFT_OK("report", "--by", "syscall", "--json");
	EXPECT_STREQ("", table->out);
	EXPECT_CONTAINS("record without --light", table->err);
	EXPECT_CONTAINS("record with '-e irq'", WEFT_OK("report", "--by", "irq")->err);
	EXPECT_CONTAINS("A full recording would add", WEFT_OK("report")->out);
	EXPECT_CONTAINS("--light", WEFT("why", "--slowest", "1", "--syscall", "futex")->err);
}

TEST(a_light_capture_tells_a_held_request_from_an_idle_server)
{
	struct story *s = scene__new_light(ARGV("db", "client", "holder"));

	serve(s, 0, 200);
	await_request(s, 200, 400);
	scene__call(s, (struct scene_call){ 1, 401, 799, SCENE_EPOLL_WAIT, 3, DEEPER_SP,
					    .result = 1 });
	answer(s, 800);
	serve(s, 800, 990);
	EXPECT_STREQ("Contended lock (inferred): db lost 398ms to 1 wait in epoll_wait.",
		     row__str(rows__only(scene__findings(s)), "summary"));
}

/* From 200 ms on it has no time to sleep. All its requests take a millisecond, but for one. */
static json_t *findings_of_busy_loop(int slow_ms)
{
	struct story *s = scene__new_light(ARGV("db", "client"));

	serve(s, 0, 200);
	for (int at = 200, length; at < 800; at += length) {
		length = at == 300 ? slow_ms : 1;
		take_request(s, at);
		if (length > 2)
			scene__preempt(s, 1, at + 1, at + 2);
		answer(s, at + length);
	}
	serve(s, 800, 990);
	return scene__findings(s);
}

TEST(a_loop_that_never_sleeps_has_its_turns_in_a_light_capture)
{
	const json_t *stall;

	EXPECT_EQ(0, rows__count(findings_of_busy_loop(1)));
	stall = rows__only(findings_of_busy_loop(200));
	EXPECT_EQ(MSEC(200), row__int(stall, "max_ns"));
	EXPECT_CONTAINS("mostly running", row__str(stall, "summary"));
}

static const char *causes_after_timeouts(int last_result)
{
	struct story *s = scene__new_light(ARGV("waiter", "holder"));

	scene__call(s, (struct scene_call){ 1, 100, 200, SCENE_FUTEX, SCENE_TIMER, IDLE_SP, LOCK,
					    -ETIMEDOUT });
	scene__call(s,
		    (struct scene_call){ 1, 200, 350, SCENE_FUTEX, 2, IDLE_SP, LOCK, last_result });
	scene__write(s, "weft.data");
	return scene__causes("1", "100ms", "350ms");
}

TEST(a_light_capture_joins_pieces_unless_a_signal_has_ended_the_last)
{
	EXPECT_STREQ("holder work 250 inferred", causes_after_timeouts(0));
	EXPECT_STREQ("holder work 150, waiter timer 100", causes_after_timeouts(-EINTR));
}

/* Three naps of 100 ms. One has no stack, and the others have one frame each, at these offsets. */
static const char *causes_of_naps(uint64_t first, uint64_t second)
{
	const uint64_t code = 0x400000, frames[] = { code + first, code + second };
	struct story *s = scene__new_light(ARGV("napper"));

	story__info(s)->stacks = true;
	story__name(s, NAME_BINARY, 2, "/nowhere/napper");
	scene__event(s, 1, 0, EV_MAP, .map = { code, 0x1000, 0, 2 });
	for (size_t i = 0; i < 3; i++) {
		const double from = 100 * (double)i + 100;

		if (i < ARRAY_SIZE(frames))
			scene__event(s, 1, from, EV_RAW_STACK, .text = (const char *)&frames[i],
				     .text_size = sizeof(frames[i]),
				     .raw_stack = { 0, 1, 0, STACK_BLOCK, END_ROOT });
		scene__call(s, (struct scene_call){ 1, from, from + 100, SCENE_NANOSLEEP,
						    SCENE_TIMER });
	}
	scene__write(s, "weft.data");
	return scene__causes("1", "100ms", "400ms");
}

TEST(a_wait_without_a_stack_counts_with_its_like_if_those_are_at_one_place)
{
	EXPECT_STREQ("napper timer 300", causes_of_naps(0x10, 0x10));
	EXPECT_CONTAINS("(67% of its time)", WEFT_OK("why", "--task", "1")->out);
	EXPECT_STREQ("napper timer 100, napper timer 100, napper timer 100",
		     causes_of_naps(0x10, 0x20));
	EXPECT_CONTAINS("with no stack", WEFT_OK("why", "--task", "1")->out);
}

static const char *why_behind_a_nap(bool nap_has_stack)
{
	struct story *s = scene__new_light(ARGV("waiter", "holder"));

	if (nap_has_stack)
		scene__kernel_stack(s, 2, 110, STACK_BLOCK, "nap");
	scene__call(s, (struct scene_call){ 2, 110, 390, SCENE_NANOSLEEP, SCENE_TIMER });
	scene__kernel_stack(s, 2, 400, STACK_WAKE, "unlock");
	scene__call(s, (struct scene_call){ 1, 100, 400, SCENE_FUTEX, 2, IDLE_SP, LOCK });
	scene__write(s, "weft.data");
	return WEFT_OK("why", "--task", "1", "--from", "100ms", "--to", "400ms")->out;
}

TEST(a_holder_whose_wait_has_no_stack_is_shown_where_it_let_go)
{
	EXPECT_CONTAINS("later woke its waiter at unlock (100% of its time)",
			why_behind_a_nap(false));
	EXPECT_CONTAINS(" at nap (100% of its time)", why_behind_a_nap(true));
	EXPECT_FALSE(strstr(why_behind_a_nap(true), "unlock"));
}
