/* The path of weft why, on written captures. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/path.h"
#include "capture/writer.h"
#include "harness/rows.h"
#include "replay/schedule.h"

#define RAW    "raw.data"
#define SEALED "sealed.data"

struct recording {
	struct capture_writer *writer;
	struct capture_info info;
	struct story *story;
	int fd;
};

static void open_file(struct recording *recording)
{
	unlink(RAW);
	recording->fd = creat(RAW, 0600);
	ASSERT_EQ(0, capture_writer__new(&(struct capture_writer_opts){ recording->fd, RAW, 1 },
					 &recording->writer));
	ASSERT_EQ(0, capture_writer__add_info(recording->writer, &recording->info));
}

static int write_event(void *ctx, const struct event *event, const struct task *task UNUSED)
{
	const struct recording *recording = ctx;

	return capture_stream__add(capture_writer__stream(recording->writer, 0), event);
}

static void close_file(struct recording *recording)
{
	ASSERT_EQ(0, capture_writer__finish(recording->writer, &recording->info));
	capture_writer__delete(recording->writer);
	close(recording->fd);
}

/* A story that is also written to RAW. Tasks 1 and 2 run on CPUs 0 and 1. */
static struct story *begin(struct recording *recording, uint64_t end_ns)
{
	static const struct model_observer observer = { .event = write_event };

	*recording = (struct recording){
		.info = { .start_ns = AT(0),
			  .end_ns = end_ns,
			  .cpus = 2,
			  .families = ALL_FAMILIES,
			  .whole_machine = true },
		.story = story__new(2),
	};
	open_file(recording);
	ASSERT_EQ(0, model__observe(story__model(recording->story), &observer, recording));
	story__running(recording->story, CPU(0), TASK(1));
	story__running(recording->story, CPU(1), TASK(2));
	return recording->story;
}

static void end(struct recording *recording)
{
	story__delete(recording->story);
	close_file(recording);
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
	if (at->actor->label.id != trail->task || at->step.cause != trail->cause)
		strbuf__printf(&trail->text, "%s%" PRIu64 ": %u %s", trail->task ? ", " : "",
			       trail->at_ns - AT(0), at->actor->label.id,
			       cause_kind__name(at->step.cause));
	trail->at_ns = at->step.end_ns;
	trail->task = at->actor->label.id;
	trail->cause = at->step.cause;
	return 0;
}

