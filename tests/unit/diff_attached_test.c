/* weft diff, on captures of something that ran before them and went on after. */
#include <string.h>

#include "base/util.h"
#include "unit/traffic.h"

#define WEB    "10.0.0.1:80"
#define KERNEL 0xffffffff81000000

static json_t *changes(const json_t *rows, const char *kind, const char *name)
{
	return rows__with_str(rows__with_str(rows, "kind", kind), "name", name);
}

/* The kernel's frames, innermost first. */
static void add_stack(struct story *story, int ms, enum stack_reason reason,
		      const char *const frames[])
{
	uint64_t *addresses = test__keep(calloc(8, sizeof(*addresses)));
	uint8_t count = 0;

	for (; frames[count]; count++) {
		addresses[count] = KERNEL + (uint64_t)ms * 8 + count;
		story__name(story, NAME_KERNEL, addresses[count], frames[count]);
	}
	story__info(story)->stacks = true;
	story__info(story)->sample_ns = MSEC(10);
	scene__event(story, 1, ms, EV_RAW_STACK, .text = (char *)addresses,
		     .text_size = count * sizeof(*addresses),
		     .raw_stack = { 0, 0, count, reason, END_ROOT });
}

static void wait_in(struct story *story, int from, int to, const char *const frames[])
{
	add_stack(story, from, STACK_BLOCK, frames);
	story__switch(story, scene__time(from), 0, 1, IDLE, SCHED_SLEEP);
	story__event(story, scene__time(to - 1), 0, TASK_IDLE(0), EV_WAKING,
		     .waking = { 1, .context = CONTEXT_IRQ });
	story__switch(story, scene__time(to), 0, IDLE, 1, SCHED_RUNNABLE);
}

/* The first wait has the stack that the kernel gives of another task, with gaps in two places. */
static void write_idle(const char *path, int first_ms, int other_ms)
{
	struct story *story = scene__new(ARGV("idle"), 0);

	wait_in(story, 0, first_ms, ARGV("rpc_wait", "rpc_call", "sys_read"));
	wait_in(story, first_ms + 1, 900,
		ARGV("__schedule", "schedule", "rpc_wait", "__wait_on_bit", "rpc_call",
		     "sys_read"));
	wait_in(story, 901, 901 + other_ms,
		ARGV("__schedule", "schedule", "pipe_read", "sys_read"));
	scene__write(story, path);
}

TEST(a_wait_that_was_under_way_at_the_attach_is_no_change)
{
	json_t *rows;

	write_idle("a", 5, 20);
	write_idle("b", 800, 50);
	rows = WEFT_ROWS("diff", "--off-cpu", "a", "b");
	EXPECT_EQ(MSEC(897), row__int(rows__only(changes(rows, "stack", "rpc_wait")), "after_ns"));
	rows__for_each(row, rows) {
		const bool has_frames = !strcmp(row__str(row, "kind"), "stack") ||
					!strcmp(row__str(row, "kind"), "function");

		if (has_frames && strcmp(row__str(row, "name"), "__schedule") != 0)
			EXPECT_EQ(0, row__int(row, "change_ns"));
	}
	EXPECT_EQ(MSEC(30),
		  row__int(rows__only(changes(rows, "stack", "__schedule")), "change_ns"));
	EXPECT_CONTAINS("rpc_wait: 899ms before, 899ms after",
			WEFT_OK("diff", "--svg", "-", "a", "b")->out);
}

static void write_sampled(const char *path, int hot_samples, int samples)
{
	struct story *story = scene__new(ARGV("busy"), 0);

	for (int i = 0; i < samples; i++)
		add_stack(story, i + 1, STACK_SAMPLE, ARGV(i < hot_samples ? "hot" : "cold"));
	scene__write(story, path);
}

TEST(a_few_more_samples_of_a_function_decide_nothing)
{
	write_sampled("a", 3, 100);
	write_sampled("b", 5, 100);
	write_sampled("c", 40, 100);
	EXPECT_EQ(4, WEFT("diff", "a", "b", "--fail-above=10%", "--measure=function:hot")->status);
	EXPECT_EQ(3, WEFT("diff", "a", "c", "--fail-above=10%", "--measure=function:hot")->status);
}

