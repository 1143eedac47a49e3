/* The path of weft why, on written captures. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/why/path.h"
#include "harness/rows.h"
#include "replay/asking.h"
#include "replay/schedule.h"

#define RAW    "raw.data"
#define SEALED "sealed.data"

/* A story for RAW. Tasks 1 and 2 run on CPUs 0 and 1. */
static struct story *begin(uint64_t end_ns)
{
	struct story *s = story__for_file(&(struct capture_info){ .start_ns = AT(0),
								  .end_ns = end_ns,
								  .cpus = 2,
								  .families = FAMILIES_ALL,
								  .whole_machine = true });

	story__running(s, CPU(0), TASK(1));
	story__running(s, CPU(1), TASK(2));
	return s;
}

struct trail {
	uint64_t at_ns;
	struct strbuf text;
	task_id_t task;
	int cause;
};

/* Steps of one task and cause are joined, since a checkpoint cuts a step in two. */
static int follow(void *ctx, const struct path_step *at)
{
	struct trail *trail = ctx;

	ASSERT_EQ(trail->at_ns, at->step.start_ns);
	ASSERT_LT(at->step.start_ns, at->step.end_ns);
	if (at->who->label.id != trail->task || at->step.cause != trail->cause)
		strbuf__printf(&trail->text, "%s%" PRIu64 ": %u %s", trail->task ? ", " : "",
			       trail->at_ns - AT(0), at->who->label.id,
			       cause_kind__name(at->step.cause));
	trail->at_ns = at->step.end_ns;
	trail->task = at->who->label.id;
	trail->cause = at->step.cause;
	return 0;
}

/* "0: 1 work, 10: 2 work". Fails unless the steps tile the range. */
static const char *walk(const char *file, struct path_query query)
{
	struct trail trail = { query.from_ns };
	struct replay replay;
	struct path path = { &replay, query };

	ask(&replay, file);
	ASSERT_EQ(0, path__walk(&path, follow, &trail));
	ASSERT_EQ(query.to_ns, trail.at_ns);
	path__clear(&path);
	stop_asking(&replay);
	return test__keep((char *)strbuf__text(&trail.text));
}

static const char *why(uint64_t from_ns, uint64_t to_ns)
{
	return walk(RAW, (struct path_query){ TASK(1), from_ns, to_ns });
}

TEST(path_tiles_any_range_of_any_task)
{
	for (uint64_t round = 1; round <= 40; round++) {
		struct schedule *schedule = schedule__new(&(struct schedule_opts){
			round, round % 2, round % 3 ? 0 : (1 << LOSS_CLASSES) - 1 });
		uint64_t seed = round;

		printf("seed %" PRIu64 "\n", round);
		schedule->info.end_ns = AT(SCHEDULE_NS);
		story__write_list(RAW, &schedule->info, &(struct names){ 0 },
				  schedule->events.items, schedule->events.count);
		for (int i = 0; i < 20; i++) {
			const uint64_t from = random_below(&seed, SCHEDULE_NS);
			const uint64_t to = from + 1 + random_below(&seed, SCHEDULE_NS - from);
			const task_id_t task = MAX(1, schedule->cpu_tasks[i % SCHEDULE_CPUS][from] %
							      SCHEDULE_TASKS);

			walk(RAW, (struct path_query){ task, AT(from), AT(to),
						       i % 2 ? PATH_WAITS : PATH_CRITICAL });
		}
		schedule__delete(schedule);
	}
}

/* Task 1 sleeps for a time, and task 2 wakes it. */
static void nap(struct story *s, uint64_t from_ns, uint64_t to_ns)
{
	story__switch(s, from_ns, CPU(0), TASK(1), IDLE, SLEEP);
	story__waking(s, to_ns, CPU(1), TASK(2), TASK(1));
	story__switch(s, to_ns + 2, CPU(0), IDLE, TASK(1), RUNNABLE);
}

TEST(path_is_the_same_with_and_without_checkpoints)
{
	const uint64_t end_ns = AT(5000000);
	struct story *s = begin(end_ns);
	struct replay replay;
	uint64_t seed = 1;

	for (uint64_t at = AT(10); at < end_ns - 100; at += 40)
		nap(s, at, at + 1 + random_below(&seed, 30));
	story__write(s, RAW);
	RUN_OK("cp", RAW, SEALED);
	WEFT_OK("seal", SEALED);
	ask(&replay, SEALED);
	EXPECT_GE(open_capture__checkpoints(replay.capture), 4);
	stop_asking(&replay);
	for (enum path_rule rule = PATH_WAITS; rule <= PATH_CRITICAL; rule++) {
		const struct path_query query = { TASK(1), AT(15), end_ns - 500, rule };

		EXPECT_STREQ(walk(RAW, query), walk(SEALED, query));
	}
}

