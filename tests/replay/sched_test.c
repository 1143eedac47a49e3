/* Switches and wakeups, and what a capture's scope and range leave of them. */
#include "replay/words.h"

TEST(two_hogs_are_each_runnable_half_the_time)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__waiting(s, TASK(2), RUNNABLE);
	story__switch(s, AT(10), CPU(0), TASK(1), TASK(2), RUNNABLE);
	story__switch(s, AT(20), CPU(0), TASK(2), TASK(1), RUNNABLE);
	story__switch(s, AT(30), CPU(0), TASK(1), TASK(2), RUNNABLE);
	story__end(s, AT(40));
	EXPECT_STREQ("user 0-10, runnable 10-20, user 20-30, runnable 30-40",
		     story__states(s, TASK(1)));
	EXPECT_STREQ("runnable 0-10, user 10-20, runnable 20-30, user 30-40",
		     story__states(s, TASK(2)));
	story__delete(s);
}

static struct story *two_running(void)
{
	struct story *s = story__new(2);

	story__running(s, CPU(0), TASK(1));
	story__running(s, CPU(1), TASK(2));
	return s;
}

TEST(waking_that_races_the_switch_keeps_its_waker)
{
	struct story *s = two_running();

	story__waking(s, AT(9), CPU(1), TASK(2), TASK(1));
	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__wakeup(s, AT(11), CPU(1), TASK(2), TASK(1));
	story__switch(s, AT(15), CPU(0), IDLE, TASK(1), RUNNABLE);
	EXPECT_STREQ("user 0-10, sleep 10-10 by task 2, runnable 10-15", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(waking_in_time_is_not_kept_for_the_next_sleep)
{
	struct story *s = two_running();

	story__waking(s, AT(5), CPU(1), TASK(2), TASK(1));
	story__wakeup(s, AT(6), CPU(1), TASK(2), TASK(1));
	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__end(s, AT(20));
	EXPECT_STREQ("user 0-10, sleep 10-20", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(wakeup_from_an_interrupt_is_not_credited_to_its_task)
{
	struct story *s = two_running();

	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, BLOCKED);
	story__tell(s, &(struct event){ AT(20), .task = TASK(2), .cpu = CPU(1), .type = EV_WAKING,
					.waking = { .target = TASK(1),
						    .number = 24,
						    .context = CONTEXT_IRQ } });
	EXPECT_STREQ("user 0-10, blocked 10-20 by irq 24", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(migration_and_waking_leave_a_run_queue_wait_whole)
{
	struct story *s = two_running();

	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, RUNNABLE);
	story__waking(s, AT(12), CPU(1), TASK(2), TASK(1));
	story__tell(s, &(struct event){ AT(15), .task = TASK(2), .cpu = CPU(1), .type = EV_MIGRATE,
					.migrate = { .target = TASK(1), .to_cpu = CPU(1) } });
	EXPECT_EQ(CPU(1), story__task(s, TASK(1))->cpu);
	story__switch(s, AT(20), CPU(1), TASK(2), TASK(1), SLEEP);
	EXPECT_STREQ("user 0-10, runnable 10-20", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(switch_in_without_a_waking_makes_the_sleep_unknown)
{
	struct story *s = two_running();

	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__switch(s, AT(20), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__end(s, AT(30));
	EXPECT_STREQ("user 0-10, unknown 10-20, user 20-30", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(gap_in_the_switch_count_makes_the_span_unknown)
{
	struct story *s = two_running();

	story__mute(s);
	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, RUNNABLE);
	story__switch(s, AT(20), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__unmute(s);
	story__switch(s, AT(30), CPU(0), TASK(1), IDLE, SLEEP);
	story__end(s, AT(40));
	EXPECT_STREQ("unknown 0-30, sleep 30-40", story__states(s, TASK(1)));
	EXPECT_STREQ("unknown 0-30, idle 30-40", story__cpu_states(s, CPU(0)));
	story__delete(s);
}

TEST(task_that_acts_while_asleep_takes_the_cpu)
{
	struct story *s = two_running();

	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__enter(s, AT(20), CPU(1), TASK(1), MODE_SYSCALL, 1);
	story__end(s, AT(30));
	EXPECT_STREQ("user 0-10, unknown 10-20, kernel 20-30", story__states(s, TASK(1)));
	EXPECT_STREQ("unknown 0-30", story__states(s, TASK(2)));
	EXPECT_STREQ("unknown 0-20, kernel 20-30", story__cpu_states(s, CPU(1)));
	story__delete(s);
}

TEST(non_target_holds_a_cpu_only_while_its_switches_are_recorded)
{
	struct story *s = story__open(&(struct story_opts){ .cpus = 1, .target_only = true });
	struct ev_task outsider = story__describe(TASK(2), RUNNABLE, CPU(0));

	outsider.scope = SCOPE_NON_TARGET;
	story__running(s, CPU(0), TASK(1));
	story__dump(s, AT(10), TASK(2), outsider);
	story__switch(s, AT(10), CPU(0), TASK(1), TASK(2), SLEEP);
	story__switch(s, AT(20), CPU(0), TASK(2), TASK_NONE, SLEEP);
	story__waking(s, AT(30), CPU(0), TASK(2), TASK(1));
	story__switch(s, AT(40), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__free_task(s, AT(45), CPU(0), TASK(2));
	EXPECT_EQ(1, story__live_tasks(s));
	story__end(s, AT(50));
	EXPECT_STREQ("user 0-10, sleep 10-30 by task 2, runnable 30-40, user 40-50",
		     story__states(s, TASK(1)));
	EXPECT_STREQ("", story__states(s, TASK(2)));
	EXPECT_STREQ("user 0-10, running 10-20, unknown 20-40, user 40-50",
		     story__cpu_states(s, CPU(0)));
	story__delete(s);
}

TEST(placeholder_gets_spans_once_it_acts_as_a_target)
{
	struct story *s = story__open(&(struct story_opts){ .cpus = 1, .target_only = true });

	story__switch(s, AT(10), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__enter(s, AT(20), CPU(0), TASK(1), MODE_SYSCALL, 1);
	EXPECT_FALSE(story__task(s, TASK(1))->described);
	story__end(s, AT(30));
	EXPECT_STREQ("kernel 20-30", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(without_syscalls_a_task_on_cpu_is_running)
{
	struct story *s =
		story__open(&(struct story_opts){ .cpus = 2, .families_off = FAMILY_SYSCALL });
	struct ev_task kthread = story__describe(TASK(2), SCHED_ON_CPU, CPU(1));

	kthread.flags = TASK_KTHREAD;
	story__running(s, CPU(0), TASK(1));
	story__dump(s, AT(0), TASK(2), kthread);
	story__end(s, AT(10));
	EXPECT_STREQ("running 0-10", story__states(s, TASK(1)));
	EXPECT_STREQ("kernel 0-10", story__states(s, TASK(2)));
	story__delete(s);
}

TEST(without_switches_time_is_unknown_but_modes_pair)
{
	struct story *s =
		story__open(&(struct story_opts){ .cpus = 2, .families_off = FAMILY_SCHED });

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(10), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__leave(s, AT(20), CPU(1), TASK(1), MODE_SYSCALL, 1);
	story__dead(s, AT(30), CPU(1), TASK(1));
	story__end(s, AT(40));
	EXPECT_STREQ("unknown 0-30", story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 1 10-20", story__modes(s, TASK(1)));
	EXPECT_STREQ("unknown 0-40", story__cpu_states(s, CPU(0)));
	story__delete(s);
}

TEST(range_clips_spans_and_leaves_out_what_was_released_before_it)
{
	struct story *s =
		story__open(&(struct story_opts){ .cpus = 2, .from_ns = AT(15), .to_ns = AT(40) });

	story__running(s, CPU(0), TASK(1));
	story__running(s, CPU(1), TASK(2));
	story__switch(s, AT(5), CPU(1), TASK(2), IDLE, DEAD);
	story__free_task(s, AT(6), CPU(1), TASK(2));
	story__enter(s, AT(10), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__leave(s, AT(20), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__enter(s, AT(30), CPU(0), TASK(1), MODE_SYSCALL, 2);
	story__leave(s, AT(40), CPU(0), TASK(1), MODE_SYSCALL, 2);
	story__end(s, AT(50));
	EXPECT_STREQ("kernel 15-20, user 20-30, kernel 30-40", story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 1 ..15-20, syscall 2 30-40..", story__modes(s, TASK(1)));
	EXPECT_STREQ("1", story__done(s));
	story__delete(s);
}
