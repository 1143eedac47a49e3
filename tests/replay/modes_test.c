/* How syscalls, traps and interrupts nest and pair. */
#include "replay/words.h"

#define FAULT MODE_TRAP, 14

TEST(softirqs_on_two_idle_cpus_pair_per_cpu)
{
	struct story *s = story__new(2);

	story__running(s, CPU(0), IDLE);
	story__running(s, CPU(1), IDLE);
	story__enter(s, AT(10), CPU(0), IDLE, MODE_SOFTIRQ, 3);
	story__enter(s, AT(12), CPU(1), IDLE, MODE_SOFTIRQ, 3);
	story__leave(s, AT(14), CPU(0), IDLE, MODE_SOFTIRQ, 3);
	story__leave(s, AT(19), CPU(1), IDLE, MODE_SOFTIRQ, 3);
	story__switch(s, AT(20), CPU(1), IDLE, TASK(1), RUNNABLE);
	EXPECT_NE(SCHED_RUNNABLE, story__task(s, TASK_IDLE(1))->sched);
	story__end(s, AT(30));
	EXPECT_STREQ("softirq 3 10-14", story__modes(s, TASK_IDLE(0)));
	EXPECT_STREQ("softirq 3 12-19", story__modes(s, TASK_IDLE(1)));
	EXPECT_STREQ("idle 0-10, softirq 10-14, idle 14-30", story__cpu_states(s, CPU(0)));
	EXPECT_STREQ("", story__states(s, TASK_IDLE(1)));
	story__delete(s);
}

static void switch_in_softirq(struct story *s, uint64_t time, task_id_t prev,
			      struct ev_switch change)
{
	change.prev_syscall = change.next_syscall = SYSCALL_NONE;
	change.state = SCHED_RUNNABLE;
	story__tell(s, &(struct event){ .time = time,
					.task = prev,
					.type = EV_SWITCH,
					.sched_switch = change });
}

TEST(a_softirq_that_is_switched_out_goes_on_with_its_task)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__waiting(s, TASK(2), RUNNABLE);
	story__enter(s, AT(10), CPU(0), TASK(1), MODE_SOFTIRQ, 3);
	switch_in_softirq(s, AT(12), TASK(1),
			  (struct ev_switch){ .next = TASK(2),
					      .prev_switches = 1,
					      .flags = SWITCH_PREV_SOFTIRQ });
	switch_in_softirq(s, AT(20), TASK(2),
			  (struct ev_switch){ .next = TASK(1),
					      .prev_switches = 1,
					      .next_switches = 1,
					      .flags = SWITCH_NEXT_SOFTIRQ });
	story__leave(s, AT(23), CPU(0), TASK(1), MODE_SOFTIRQ, 3);
	story__end(s, AT(30));
	EXPECT_STREQ("user 0-10, softirq 10-12, runnable 12-20, softirq 20-23, user 23-30",
		     story__states(s, TASK(1)));
	EXPECT_STREQ("softirq 3 10-12.., softirq 3 ..20-23", story__modes(s, TASK(1)));
	story__delete(s);
}

TEST(fault_that_sleeps_follows_its_task)
{
	struct story *s = story__new(2);

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(5), CPU(0), TASK(1), MODE_SYSCALL, 0);
	story__enter(s, AT(10), CPU(0), TASK(1), FAULT);
	story__switch(s, AT(15), CPU(0), TASK(1), IDLE, BLOCKED);
	story__waking(s, AT(20), CPU(0), TASK(2), TASK(1));
	story__switch(s, AT(25), CPU(1), IDLE, TASK(1), RUNNABLE);
	story__leave(s, AT(30), CPU(1), TASK(1), FAULT);
	story__leave(s, AT(35), CPU(1), TASK(1), MODE_SYSCALL, 0);
	EXPECT_STREQ("trap 14 10-30, syscall 0 5-35", story__modes(s, TASK(1)));
	EXPECT_STREQ("unknown 0-25, trap 25-30, kernel 30-35", story__cpu_states(s, CPU(1)));
	story__delete(s);
}

TEST(fault_without_an_exit_ends_at_the_next_sign_of_user_mode)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(10), CPU(0), TASK(1), FAULT);
	story__enter(s, AT(20), CPU(0), TASK(1), FAULT);
	story__enter(s, AT(30), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__enter(s, AT(40), CPU(0), TASK(1), FAULT);
	story__leave(s, AT(50), CPU(0), TASK(1), MODE_SYSCALL, 1);
	EXPECT_STREQ("trap 14 10-20.., trap 14 20-30.., trap 14 40-50.., syscall 1 30-50",
		     story__modes(s, TASK(1)));
	EXPECT_EQ(STATE_USER, story__task(s, TASK(1))->state);
	story__delete(s);
}

