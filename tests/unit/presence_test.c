/* A question about some tasks reads only the part of a capture that they live in. */
#include <string.h>

#include "harness/rows.h"
#include "harness/story.h"
#include "unit/captures.h"

/* Five chunks, with one event in each microsecond. */
#define EVENTS	  (5 * 65536)
#define TIME(n)	  (CAPTURE_START + (uint64_t)(n)*NSEC_PER_USEC)
#define REUSED	  500
#define LATE_FREE 250000

static void add_life(struct event *events, task_id_t task, uint32_t tid, size_t from, size_t to)
{
	events[from] = dumped_task(task, "brief", SCHED_ON_CPU, 1);
	events[from].time = TIME(from);
	events[from].info.pid = events[from].info.tid = tid;
	events[to - 1] = (struct event){ TIME(to - 1), .task = task, .cpu = 1, .type = EV_DEAD };
	events[to] = (struct event){ TIME(to), .task = task, .cpu = 1, .type = EV_FREE };
}

/* Tasks 2 and 3 have one tid in turn, and an event names task 4 long after it has gone. */
static void write_both(const struct event *one_more)
{
	const struct capture_info info = {
		.start_ns = TIME(0), .end_ns = TIME(EVENTS), .cpus = 2, .families = FAMILY_SCHED
	};
	struct event *events = test__keep(calloc(EVENTS, sizeof(*events)));

	for (size_t i = 0; i < EVENTS; i++)
		events[i] = mark(TIME(i), (uint64_t)lrand48());
	events[0] = dumped_task(1, "steady", SCHED_ON_CPU, 0);
	add_life(events, 2, REUSED, 140000, 150000);
	add_life(events, 4, REUSED + 1, 160000, 170000);
	add_life(events, 3, REUSED, 200000, 210000);
	events[LATE_FREE] = (struct event){ TIME(LATE_FREE), .task = 4, .type = EV_FREE };
	if (one_more)
		events[1] = *one_more;
	story__write_list("raw.data", &info, &(struct names){ 0 }, events, EVENTS);
	RUN_OK("cp", "raw.data", CAPTURE);
	WEFT_OK("seal", CAPTURE);
}

static void damage(enum chunk_kind kind, unsigned int nth)
{
	size_t size;
	char *bytes = test__read_file(CAPTURE, &size);

	bytes[find_chunk(bytes, size, kind, nth) + sizeof(struct chunk_header) + 1] ^= 1;
	test__write_file(CAPTURE, bytes, size);
}

/* A raw capture is always read whole. */
static void expect_as_raw(const char *option, const char *id)
{
	static const char *const commands[][3] = { { "dump", "--json", "--json" },
						   { "report", "--by", "thread" },
						   { "report", "--by", "program" },
						   { "why", "--json", "--json" } };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *const *words = commands[i];
		const struct command *raw = WEFT(words[0], words[1], words[2], option, id,
						 "raw.data");
		const struct command *sealed = WEFT(words[0], words[1], words[2], option, id,
						    CAPTURE);

		EXPECT_EQ(raw->status, sealed->status);
		EXPECT_STREQ(raw->out, sealed->out);
		EXPECT_STREQ(raw->err, sealed->err);
	}
}

TEST(chunks_outside_the_lives_of_the_chosen_tasks_are_not_read)
{
	write_both(NULL);
	damage(CHUNK_EVENTS, 0);
	damage(CHUNK_EVENTS, 4);
	EXPECT_CONTAINS("damaged", WEFT_OK("dump", "--comm", "brief", CAPTURE)->err);
	EXPECT_EQ(6, rows__count(WEFT_ROWS("dump", "--tid", "500", CAPTURE)));
	EXPECT_EQ(4, rows__count(WEFT_ROWS("dump", "--tid", "501", CAPTURE)));
	expect_as_raw("--tid", "500");
	expect_as_raw("--pid", "501");
	expect_as_raw("--task", "3");
}

TEST(without_a_list_of_lives_all_is_read)
{
	write_both(&(struct event){ TIME(1), .type = EV_LOSS, .loss = { 0, 7, LOSS_LIFECYCLE } });
	EXPECT_CONTAINS("lost 7 events", WEFT_OK("dump", "--task", "2", CAPTURE)->err);

	write_both(NULL);
	expect_as_raw("--tid", "999");
	damage(CHUNK_LIVES, 0);
	expect_as_raw("--tid", "500");
}
