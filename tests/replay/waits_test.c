/* What a wait was for: its subject, its disk, or the tasks that held its CPU. */
#include <inttypes.h>

#include "base/util.h"
#include "replay/words.h"

#define DISK  DEVICE_ID(259, 0)
#define OTHER DEVICE_ID(8, 0)

/* What the model has said, as text to compare. */
struct notes {
	const char *waits, *calls, *requests, *holds;
};

#define NOTE(list, ...) \
	((list) = test__format("%s%s%s", list, *(list) ? ", " : "", test__format(__VA_ARGS__)))
#define TIMES(span) \
	test__format("%" PRIu64 "-%" PRIu64, (span)->start_ns - AT(0), (span)->end_ns - AT(0))

static void take_hold(void *ctx, const struct task *waiter, const struct hold *hold)
{
	struct notes *notes = ctx;

	if (waiter->id == TASK(1))
		NOTE(notes->holds, "%s %s on %u", TIMES(hold), hold->holder.comm, hold->cpu);
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct notes *notes = ctx;

	span__for_each_hold(span, hold)
		take_hold(ctx, task, hold);
	if (span->state == STATE_SLEEP || span->state == STATE_BLOCKED)
		NOTE(notes->waits, "%s file %u disk %u", TIMES(span), span->subject.name,
		     span->device / DEVICE_ID(1, 0));
	return 0;
}

static int on_mode_span(void *ctx, const struct task *task UNUSED, const struct mode_span *span)
{
	struct notes *notes = ctx;

	NOTE(notes->calls, "%s file %u", TIMES(span), span->subject.name);
	return 0;
}

static int on_disk_span(void *ctx, const struct disk_request *request, const struct disk_span *span)
{
	struct notes *notes = ctx;

	NOTE(notes->requests, "%s%s depth %u%s%s", span->began ? "" : "..", TIMES(span),
	     request->depth, span->done ? "" : " open", span->cut_by_loss ? " cut" : "");
	return 0;
}

static struct notes *take_notes(struct story *story)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.mode_span = on_mode_span,
		.disk_span = on_disk_span,
		.wants_holds = true,
	};
	struct notes *notes = test__keep(malloc(sizeof(*notes)));

	*notes = (struct notes){ "", "", "", "" };
	ASSERT_EQ(0, model__observe(story__model(story), &observer, notes));
	return notes;
}

#define TELL(story, at, who, what, ...) \
	story__tell(story, &(struct event){ at, .task = (who), .type = (what), __VA_ARGS__ })

static void issue(struct story *s, uint64_t time, uint32_t request, task_id_t owner,
		  enum block_op op)
{
	TELL(s, time, TASK(9), EV_BLOCK_ISSUE, .block_issue = { request, DISK, 4096, owner, op });
}

static void complete(struct story *s, uint64_t time, uint32_t request)
{
	TELL(s, time, TASK(9), EV_BLOCK_DONE, .block_done = { request, DISK });
}

static const char *disk(struct story *s)
{
	const struct device *device = model__device(story__model(s), DISK);

	ASSERT_TRUE(device);
	return test__format("%s %u since %" PRIu64, device_state__name(device->state),
			    device->depth, device->since_ns - AT(0));
}

static void waiting_for_io(struct story *s, task_id_t task)
{
	struct ev_task info = story__describe(task, BLOCKED, CPU(0));

	info.flags = TASK_IOWAIT;
	story__dump(s, AT(0), task, info);
}

static void outsider(struct story *s, task_id_t task)
{
	struct ev_task info = story__describe(task, SCHED_UNKNOWN, CPU(0));

	info.scope = SCOPE_NON_TARGET;
	story__dump(s, AT(0), task, info);
}

TEST(subject_lasts_for_its_call_and_no_longer)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(5), CPU(0), TASK(1), MODE_SYSCALL, 0);
	TELL(s, AT(10), TASK(1), EV_SUBJECT, .subject = { .file = 7 });
	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__waking(s, AT(20), CPU(0), IDLE, TASK(1));
	story__switch(s, AT(20), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__enter(s, AT(21), CPU(0), TASK(1), MODE_IRQ, 1);
	story__leave(s, AT(22), CPU(0), TASK(1), MODE_IRQ, 1);
	story__leave(s, AT(25), CPU(0), TASK(1), MODE_SYSCALL, 0);
	story__enter(s, AT(30), CPU(0), TASK(1), MODE_SYSCALL, 0);
	story__switch(s, AT(35), CPU(0), TASK(1), IDLE, SLEEP);
	story__end(s, AT(40));
	EXPECT_STREQ("10-20 file 7 disk 0, 35-40 file 0 disk 0", notes->waits);
	EXPECT_STREQ("21-22 file 0, 5-25 file 7, 30-40 file 0", notes->calls);
	story__delete(s);
}

