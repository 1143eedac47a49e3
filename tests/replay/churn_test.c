/* A machine that runs 100,000 short processes on a few pids. */
#include <malloc.h>
#include <stdio.h>

#include "base/util.h"
#include "replay/words.h"

#define PROCESSES 100000
#define SHELL	  TASK(1)
#define PIDS	  7
#define ZOMBIES	  (PIDS - 1) /* each is freed just before its pid comes round again */

/* All that a process does follows from its serial, so that anything of another's shows. */
static uint32_t pid_of(task_id_t task)
{
	return 200 + task % PIDS;
}

static uint64_t sleep_of(task_id_t task)
{
	return 1 + task % 101;
}

static void live(struct model *model, task_id_t child)
{
	const uint64_t at = AT(child * NSEC_PER_MSEC), woken = at + 30 + sleep_of(child);
	const uint16_t turns = (child - 2) * 2, none = SYSCALL_NONE;
	struct ev_task info = story__describe(child, RUNNABLE, CPU(0));
	char text[32];
	const int size = snprintf(text, sizeof(text), "%u%c/bin/%u", child, '\0', child) + 1;

	info.group = info.pid = info.tid = pid_of(child);

	const struct event events[] = {
		{ at, "sh", 3, SHELL, .type = EV_FORK, .info = info },
		{ at + 10, .task = SHELL, .type = EV_SWITCH,
		  .sched_switch = { child, turns + 1, 0, none, none, RUNNABLE } },
		{ at + 15, text, size, child, .type = EV_EXEC, .exec = { info.tid, info.tid } },
		{ at + 20, .task = child, .type = EV_SYSCALL_ENTER },
		{ at + 25, .task = child, .type = EV_BLOCK_ISSUE,
		  .block_issue = { child, DEVICE_ID(8, 0), 512, child } },
		{ at + 30, .task = child, .type = EV_SUBJECT, .subject = { .file = child } },
		{ at + 30, .task = child, .type = EV_SWITCH,
		  .sched_switch = { SHELL, 1, turns + 1, 0, none, SLEEP } },
		{ woken, .task = SHELL, .type = EV_BLOCK_DONE, .block_done = { child } },
		{ woken, .task = SHELL, .type = EV_WAKING, .waking = { child } },
		{ woken + 5, .task = SHELL, .type = EV_SWITCH,
		  .sched_switch = { child, turns + 2, 1, none, 0, RUNNABLE } },
		{ woken + 10, .task = child, .type = EV_EXIT, .exit = { child % 256 } },
		{ woken + 15, .task = child, .type = EV_SWITCH,
		  .sched_switch = { SHELL, 2, turns + 2, none, none, DEAD } },
		{ woken + 20, .task = child > ZOMBIES + 1 ? child - ZOMBIES : TASK_NONE,
		  .type = EV_FREE },
	};

	ASSERT_EQ(0, model__apply(model, events, ARRAY_SIZE(events)));
}

struct tally {
	uint64_t sleeps, held_ns, done;
};

static void take_hold(void *ctx, const struct task *waiter, const struct hold *hold)
{
	struct tally *tally = ctx;

	ASSERT_NE(waiter->id == SHELL, hold->holder.id == SHELL);
	tally->held_ns += hold->end_ns - hold->start_ns;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct tally *tally = ctx;

	span__for_each_hold(span, hold)
		take_hold(ctx, task, hold);
	ASSERT_NE(STATE_UNKNOWN, span->state);
	if (span->state == STATE_SLEEP) {
		ASSERT_EQ(sleep_of(task->id), span->end_ns - span->start_ns);
		ASSERT_EQ(task->id, span->subject.name);
		tally->sleeps++;
	}
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct tally *tally = ctx;

	if (task->id == SHELL || TASK_IS_IDLE(task->id))
		return 0;
	ASSERT_EQ(pid_of(task->id), task->pid);
	ASSERT_EQ(task->id, task->process->id);
	ASSERT_EQ(task->id, strtoul(task->comm, NULL, 10));
	ASSERT_EQ(task->id, strtoul(task->process->command + sizeof("/bin"), NULL, 10));
	ASSERT_EQ(task->id % 256, task->exit.code);
	ASSERT_EQ(2, task->names.count);
	tally->done++;
	return 0;
}

TEST(short_processes_leave_nothing_behind_and_never_mix)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.wants_holds = true,
		.task_done = on_task_done,
	};
	const struct capture_info info = {
		.start_ns = AT(0),
		.end_ns = INFO_UNKNOWN,
		.cpus = 1,
		.families = FAMILIES_ALL,
		.whole_machine = true,
	};
	const struct event shell = { AT(0), .task = SHELL, .type = EV_TASK,
				     .info = story__describe(SHELL, SCHED_ON_CPU, CPU(0)) };
	struct tally tally = { 0 };
	struct model *model;
	UNUSED size_t heap = 0;

	ASSERT_EQ(0, model__new(&(struct model_opts){ &info }, &model));
	ASSERT_EQ(0, model__observe(model, &observer, &tally));
	ASSERT_EQ(0, model__apply(model, &shell, 1));
	for (task_id_t child = 2; child < 2 + PROCESSES; child++) {
		live(model, child);
		ASSERT_LE(model__task_count(model), 1 + ZOMBIES);
		ASSERT_EQ(0, model__disk_request_count(model));
		if (child == 100)
			heap = mallinfo2().uordblks;
	}
#if !TEST_SANITIZED /* ASan has a heap of its own, and finds leaks by itself */
	EXPECT_GT(heap, 0);
	EXPECT_LE(mallinfo2().uordblks, heap + 4 * KIB);
#endif
	ASSERT_EQ(0, model__finish(model));
	EXPECT_EQ(PROCESSES, tally.done);
	EXPECT_EQ(PROCESSES, tally.sleeps);
	/* The child waits for 10 and 5, and the shell for 20 and 10. */
	EXPECT_EQ(PROCESSES * 45, tally.held_ns);
	model__delete(model);
}