TEST(path_does_not_blame_the_task_that_an_interrupt_landed_on)
{
	struct story *s = begin(AT(30));

	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__tell(s, &(struct event){ AT(20), .task = TASK(2), .cpu = CPU(1), .type = EV_WAKING,
					.waking = { .target = TASK(1),
						    .number = 24,
						    .context = CONTEXT_IRQ } });
	story__switch(s, AT(22), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__write(s, RAW);
	EXPECT_STREQ("0: 1 work, 10: 1 interrupt, 20: 1 cpu-wait, 22: 1 work", why(AT(0), AT(30)));
}

TEST(path_of_a_range_that_ends_inside_a_wait_finds_the_later_waker)
{
	struct story *s = begin(AT(60));

	nap(s, AT(10), AT(50));
	story__write(s, RAW);
	EXPECT_STREQ("5: 1 work, 10: 2 work", why(AT(5), AT(30)));
}

TEST(path_goes_through_exit_and_fork)
{
	struct story *s = begin(AT(60));

	story__switch(s, AT(5), CPU(0), TASK(1), IDLE, SLEEP);
	story__fork(s, AT(20), CPU(1), TASK(2), TASK(3));
	story__switch(s, AT(25), CPU(1), TASK(2), TASK(3), SLEEP);
	story__exit(s, AT(40), CPU(1), TASK(3));
	story__waking(s, AT(42), CPU(1), TASK(3), TASK(1));
	story__switch(s, AT(44), CPU(1), TASK(3), IDLE, DEAD);
	story__switch(s, AT(45), CPU(0), IDLE, TASK(1), RUNNABLE);
	story__write(s, RAW);
	EXPECT_STREQ("0: 1 work, 5: 2 work, 20: 3 cpu-wait, 25: 3 work, 42: 1 cpu-wait, 45: 1 work",
		     why(AT(0), AT(60)));
}

static int note_waiter(void *ctx, const struct path_step *at)
{
	strbuf__printf(ctx, "%" PRIu64 ": %u for %u, ", at->step.start_ns - AT(0),
		       at->who->label.id, at->link.waiter);
	return 0;
}

TEST(path_names_a_waiter_only_while_it_waits)
{
	struct story *s = begin(AT(60));
	struct strbuf text = { 0 };
	struct replay replay;
	struct path path = { &replay, { TASK(1), AT(0), AT(60), PATH_CRITICAL } };

	story__switch(s, AT(10), CPU(1), TASK(2), IDLE, RUNNABLE);
	story__switch(s, AT(30), CPU(1), IDLE, TASK(2), RUNNABLE);
	nap(s, AT(40), AT(50));
	story__write(s, RAW);
	ask(&replay, RAW);
	ASSERT_EQ(0, path__walk(&path, note_waiter, &text));
	EXPECT_STREQ("0: 2 for 0, 10: 2 for 0, 30: 2 for 1, 50: 1 for 0, 52: 1 for 0, ",
		     strbuf__text(&text));
	strbuf__free(&text);
	path__clear(&path);
	stop_asking(&replay);
}

/* Task 2 ends a long wait of task 1, and has had a short one for the GIL. Task 3 slept before that. */
static const char *why_beside_a_sleeper(struct ev_subject awaited)
{
	struct story *s = begin(AT(100));

	story__name(s, NAME_FILE, 1, GIL_NAME);
	story__waiting(s, TASK(3), SLEEP);
	story__enter(s, AT(10), CPU(0), TASK(1), MODE_SYSCALL, 0);
	story__event(s, AT(10), CPU(0), TASK(1), EV_SUBJECT, .subject = awaited);
	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__waking(s, AT(70), CPU(0), IDLE, TASK(3));
	story__switch(s, AT(70), CPU(0), IDLE, TASK(3), RUNNABLE);
	story__enter(s, AT(75), CPU(1), TASK(2), MODE_SYSCALL, 0);
	story__event(s, AT(75), CPU(1), TASK(2), EV_SUBJECT, .subject = { 0x1000, 1 });
	story__switch(s, AT(75), CPU(1), TASK(2), IDLE, SLEEP);
	story__waking(s, AT(80), CPU(0), TASK(3), TASK(2));
	story__switch(s, AT(80), CPU(1), IDLE, TASK(2), RUNNABLE);
	story__waking(s, AT(90), CPU(1), TASK(2), TASK(1));
	story__write(s, RAW);
	return why(AT(10), AT(90));
}

TEST(path_comes_back_from_a_task_that_was_only_in_the_way)
{
	EXPECT_STREQ("10: 2 work, 75: 3 work, 80: 2 work",
		     why_beside_a_sleeper((struct ev_subject){ 0x2000 }));
}

TEST(path_stays_with_the_earlier_holder_of_the_same_lock)
{
	EXPECT_STREQ("10: 3 interrupt, 70: 3 work, 80: 2 work",
		     why_beside_a_sleeper((struct ev_subject){ 0x1000, 1 }));
}

TEST(slowest_tells_of_a_longer_call_that_began_unseen)
{
	struct story *s = begin(AT(1000));

	story__waiting(s, TASK(3), SLEEP);
	story__waking(s, AT(500), CPU(0), TASK(1), TASK(3));
	story__switch(s, AT(510), CPU(0), TASK(1), TASK(3), RUNNABLE);
	story__leave(s, AT(520), CPU(0), TASK(3), MODE_SYSCALL, 0);
	story__enter(s, AT(600), CPU(0), TASK(3), MODE_SYSCALL, 0);
	story__leave(s, AT(610), CPU(0), TASK(3), MODE_SYSCALL, 0);
	story__write(s, RAW);
	EXPECT_CONTAINS("520ns or more is left out", WEFT_OK("why", "--syscall", "*", RAW)->err);
	EXPECT_CONTAINS("no other call matches",
			WEFT("why", "--syscall", "*", "--to", "550ns", RAW)->err);
}

TEST(path_that_meets_loss_says_so)
{
	struct story *s = begin(AT(100));

	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(50));
	nap(s, AT(60), AT(70));
	story__write(s, RAW);
	EXPECT_CONTAINS("10: 1 unknown", why(AT(0), AT(100)));
	EXPECT_CONTAINS("meets lost events", WEFT_OK("why", "--task", "1", RAW)->out);
	EXPECT_CONTAINS("meets lost events", WEFT_OK("why", "--task", "1", "--json", RAW)->err);
}