TEST(dumped_subject_and_command_say_nothing_of_cpus_or_execs)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	story__running(s, CPU(0), TASK(2));
	story__waiting(s, TASK(1), SLEEP);
	TELL(s, AT(0), TASK(1), EV_SUBJECT, .subject = { .file = 7 });
	TELL(s, AT(0), TASK(1), EV_COMMAND, .text = "a\0/bin/a", .text_size = 9);
	EXPECT_STREQ("/bin/a", story__task(s, TASK(1))->process->command);
	EXPECT_EQ(0, story__task(s, TASK(1))->start_ns);
	EXPECT_EQ(1, story__task(s, TASK(1))->names.count);
	story__end(s, AT(40));
	EXPECT_STREQ("0-40 file 7 disk 0", notes->waits);
	EXPECT_STREQ("user 0-40", story__cpu_states(s, CPU(0)));
	story__delete(s);
}

TEST(loss_drops_a_subject_and_the_next_one_holds)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	story__running(s, CPU(0), TASK(1));
	story__enter(s, AT(5), CPU(0), TASK(1), MODE_SYSCALL, 0);
	TELL(s, AT(6), TASK(1), EV_SUBJECT, .subject = { .file = 7 });
	story__loss(s, AT(10), CPU(0), LOSS_MODE, AT(20));
	EXPECT_EQ(0, story__task(s, TASK(1))->subject.name);
	TELL(s, AT(30), TASK(1), EV_SUBJECT, .subject = { .file = 8 });
	story__switch(s, AT(30), CPU(0), TASK(1), IDLE, SLEEP);
	story__end(s, AT(40));
	EXPECT_STREQ("5-10 file 7, 30-40 file 8", notes->calls);
	story__delete(s);
}

TEST(disk_follows_its_requests)
{
	struct story *s = story__open(&(struct story_opts){ .cpus = 1, .from_ns = AT(15) });
	const struct notes *notes = take_notes(s);

	story__running(s, CPU(0), TASK(1));
	issue(s, AT(10), 1, TASK(1), BLOCK_READ);
	issue(s, AT(20), 2, TASK(1), BLOCK_WRITE);
	issue(s, AT(21), 2, TASK(1), BLOCK_WRITE);
	complete(s, AT(22), 77);
	EXPECT_STREQ("read+write 2 since 20", disk(s));
	complete(s, AT(30), 1);
	EXPECT_STREQ("write 1 since 30", disk(s));
	complete(s, AT(35), 2);
	EXPECT_STREQ("idle 0 since 35", disk(s));
	issue(s, AT(40), 3, TASK_NONE, BLOCK_FLUSH);
	EXPECT_STREQ("other 1 since 40", disk(s));
	EXPECT_EQ(1, story__live_tasks(s));
	story__end(s, AT(50));
	EXPECT_STREQ("..15-30 depth 1, 20-35 depth 2, 40-50 depth 1 open", notes->requests);
	EXPECT_STREQ("user 15-50", story__cpu_states(s, CPU(0)));
	story__delete(s);
}

TEST(block_loss_cuts_requests_and_the_depth_is_right_again_later)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	issue(s, AT(10), 1, TASK(1), BLOCK_READ);
	story__loss(s, AT(20), CPU_NONE, LOSS_BLOCK, AT(30));
	issue(s, AT(25), 2, TASK(1), BLOCK_READ);
	complete(s, AT(31), 1);
	issue(s, AT(40), 3, TASK(1), BLOCK_READ);
	EXPECT_STREQ("unknown 1 since 20", disk(s));
	complete(s, AT(45), 3);
	issue(s, AT(50), 4, TASK(1), BLOCK_READ);
	complete(s, AT(55), 4);
	EXPECT_STREQ("10-20 depth 1 open cut, 25-25 depth 0 open cut, 40-45 depth 0, 50-55 depth 1",
		     notes->requests);

	story__loss(s, AT(60), CPU_NONE, LOSS_BLOCK, AT(70));
	complete(s, AT(2 * NSEC_PER_SEC), 5);
	EXPECT_STREQ("idle 0 since 2000000000", disk(s));
	story__delete(s);
}