/* Each request takes 1 ms, of which half is in fsync, but the last takes last_ms. */
static void write_server(const char *path, int length_ms, int requests, double last_ms)
{
	struct story *story = scene__new(ARGV("web"), 0);
	struct link *link = link__open((struct link){ story, 1, WEB, .server = 1 }, 1);

	for (int i = 1; i <= requests; i++) {
		link__ask(link, 10 * i);
		scene__call(story,
			    (struct scene_call){ 1, 10 * i + 0.25, 10 * i + 0.75, SCENE_FSYNC });
		link__answer(link, 10 * i + 0.01 + (i == requests ? last_ms : 1));
	}
	story__info(story)->end_ns = scene__time(length_ms);
	scene__write(story, path);
}

static const json_t *fsync_per(const char *unit)
{
	return rows__only(changes(WEFT_ROWS("diff", "a", "b", "--per", unit), "syscall", "fsync"));
}

TEST(captures_of_unlike_length_are_compared_by_rate_or_by_request)
{
	write_server("a", 500, 10, 1);
	write_server("b", 1000, 40, 1);
	EXPECT_CONTAINS("differ in length by 100%", WEFT_OK("diff", "a", "b")->err);
	EXPECT_STREQ("", WEFT_OK("diff", "a", "b", "--per", "second")->err);
	EXPECT_STREQ("", WEFT_OK("diff", "a", "b", "--to", "400ms")->err);
	EXPECT_EQ(MSEC(10), row__int(fsync_per("second"), "before_ns"));
	EXPECT_EQ(MSEC(20), row__int(fsync_per("second"), "after_ns"));
	EXPECT_EQ(40, json_number_value(row__get(fsync_per("second"), "after_rate")));
	EXPECT_EQ(MSEC(1) / 2, row__int(fsync_per("request"), "before_ns"));
	EXPECT_EQ(0, row__int(fsync_per("request"), "change_ns"));
	EXPECT_CONTAINS(
		"SYSCALL, per second\n  +10.0ms   10.0ms   20.0ms  fsync  (40 calls, was 20)",
		WEFT_OK("diff", "a", "b", "--per", "second")->out);
	EXPECT_EQ(3,
		  SHELL_LINE("weft diff a b --fail-above 10% --measure syscall:fsync --per second")
			  ->status);
	EXPECT_EQ(0,
		  SHELL_LINE("weft diff a b --fail-above 10% --measure syscall:fsync --per request")
			  ->status);

	write_server("b", 1000, 0, 1);
	EXPECT_CONTAINS("b has no answered request",
			WEFT("diff", "a", "b", "--per", "request")->err);
	scene__write(scene__new(ARGV("web"), FAMILY_NET), "b");
	EXPECT_CONTAINS("b has no net events", WEFT("diff", "a", "b", "--per", "request")->err);
}

TEST(an_endpoints_latency_is_judged_whatever_the_length)
{
	json_t *rows;

	write_server("a", 500, 10, 1);
	write_server("b", 1000, 40, 3);
	rows = changes(WEFT_ROWS("diff", "a", "b"), "latency", WEB);
	EXPECT_EQ(50000, row__int(rows__find_str(rows, "statistic", "mean"), "change_ns"));
	EXPECT_EQ(0, row__int(rows__find_str(rows, "statistic", "p50"), "change_ns"));
	EXPECT_EQ(MSEC(2), row__int(rows__find_str(rows, "statistic", "p99"), "change_ns"));
	EXPECT_CONTAINS("Changed most  +50.0us in the latency's mean of " WEB,
			WEFT_OK("diff", "a", "b", "--per", "request")->out);
	EXPECT_EQ(0, WEFT("diff", "a", "b", "--fail-above=10%", "--measure=mean")->status);
	EXPECT_EQ(
		3,
		WEFT("diff", "a", "b", "--fail-above=10%", "--measure", "p99:10.0.0.1:80")->status);

	write_server("b", 1000, 0, 1);
	EXPECT_EQ(1, WEFT("diff", "a", "b", "--fail-above=10%", "--measure=mean")->status);
}