TEST(slowest_ranks_busy_spans_against_their_median)
{
	struct story *s = begin(AT(1000));
	const json_t *rows;

	nap(s, AT(10), AT(20));
	nap(s, AT(30), AT(40));
	nap(s, AT(140), AT(150));
	nap(s, AT(160), AT(170));
	story__write(s, RAW);
	rows = WEFT_ROWS("why", "--slowest", "2", RAW);
	ASSERT_EQ(2, rows__count(rows));
	EXPECT_EQ(AT(40), row__int(rows__at(rows, 0), "start_ns"));
	EXPECT_EQ(100, row__int(rows__at(rows, 0), "total_ns"));
	EXPECT_EQ(10, row__int(rows__at(rows, 0), "median_ns"));
	EXPECT_EQ(1, rows__count(WEFT_ROWS("why", "--slowest=1", RAW)));
	EXPECT_CONTAINS("Taken as idle", WEFT_OK("why", "--slowest", RAW)->out);
	EXPECT_EQ(2, WEFT("why", "--slowest", "0", RAW)->status);
	EXPECT_CONTAINS("no syscall", WEFT("why", "--syscall", "fsync", RAW)->err);
}

TEST(waits_for_a_cpu_behind_several_tasks_are_added_up)
{
	struct story *s = begin(AT(100));

	story__waiting(s, TASK(3), RUNNABLE);
	story__waiting(s, TASK(4), RUNNABLE);
	story__rename(s, AT(1), CPU(0), TASK(3), "one");
	story__rename(s, AT(1), CPU(0), TASK(4), "another");
	story__switch(s, AT(40), CPU(0), TASK(1), TASK(3), RUNNABLE);
	story__switch(s, AT(70), CPU(0), TASK(3), TASK(4), RUNNABLE);
	story__write(s, RAW);
	EXPECT_CONTAINS("add up to 60%", SHELL_LINE("weft why --task 1 " RAW " | xargs")->out);
	EXPECT_FALSE(strstr(WEFT_OK("why", "--task", "1", "--to", "75ns", RAW)->out, "But waits"));
}