TEST(a_request_that_ended_unseen_has_no_length_and_spoils_no_other)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	issue(s, AT(10), 1, TASK(1), BLOCK_FLUSH);
	issue(s, AT(20), 2, TASK(1), BLOCK_READ);
	story__tell(s,
		    &(struct event){ .time = AT(30),
				     .type = EV_LOSS,
				     .loss = { .count = 1, .class = LOSS_BLOCK, .request = 1 } });
	complete(s, AT(40), 2);
	story__end(s, AT(5000));
	EXPECT_STREQ("10-10 depth 1 open cut, 20-40 depth 2", notes->requests);
	EXPECT_EQ(1, model__lost_ends(story__model(s)));
	EXPECT_FALSE(model__has_loss(story__model(s)));
	story__delete(s);
}

TEST(request_that_never_completes_does_not_leak)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	issue(s, AT(0), 1, TASK(1), BLOCK_READ);
	issue(s, AT(30 * NSEC_PER_SEC), 2, TASK(1), BLOCK_WRITE);
	EXPECT_EQ(2, model__disk_request_count(story__model(s)));
	complete(s, AT(70 * NSEC_PER_SEC), 2);
	EXPECT_EQ(0, model__disk_request_count(story__model(s)));
	EXPECT_CONTAINS("0-70000000000 depth 1 open cut", notes->requests);
	story__delete(s);
}

TEST(iowait_goes_by_its_waker_or_else_by_its_own_request)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	for (task_id_t task = 1; task <= 3; task++)
		waiting_for_io(s, task);
	story__waiting(s, TASK(4), SLEEP);
	issue(s, AT(5), 1, TASK(1), BLOCK_READ);
	issue(s, AT(5), 2, TASK(2), BLOCK_READ);
	issue(s, AT(5), 4, TASK(4), BLOCK_READ);
	EXPECT_EQ(DISK, story__task(s, TASK(1))->disk.waits_on);
	complete(s, AT(9), 1);
	story__waking(s, AT(10), CPU(0), IDLE, TASK(1));
	TELL(s, AT(20), TASK_IDLE(0), EV_WAKING, .waking = { TASK(2), OTHER });
	story__waking(s, AT(30), CPU(0), IDLE, TASK(3));
	story__waking(s, AT(40), CPU(0), IDLE, TASK(4));
	EXPECT_STREQ("0-10 file 0 disk 259, 0-20 file 0 disk 8, 0-30 file 0 disk 0, "
		     "0-40 file 0 disk 0",
		     notes->waits);
	story__delete(s);
}

TEST(switches_and_migrations_name_the_holders_of_unknown_cpus)
{
	struct story *s = story__open(&(struct story_opts){ .cpus = 3, .target_only = true });
	const struct notes *notes = take_notes(s);

	story__waiting(s, TASK(1), SLEEP);
	outsider(s, TASK(2));
	outsider(s, TASK(3));
	story__waking(s, AT(10), CPU(0), TASK(2), TASK(1));
	TELL(s, AT(20), TASK(2), EV_MIGRATE, .migrate = { TASK(1), TASK(2), CPU(0), CPU(1) });
	story__switch(s, AT(30), CPU(1), IDLE, TASK(3), RUNNABLE);
	story__switch(s, AT(45), CPU(1), TASK(3), TASK(1), SLEEP);
	EXPECT_STREQ("10-20 task-2 on 0, 20-30 swapper/1 on 1, 30-45 task-3 on 1", notes->holds);
	story__delete(s);
}

struct crowd_shares {
	uint64_t holds, total_ns, hog_ns;
};

static int add_share(void *ctx, const struct task *waiter, const struct span *span)
{
	struct crowd_shares *shares = ctx;

	if (waiter->id != TASK(1))
		return 0;
	span__for_each_hold(span, hold) {
		shares->holds++;
		shares->total_ns += hold->end_ns - hold->start_ns;
		shares->hog_ns += hold->holder.id == TASK(2) ? hold->end_ns - hold->start_ns : 0;
	}
	return 0;
}

