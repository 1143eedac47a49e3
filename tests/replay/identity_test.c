/* Which task is which, what tasks share, and when they are released. */
#include <malloc.h>

#include "base/util.h"
#include "replay/words.h"

#define EXECVE	   59
#define EXIT_GROUP 231

TEST(free_before_last_switch_keeps_the_task)
{
	struct story *s = story__new(2);

	story__switch(s, AT(10), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__exit(s, AT(20), CPU(0), TASK(1));
	story__free_task(s, AT(30), CPU(1), TASK(1));
	EXPECT_EQ(1, story__live_tasks(s));
	story__switch(s, AT(31), CPU(0), TASK(1), IDLE, DEAD);
	EXPECT_EQ(0, story__live_tasks(s));
	EXPECT_STREQ("running 10-20, kernel 20-31", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(last_switch_does_not_resurrect_a_released_task)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(5), CPU(0), TASK(1), MODE_SYSCALL, EXIT_GROUP);
	story__exit(s, AT(10), CPU(0), TASK(1));
	story__dead(s, AT(20), CPU(0), TASK(1));
	story__free_task(s, AT(20), CPU(0), TASK(1));
	story__switch(s, AT(20), CPU(0), TASK(1), IDLE, DEAD);
	EXPECT_EQ(0, story__live_tasks(s));
	story__end(s, AT(30));
	EXPECT_STREQ("user 0-5, kernel 5-20", story__states(s, TASK(1)));
	EXPECT_STREQ("syscall 231 5-10..", story__modes(s, TASK(1)));
	EXPECT_STREQ("user 0-5, kernel 5-20, idle 20-30", story__cpu_states(s, CPU(0)));
	EXPECT_STREQ("1", story__done(s));
	story__delete(s);
}

TEST(reused_tid_is_another_task_and_process)
{
	struct story *s = story__new(2);
	struct ev_task second = story__describe(TASK(2), RUNNABLE, CPU(0));
	struct ev_task thread = second;

	story__running(s, CPU(0), TASK(1));
	story__running(s, CPU(1), TASK(2));
	story__exec(s, AT(5), CPU(1), TASK(2), TASK(2), "old");
	story__exit(s, AT(10), CPU(1), TASK(2));
	story__switch(s, AT(20), CPU(1), TASK(2), IDLE, DEAD);
	second.child = TASK(3);
	story__fork_as(s, AT(30), CPU(0), TASK(1), second);
	EXPECT_NE(story__task(s, TASK(2))->process, story__task(s, TASK(3))->process);
	story__free_task(s, AT(40), CPU(1), TASK(2));

	thread.flags = TASK_THREAD;
	story__dump(s, AT(45), TASK(4), thread);
	EXPECT_EQ(story__task(s, TASK(3))->process, story__task(s, TASK(4))->process);
	EXPECT_EQ(TID_OF(2), story__task(s, TASK(3))->tid);
	EXPECT_EQ(0, story__task(s, TASK(3))->exit_ns);
	EXPECT_STREQ(NULL, story__task(s, TASK(3))->process->command);
	story__end(s, AT(50));
	EXPECT_STREQ("runnable 30-50", story__states(s, TASK(3)));
	EXPECT_STREQ("2, 1, 3, 4", story__done(s));
	story__delete(s);
}

TEST(exec_from_a_worker_continues_the_process)
{
	struct story *s = story__new(2);
	const struct task *worker;

	story__running(s, CPU(0), TASK(1));
	story__clone(s, AT(10), CPU(0), TASK(1), TASK(2));
	story__switch(s, AT(15), CPU(1), IDLE, TASK(2), RUNNABLE);
	story__enter(s, AT(20), CPU(1), TASK(2), MODE_SYSCALL, EXECVE);
	story__exit(s, AT(25), CPU(0), TASK(1));
	story__switch(s, AT(30), CPU(0), TASK(1), IDLE, DEAD);
	story__exec(s, AT(40), CPU(1), TASK(2), TASK(1), "new");
	story__leave(s, AT(45), CPU(1), TASK(2), MODE_SYSCALL, SYSCALL_ID(ABI_32, 11));
	EXPECT_NE(story__task(s, TASK(1))->space, story__task(s, TASK(2))->space);
	story__free_task(s, AT(50), CPU(0), TASK(1));

	worker = story__task(s, TASK(2));
	EXPECT_EQ(TID_OF(1), worker->tid);
	EXPECT_FALSE(worker->thread);
	EXPECT_EQ(TASK(1), worker->process->id);
	EXPECT_EQ(1, worker->process->refs);
	EXPECT_STREQ("/bin/new", worker->process->command);
	EXPECT_STREQ("syscall 59 20-45", story__modes(s, TASK(2)));
	EXPECT_EQ(1, story__live_tasks(s));
	story__delete(s);
}

TEST(process_outlives_its_leader)
{
	struct story *s = story__new(1);
	struct ev_task zombie = story__describe(TASK(1), DEAD, CPU(0));
	struct ev_task worker = story__describe(TASK(1), SCHED_ON_CPU, CPU(0));

	worker.flags = TASK_THREAD;
	story__dump(s, AT(0), TASK(1), zombie);
	story__dump(s, AT(0), TASK(2), worker);
	EXPECT_EQ(story__task(s, TASK(1))->process, story__task(s, TASK(2))->process);
	EXPECT_EQ(story__task(s, TASK(1))->space, story__task(s, TASK(2))->space);
	story__end(s, AT(10));
	EXPECT_STREQ("", story__states(s, TASK(1)));
	EXPECT_STREQ("user 0-10", story__states(s, TASK(2)));
	EXPECT_STREQ("1, 2", story__done(s));
	story__delete(s);
}

TEST(fork_copies_what_threads_and_vfork_share)
{
	struct story *s = story__new(1);
	struct ev_task vfork = story__describe(TASK(4), RUNNABLE, CPU(0));
	const struct address_space *space;

	story__running(s, CPU(0), TASK(1));
	story__exec(s, AT(1), CPU(0), TASK(1), TASK(1), "make");
	space = story__task(s, TASK(1))->space;
	story__clone(s, AT(2), CPU(0), TASK(1), TASK(2));
	story__fork(s, AT(3), CPU(0), TASK(1), TASK(3));
	vfork.flags = TASK_SHARES_VM;
	story__fork_as(s, AT(4), CPU(0), TASK(1), vfork);
	EXPECT_EQ(space, story__task(s, TASK(2))->space);
	EXPECT_NE(space, story__task(s, TASK(3))->space);
	EXPECT_EQ(space, story__task(s, TASK(4))->space);

	story__exec(s, AT(5), CPU(0), TASK(4), TASK(4), "cc");
	EXPECT_NE(space, story__task(s, TASK(4))->space);
	EXPECT_STREQ("/bin/make", story__task(s, TASK(1))->process->command);
	EXPECT_STREQ("/bin/make", story__task(s, TASK(3))->process->command);
	EXPECT_STREQ("/bin/cc", story__task(s, TASK(4))->process->command);
	EXPECT_EQ(TASK(1), story__task(s, TASK(4))->parent);
	story__delete(s);
}

TEST(names_are_a_history_with_exec_marked)
{
	struct story *s = story__new(1);
	const struct task *task;

	story__running(s, CPU(0), TASK(1));
	story__rename(s, AT(10), CPU(0), TASK(1), "a name that is too long");
	story__exec(s, AT(20), CPU(0), TASK(1), TASK(1), "ls");
	story__rename(s, AT(30), CPU(0), TASK(1), "ls");
	task = story__task(s, TASK(1));
	ASSERT_EQ(3, task->names.count);
	EXPECT_STREQ("a name that is ", task->names.items[1].name);
	EXPECT_FALSE(task->names.items[1].exec);
	EXPECT_TRUE(task->names.items[2].exec);
	EXPECT_EQ(AT(20), task->names.items[2].time_ns);
	EXPECT_EQ(0, task->start_ns);
	story__delete(s);
}

TEST(unreaped_child_is_dead_long_before_it_is_freed)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__exit(s, AT(10), CPU(0), TASK(1));
	story__switch(s, AT(20), CPU(0), TASK(1), IDLE, DEAD);
	story__dead(s, AT(20), CPU(0), TASK(1));
	story__enter(s, AT(5 * NSEC_PER_SEC), CPU(0), IDLE, MODE_SOFTIRQ, 9);
	EXPECT_EQ(AT(20), story__task(s, TASK(1))->dead_ns);
	story__free_task(s, AT(5 * NSEC_PER_SEC), CPU(0), TASK(1));
	EXPECT_EQ(0, story__live_tasks(s));
	EXPECT_STREQ("user 0-10, kernel 10-20", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(command_begins_its_life_at_its_exec)
{
	struct story *s = story__open(&(struct story_opts){ .cpus = 1, .target_only = true });
	struct ev_task info = story__describe(TASK(1), SLEEP, CPU(0));

	info.scope = SCOPE_NON_TARGET;
	story__dump(s, AT(2), TASK(1), info);
	story__dump(s, AT(10), TASK(1), story__describe(TASK(1), SCHED_ON_CPU, CPU(0)));
	story__exec(s, AT(10), CPU(0), TASK(1), TASK(1), "ls");
	story__enter(s, AT(10), CPU(0), TASK(1), MODE_SYSCALL, EXECVE);
	story__leave(s, AT(15), CPU(0), TASK(1), MODE_SYSCALL, EXECVE);
	EXPECT_EQ(AT(10), story__task(s, TASK(1))->start_ns);
	story__end(s, AT(20));
	EXPECT_STREQ("kernel 10-15, user 15-20", story__states(s, TASK(1)));
	story__delete(s);
}

TEST(dump_and_exec_of_one_instant_are_one_name)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__exec(s, AT(0), CPU(0), TASK(1), TASK(1), "task-1");
	ASSERT_EQ(1, story__task(s, TASK(1))->names.count);
	EXPECT_TRUE(story__task(s, TASK(1))->names.items[0].exec);
	story__exec(s, AT(5), CPU(0), TASK(1), TASK(1), "task-1");
	EXPECT_EQ(2, story__task(s, TASK(1))->names.count);
	story__delete(s);
}

TEST(fork_corrects_a_dump_that_came_ahead_of_it)
{
	struct story *s = story__new(1);

	story__running(s, CPU(0), TASK(1));
	story__waiting(s, TASK(2), SLEEP);
	story__fork(s, AT(10), CPU(0), TASK(1), TASK(2));
	story__switch(s, AT(15), CPU(0), TASK(1), TASK(2), RUNNABLE);
	story__end(s, AT(20));
	EXPECT_STREQ("runnable 10-15, user 15-20", story__states(s, TASK(2)));
	story__delete(s);
}

TEST(dump_does_not_override_what_events_gave)
{
	struct story *s = story__new(1);
	struct ev_task info = story__describe(TASK(1), SLEEP, CPU(0));

	story__running(s, CPU(0), TASK(1));
	info.ns_tid = 7;
	story__dump(s, AT(10), TASK(1), info);
	EXPECT_EQ(7, story__task(s, TASK(1))->ns_tid);
	story__end(s, AT(20));
	EXPECT_STREQ("user 0-20", story__states(s, TASK(1)));
	story__delete(s);
}

/* The story keeps text for every task, so these events go to a model of their own. */
static void live_briefly(struct model *model, task_id_t child)
{
	const uint64_t time = AT(child * NSEC_PER_MSEC);
	const struct event events[] = {
		{ time, "sh", 3, TASK(1), .type = EV_FORK,
		  .info = { .child = child, .group = 2 + child % 7, .scope = SCOPE_TARGET } },
		{ time, "ls\0/bin/ls", 11, child, .type = EV_EXEC },
		{ time, .task = child, .type = EV_EXIT },
		{ time, .task = child, .type = child % 2 ? EV_DEAD : EV_FREE },
		{ time, .task = child, .type = child % 2 ? EV_FREE : EV_DEAD },
	};

	ASSERT_EQ(0, model__apply(model, events, ARRAY_SIZE(events)));
}

TEST(memory_stays_flat_over_many_short_processes)
{
	const struct capture_info info = { .start_ns = AT(0), .end_ns = INFO_UNKNOWN, .cpus = 1 };
	struct model *model;
	size_t before = 0;

	ASSERT_EQ(0, model__new(&(struct model_opts){ &info }, &model));
	for (task_id_t child = 2; child < 100000; child++) {
		live_briefly(model, child);
		if (child == 100)
			before = mallinfo2().uordblks;
	}
	EXPECT_EQ(1, model__task_count(model));
	EXPECT_LE(mallinfo2().uordblks, before + 4 * KIB);
	model__delete(model);
}