/* "0: 1 work, 10: 2 work". Fails unless the steps tile the range. */
static const char *walk(const char *file, struct path_query query)
{
	const struct replay_opts opts = { .path = file };
	struct trail trail = { query.from_ns };
	struct replay replay;
	struct path path = { &replay, query };

	ASSERT_EQ(0, replay__open(&replay, &opts));
	ASSERT_EQ(0, path__walk(&path, follow, &trail));
	ASSERT_EQ(query.to_ns, trail.at_ns);
	path__clear(&path);
	replay__close(&replay);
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
		struct recording recording = { .info = schedule->info };
		uint64_t seed = round;

		printf("seed %" PRIu64 "\n", round);
		recording.info.end_ns = AT(SCHEDULE_NS);
		open_file(&recording);
		vec__for_each(&schedule->events, event)
			ASSERT_EQ(0, write_event(&recording, event, NULL));
		close_file(&recording);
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

/* The same without the story, whose record of its spans is not made for so many. */
static void write_nap(struct recording *recording, uint16_t nth, uint64_t from_ns, uint64_t to_ns)
{
	const uint16_t next = nth + 1;
	const struct event events[] = {
		{ from_ns, .task = TASK(1), .type = EV_SWITCH,
		  .sched_switch = { TASK_IDLE(0), next, nth, SYSCALL_NONE, SYSCALL_NONE, SLEEP,
				    SWITCH_VOLUNTARY } },
		{ to_ns, .task = TASK(2), .cpu = CPU(1), .type = EV_WAKING,
		  .waking.target = TASK(1) },
		{ to_ns + 2, .task = TASK_IDLE(0), .type = EV_SWITCH,
		  .sched_switch = { TASK(1), next, next, SYSCALL_NONE, SYSCALL_NONE, RUNNABLE } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		ASSERT_EQ(0, write_event(recording, &events[i], NULL));
}

TEST(path_is_the_same_with_and_without_checkpoints)
{
	const uint64_t end_ns = AT(5000000);
	const struct replay_opts opts = { .path = SEALED };
	struct recording recording;
	struct replay replay;
	uint64_t seed = 1;
	uint16_t nth = 0;

	begin(&recording, end_ns);
	for (uint64_t at = AT(10); at < end_ns - 100; at += 40)
		write_nap(&recording, nth++, at, at + 1 + random_below(&seed, 30));
	end(&recording);
	RUN_OK("cp", RAW, SEALED);
	WEFT_OK("seal", SEALED);
	ASSERT_EQ(0, replay__open(&replay, &opts));
	EXPECT_GE(replay__checkpoints(&replay), 4);
	replay__close(&replay);
	for (enum path_rule rule = PATH_WAITS; rule <= PATH_CRITICAL; rule++) {
		const struct path_query query = { TASK(1), AT(15), end_ns - 500, rule };

		EXPECT_STREQ(walk(RAW, query), walk(SEALED, query));
	}
}

TEST(path_does_not_blame_the_task_that_an_interrupt_landed_on)
{
	struct recording recording;
	struct story *s = begin(&recording, AT(30));

	story__switch(s, AT(10), CPU(0), TASK(1), IDLE, SLEEP);
	story__tell(s, &(struct event){ AT(20), .task = TASK(2), .cpu = CPU(1), .type = EV_WAKING,
					.waking = { .target = TASK(1),
						    .number = 24,
						    .context = CONTEXT_IRQ } });
	story__switch(s, AT(22), CPU(0), IDLE, TASK(1), RUNNABLE);
	end(&recording);
	EXPECT_STREQ("0: 1 work, 10: 1 interrupt, 20: 1 cpu-wait, 22: 1 work", why(AT(0), AT(30)));
}

TEST(path_of_a_range_that_ends_inside_a_wait_finds_the_later_waker)
{
	struct recording recording;

	nap(begin(&recording, AT(60)), AT(10), AT(50));
	end(&recording);
	EXPECT_STREQ("5: 1 work, 10: 2 work", why(AT(5), AT(30)));
}

TEST(path_goes_through_exit_and_fork)
{
	struct recording recording;
	struct story *s = begin(&recording, AT(60));

	story__switch(s, AT(5), CPU(0), TASK(1), IDLE, SLEEP);
	story__fork(s, AT(20), CPU(1), TASK(2), TASK(3));
	story__switch(s, AT(25), CPU(1), TASK(2), TASK(3), SLEEP);
	story__exit(s, AT(40), CPU(1), TASK(3));
	story__waking(s, AT(42), CPU(1), TASK(3), TASK(1));
	story__switch(s, AT(44), CPU(1), TASK(3), IDLE, DEAD);
	story__switch(s, AT(45), CPU(0), IDLE, TASK(1), RUNNABLE);
	end(&recording);
	EXPECT_STREQ("0: 1 work, 5: 2 work, 20: 3 cpu-wait, 25: 3 work, 42: 1 cpu-wait, 45: 1 work",
		     why(AT(0), AT(60)));
}

TEST(path_that_meets_loss_says_so)
{
	struct recording recording;
	struct story *s = begin(&recording, AT(100));

	story__loss(s, AT(10), CPU(0), LOSS_SCHED, AT(50));
	nap(s, AT(60), AT(70));
	end(&recording);
	EXPECT_CONTAINS("10: 1 unknown", why(AT(0), AT(100)));
	EXPECT_CONTAINS("meets lost events", WEFT_OK("why", "--task", "1", RAW)->out);
	EXPECT_CONTAINS("meets lost events", WEFT_OK("why", "--task", "1", "--json", RAW)->err);
}

TEST(slowest_ranks_busy_spans_against_their_median)
{
	struct recording recording;
	struct story *s = begin(&recording, AT(1000));
	const json_t *rows;

	nap(s, AT(10), AT(20));
	nap(s, AT(30), AT(40));
	nap(s, AT(140), AT(150));
	nap(s, AT(160), AT(170));
	end(&recording);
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