TEST(a_wait_behind_many_turns_gets_their_exact_sums)
{
	static const struct model_observer observer = { .task_span = add_share,
							.wants_holds = true };
	struct story *s = story__new(1);
	struct crowd_shares shares = { 0 };
	uint64_t now = 0;

	ASSERT_EQ(0, model__observe(story__model(s), &observer, &shares));
	story__running(s, CPU(0), TASK(2));
	story__waiting(s, TASK(1), RUNNABLE);
	story__waiting(s, TASK(3), RUNNABLE);
	for (int turn = 0; turn < 5000; turn++) {
		story__switch(s, AT(now += 3), CPU(0), TASK(2), TASK(3), RUNNABLE);
		story__switch(s, AT(now += 1), CPU(0), TASK(3), TASK(2), RUNNABLE);
	}
	story__end(s, AT(now));
	EXPECT_EQ(20000, shares.total_ns);
	EXPECT_EQ(15000, shares.hog_ns);
	EXPECT_LT(shares.holds, 20);
	story__delete(s);
}

TEST(missed_switch_leaves_the_holder_unknown)
{
	struct story *s = story__new(1);
	const struct notes *notes = take_notes(s);

	story__running(s, CPU(0), TASK(2));
	story__waiting(s, TASK(1), RUNNABLE);
	story__waiting(s, TASK(3), RUNNABLE);
	story__enter(s, AT(20), CPU(0), TASK(3), MODE_SYSCALL, 0);
	story__end(s, AT(30));
	EXPECT_STREQ("20-30 task-3 on 0", notes->holds);
	story__delete(s);
}

TEST(lost_exit_or_entry_leaves_no_mode_stuck)
{
	for (enum mode_kind kind = 0; kind < MODE_KINDS; kind++) {
		for (unsigned int lost_entry = 0; lost_entry < 2; lost_entry++) {
			struct story *s = story__new(1);

			story__running(s, CPU(0), TASK(1));
			if (!lost_entry)
				story__enter(s, AT(5), CPU(0), TASK(1), kind, 14);
			story__loss(s, AT(10), CPU(0), LOSS_MODE, AT(20));
			if (lost_entry)
				story__leave(s, AT(25), CPU(0), TASK(1), kind, 14);
			story__enter(s, AT(30), CPU(0), TASK(1), MODE_SYSCALL, 1);
			story__leave(s, AT(40), CPU(0), TASK(1), MODE_SYSCALL, 1);
			EXPECT_EQ(0, story__task(s, TASK(1))->depth);
			story__end(s, AT(50));
			EXPECT_CONTAINS("unknown 10-", story__states(s, TASK(1)));
			EXPECT_CONTAINS("kernel 30-40, user 40-50", story__states(s, TASK(1)));
			EXPECT_CONTAINS("syscall 1 30-40", story__modes(s, TASK(1)));
			story__delete(s);
		}
	}
}

TEST(the_padding_after_a_servers_title_is_no_arguments)
{
	static const char titled[] = "a\0/bin/a\0a: worker\0\0\0", plain[] = "a\0/bin/a\0a\0";
	static const char blanks[] = "a\0/bin/a\0a\0-x\0\0\0";
	struct story *s = story__new(1);

	story__waiting(s, TASK(1), SLEEP);
	story__waiting(s, TASK(2), SLEEP);
	story__waiting(s, TASK(3), SLEEP);
	TELL(s, AT(0), TASK(1), EV_COMMAND, .text = titled, .text_size = sizeof(titled),
	     .command.args_cut = true);
	TELL(s, AT(0), TASK(2), EV_COMMAND, .text = plain, .text_size = sizeof(plain));
	TELL(s, AT(0), TASK(3), EV_COMMAND, .text = blanks, .text_size = sizeof(blanks));
	EXPECT_EQ(sizeof("/bin/a\0a: worker"), story__task(s, TASK(1))->process->command_size);
	EXPECT_FALSE(story__task(s, TASK(1))->process->args_cut);
	EXPECT_EQ(sizeof("/bin/a\0a\0"), story__task(s, TASK(2))->process->command_size);
	EXPECT_EQ(sizeof(blanks) - sizeof("a"), story__task(s, TASK(3))->process->command_size);
	story__delete(s);
}