TEST(exit_without_an_entry_shows_that_the_span_was_wrong)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(10), CPU(0), TASK(1), MODE_SYSCALL, 1);
	story__leave(s, AT(20), CPU(0), TASK(1), MODE_IRQ, 5);
	story__leave(s, AT(30), CPU(0), TASK(1), MODE_SYSCALL, 1);
	EXPECT_STREQ("user 0-10, unknown 10-20, kernel 20-30", story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 1 10-30", story__modes(s, TASK(1)));
	story__delete(s);
}

TEST(interrupt_that_ends_first_of_all_was_under_way_at_the_start)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__leave(s, AT(10), CPU(0), TASK(1), MODE_IRQ, 5);
	story__leave(s, AT(20), CPU(0), TASK(1), MODE_IRQ, 5);
	story__enter(s, AT(30), CPU(0), TASK(1), MODE_SYSCALL, 1);
	EXPECT_STREQ("irq 0-10, unknown 10-20, user 20-30", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(softirq_that_was_under_way_at_the_start_may_lie_beneath_other_interrupts)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__tell(s, &(struct event){ AT(0), .task = TASK(1), .type = EV_SOFTIRQ_OPEN,
					.irq = { 3 } });
	story__leave(s, AT(5), CPU(0), TASK(1), MODE_IRQ, 5);
	story__enter(s, AT(10), CPU(0), TASK(1), MODE_IRQ, 5);
	story__leave(s, AT(15), CPU(0), TASK(1), MODE_IRQ, 5);
	story__leave(s, AT(20), CPU(0), TASK(1), MODE_SOFTIRQ, 3);
	story__end(s, AT(30));
	EXPECT_STREQ("irq 0-5, softirq 5-10, irq 10-15, softirq 15-20, user 20-30",
		     story__states(s, TASK(1)));
	story__delete(s);
}

TEST(dump_may_catch_a_task_on_its_way_into_a_syscall_but_into_no_other)
{
	static const char *const expected[] = { "kernel 0-20, user 20-30",
						"unknown 0-10, kernel 10-20, user 20-30" };

	for (uint32_t syscall = 0; syscall < 2; syscall++) {
		struct story *s = story__new(1);
		struct ev_task info = story__describe(TASK(1), SCHED_ON_CPU, CPU(0));

		info.syscall = 0;
		story__dump(s, AT(0), TASK(1), info);
		story__enter(s, AT(10), CPU(0), TASK(1), MODE_SYSCALL, syscall);
		story__leave(s, AT(20), CPU(0), TASK(1), MODE_SYSCALL, syscall);
		story__end(s, AT(30));
		EXPECT_STREQ(expected[syscall], story__states(s, TASK(1)));
		story__delete(s);
	}
}

TEST(trap_is_an_instant_that_counts)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__tell(s, &(struct event){ AT(10), .task = TASK(1), .type = EV_TRAP, .trap = { 6 } });
	story__end(s, AT(20));
	EXPECT_STREQ("trap 6 10-10", story__modes(s, TASK(1)));
	EXPECT_STREQ("user 0-20", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(syscall_from_before_the_capture_does_not_count)
{
	struct story *s = story__new(1);

	story__waiting(s, TASK(1), RUNNABLE);
	story__waiting(s, TASK(2), SLEEP);
	story__waking(s, AT(10), CPU(0), TASK(1), TASK(2));
	story__switch(s, AT(20), CPU(0), TASK(1), TASK(2), RUNNABLE);
	story__leave(s, AT(30), CPU(0), TASK(2), MODE_SYSCALL, 0);
	EXPECT_STREQ("syscall 0 ..0-30", story__modes(s, TASK(2)));
	story__delete(s);
}

TEST(full_mode_stack_keeps_the_syscall)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(1), CPU(0), TASK(1), MODE_SYSCALL, 1);
	for (unsigned int i = 0; i < 3 * MODE_DEPTH; i++)
		story__enter(s, AT(10 + i), CPU(0), TASK(1), FAULT);
	story__enter(s, AT(50), CPU(0), TASK(1), MODE_IRQ, 5);
	story__leave(s, AT(55), CPU(0), TASK(1), MODE_IRQ, 5);
	story__leave(s, AT(60), CPU(0), TASK(1), MODE_SYSCALL, 1);
	EXPECT_CONTAINS("irq 5 50-55,", story__modes(s, TASK(1)));
	EXPECT_CONTAINS("syscall 1 1-60", story__modes(s, TASK(1)));
	EXPECT_EQ(0, story__task(s, TASK(1))->depth);
	story__delete(s);
}
