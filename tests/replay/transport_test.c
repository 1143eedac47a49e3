/* Lost and late events. */
#include <errno.h>

#include "base/util.h"
#include "replay/words.h"

#define LONG_AFTER (3 * NSEC_PER_SEC)

/* Tasks 1 and 2 are on the two CPUs, and task 3 sleeps. */
static struct story *three_tasks(void)
{
	struct story *s = story__new(2);

	story__running(s, CPU(0), TASK(1));
	story__running(s, CPU(1), TASK(2));
	story__waiting(s, TASK(3), SLEEP);
	return s;
}

TEST(sched_loss_spares_only_tasks_on_other_cpus)
{
	struct story *s = three_tasks();

	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(30));
	story__waking(s, AT(20), CPU(1), TASK(2), TASK(3));
	story__enter(s, AT(25), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__leave(s, AT(40), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__switch(s, AT(50), CPU(0), TASK(1), TASK(3), SLEEP);
	story__end(s, AT(60));
	EXPECT_STREQ("user 0-10 cut, unknown 10-40, user 40-50, sleep 50-60",
		     story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 1 25-40", story__modes(s, TASK(1)));
	EXPECT_STREQ("user 0-60", story__states(s, TASK(2)));
	EXPECT_STREQ("sleep 0-10 cut, unknown 10-50, kernel 50-60", story__states(s, TASK(3)));
	EXPECT_STREQ("user 0-10 cut, unknown 10-40, user 40-50, kernel 50-60",
		     story__cpu_states(s, CPU(0)));
	EXPECT_EQ(1, model__lost(story__model(s)));
	story__delete(s);
}

TEST(mode_loss_spares_sleepers_and_never_pairs_across_the_gap)
{
	struct story *s = three_tasks();

	story__enter(s, AT(5), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__loss(s, AT(10), CPU_NONE, LOSS_MODE, AT(30));
	story__enter(s, AT(20), CPU(0), TASK(1), MODE_SYSCALL, 2);
	story__leave(s, AT(40), CPU(0), TASK(1), MODE_SYSCALL, 3);
	story__end(s, AT(50));
	EXPECT_STREQ("user 0-5, kernel 5-10 cut, unknown 10-40, user 40-50",
		     story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 1 5-10.. cut, syscall 2 20-20.. cut", story__modes(s, TASK(1)));
	EXPECT_STREQ("sleep 0-50", story__states(s, TASK(3)));
	story__delete(s);
}

TEST(switch_settles_the_modes_after_loss)
{
	struct story *s = three_tasks();

	story__loss(s, AT(10), CPU(0), LOSS_MODE, AT(20));
	story__mute(s);
	story__enter(s, AT(15), CPU(0), TASK(1), MODE_SYSCALL, 7);
	story__unmute(s);
	story__switch(s, AT(30), CPU(0), TASK(1), IDLE, RUNNABLE);
	story__switch(s, AT(40), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__leave(s, AT(50), CPU(0), TASK(1), MODE_SYSCALL, 7);
	EXPECT_STREQ("user 0-10 cut, unknown 10-30, runnable 30-40, kernel 40-50",
		     story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 7 ..30-50", story__modes(s, TASK(1)));
	story__delete(s);
}

TEST(dump_after_loss_settles_a_sleeper)
{
	struct story *s = three_tasks();

	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(20));
	story__dump(s, AT(15), TASK(3), story__describe(TASK(3), SLEEP, CPU(0)));
	story__dump(s, AT(25), TASK(3), story__describe(TASK(3), SLEEP, CPU(0)));
	story__end(s, AT(40));
	EXPECT_STREQ("sleep 0-10 cut, unknown 10-25, sleep 25-40", story__states(s, TASK(3)));
	story__delete(s);
}

TEST(free_without_a_last_switch_does_not_leak)
{
	struct story *s = three_tasks();

	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(20));
	story__free_task(s, AT(30), CPU(1), TASK(1));
	story__enter(s, AT(LONG_AFTER), CPU(1), TASK(2), MODE_SYSCALL, 1);
	EXPECT_STREQ("1", story__done(s));
	EXPECT_STREQ("user 0-10 cut, unknown 10-30", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(lost_free_does_not_leak)
{
	struct story *s = three_tasks();

	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, DEAD);
	story__loss(s, AT(20), CPU_NONE, LOSS_LIFECYCLE, AT(30));
	story__enter(s, AT(LONG_AFTER), CPU(1), TASK(2), MODE_SYSCALL, 1);
	EXPECT_STREQ("1", story__done(s));
	story__dump(s, AT(LONG_AFTER), TASK(1), story__describe(TASK(1), DEAD, CPU(0)));
	EXPECT_EQ(2, story__live_tasks(s));
	story__delete(s);
}

TEST(task_that_the_dump_after_loss_lacks_is_released)
{
	struct story *s = three_tasks();

	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(20));
	story__loss(s, AT(10), CPU_NONE, LOSS_LIFECYCLE, AT(20));
	story__dump(s, AT(30), TASK(3), story__describe(TASK(3), SLEEP, CPU(0)));
	story__enter(s, AT(LONG_AFTER), CPU(1), TASK(2), MODE_SYSCALL, 1);
	EXPECT_STREQ("1", story__done(s));
	EXPECT_STREQ("user 0-10 cut, unknown 10-20", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(late_event_does_not_turn_time_back)
{
	struct story *s = three_tasks();

	story__enter(s, AT(20), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__leave(s, AT(19), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__end(s, AT(30));
	EXPECT_STREQ("user 0-20, user 20-30", story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 1 20-20", story__modes(s, TASK(1)));
	story__delete(s);
}

static int refuse(void *ctx, const struct event *event, const struct task *task)
{
	(void)event;
	(void)task;
	++*(int *)ctx;
	return -EPIPE;
}

TEST(observer_error_ends_the_replay)
{
	static const struct model_observer observer = { .event = refuse };
	const struct event events[2] = { { AT(1) }, { AT(2) } };
	struct story *s = story__new(1);
	int calls = 0;

	ASSERT_EQ(0, model__observe(story__model(s), &observer, &calls));
	EXPECT_EQ(-EPIPE, model__apply(story__model(s), events, ARRAY_SIZE(events)));
	EXPECT_EQ(1, calls);
	story__delete(s);
}

TEST(mode_loss_reaches_a_task_that_an_earlier_loss_hid)
{
	struct story *s = three_tasks();

	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(20));
	story__loss(s, AT(30), CPU(0), LOSS_MODE, AT(40));
	story__waking(s, AT(50), CPU(0), TASK(1), TASK(3));
	story__end(s, AT(60));
	EXPECT_STREQ("user 0-10 cut, unknown 10-60", story__states(s, TASK(1)));
	story__delete(s);
}
