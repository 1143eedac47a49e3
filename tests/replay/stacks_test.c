/* Which wait gets which stack, and what an address means at each time. */
#include "replay/words.h"

#define LIBRARY 0x7000

static void stack(struct story *s, uint64_t time, task_id_t task, enum stack_reason reason,
		  uint32_t number)
{
	story__tell(s, &(struct event){ time, .task = task, .type = EV_STACK,
					.stack = { number, reason } });
}

static void map(struct story *s, uint64_t time, task_id_t task, uint32_t binary)
{
	story__tell(s, &(struct event){ time, .task = task, .type = EV_MAP,
					.map = { LIBRARY, 0x1000, 0, binary } });
}

static uint32_t binary_of(const struct story *s, task_id_t task)
{
	const struct mapping *mapping = mappings__find(&story__task(s, task)->space->mappings,
						       LIBRARY);

	return mapping ? mapping->binary : BINARY_NONE;
}

static int note_span(void *ctx, const struct task *task, const struct span *span)
{
	const char **log = ctx;

	if (task->id == TASK(1) && (span->stack || span->waker))
		*log = test__format("%s%s %u by %u, ", *log, state__name(span->state), span->stack,
				    span->waker ? span->waker->stack : 0);
	return 0;
}

static struct story *watch_two_tasks(const char **log)
{
	static const struct model_observer observer = { .task_span = note_span };
	struct story *s = story__new(2);

	*log = "";
	ASSERT_EQ(0, model__observe(story__model(s), &observer, (void *)log));
	story__running(s, CPU(1), TASK(2));
	return s;
}

TEST(a_wait_has_its_stack_and_its_wakers_until_the_task_runs)
{
	const char *log;
	struct story *s = watch_two_tasks(&log);

	story__running(s, CPU(0), TASK(1));
	stack(s, AT(10), TASK(1), STACK_BLOCK, 7);
	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	stack(s, AT(20), TASK(2), STACK_WAKE, 8);
	story__waking(s, AT(20), CPU(1), TASK(2), TASK(1));
	story__switch(s, AT(25), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__switch(s, AT(30), CPU(0), TASK(1), IDLE, RUNNABLE);
	story__end(s, AT(40));
	EXPECT_STREQ("sleep 7 by 8, runnable 7 by 0, ", log);
	story__delete(s);
}

TEST(a_lost_stack_is_never_replaced_by_an_older_one)
{
	const char *log;
	struct story *s = watch_two_tasks(&log);

	story__running(s, CPU(0), TASK(1));
	stack(s, AT(5), TASK(1), STACK_BLOCK, 7);
	stack(s, AT(6), TASK(2), STACK_WAKE, 8);
	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__waking(s, AT(20), CPU(1), TASK(2), TASK(1));
	story__end(s, AT(40));
	EXPECT_STREQ("sleep 0 by 0, ", log);
	story__delete(s);
}

TEST(a_sleeper_keeps_its_stack_until_switches_are_lost)
{
	const char *log;
	struct story *s = watch_two_tasks(&log);

	story__waiting(s, TASK(1), SLEEP);
	stack(s, AT(0), TASK(1), STACK_ASLEEP, 7);
	map(s, AT(0), TASK(1), 2);
	story__loss(s, AT(5), CPU(0), LOSS_STACK, AT(6));
	EXPECT_TRUE(model__lost_only_stacks(story__model(s)));
	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(15));
	EXPECT_FALSE(model__lost_only_stacks(story__model(s)));
	story__waking(s, AT(20), CPU(1), TASK(2), TASK(1));
	story__switch(s, AT(25), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__end(s, AT(40));
	EXPECT_STREQ("sleep 7 by 0, ", log);
	EXPECT_CONTAINS("sleep 0-10 cut", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(a_loss_of_one_task_leaves_other_processes_their_mappings)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	map(s, AT(1), TASK(1), 2);
	story__fork(s, AT(2), CPU(0), TASK(1), TASK(2));
	story__tell(s, &(struct event){ .time = AT(3),
					.task = TASK(1),
					.type = EV_LOSS,
					.loss = { .count = 1, .class = LOSS_LIFECYCLE } });
	EXPECT_EQ(BINARY_NONE, binary_of(s, TASK(1)));
	EXPECT_EQ(2, binary_of(s, TASK(2)));
	story__delete(s);
}

TEST(mappings_follow_fork_exec_and_loss)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	map(s, AT(1), TASK(1), 2);
	story__fork(s, AT(2), CPU(0), TASK(1), TASK(2));
	story__clone(s, AT(3), CPU(0), TASK(1), TASK(3));
	map(s, AT(4), TASK(3), 3);
	map(s, AT(5), TASK(1), 3);
	EXPECT_EQ(3, binary_of(s, TASK(1)));
	EXPECT_EQ(AT(4), story__task(s, TASK(1))->space->valid_since_ns);
	EXPECT_EQ(2, binary_of(s, TASK(2)));
	EXPECT_EQ(AT(2), story__task(s, TASK(2))->space->valid_since_ns);

	story__exec(s, AT(6), CPU(0), TASK(2), TASK(2), "other");
	EXPECT_EQ(BINARY_NONE, binary_of(s, TASK(2)));
	story__loss(s, AT(7), CPU(0), LOSS_MAPPING, AT(8));
	EXPECT_EQ(BINARY_NONE, binary_of(s, TASK(1)));
	EXPECT_EQ(AT(7), story__task(s, TASK(3))->space->valid_since_ns);
	story__delete(s);
}
