/* The views of weft calls, and what seal makes of calls and stacks, on written captures. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "analysis/profiles/call_stacks.h"
#include "harness/rows.h"
#include "harness/story.h"
#include "model/families/thread_stack.h"
#include "unit/captures.h"
#include "unit/script.h"

#define AT(us) (CAPTURE_START + US(us))
#define CODE   0x400000
#define APP    1

/* Each calls the next. They have no file, so their frames are named for their offsets. */
enum function {
	OUTER = 1,
	MIDDLE,
	INNER,
	UNTRACED
};

static const char *const plain_names[] = { "serve", "lookup", "fetch" };
static const char *const frame_names[] = { "app+0x1", "app+0x2", "app+0x3" };

static void add(struct story *s, struct event event)
{
	if (event.text_size)
		event.text = memcpy(test__keep(malloc(event.text_size)), event.text,
				    event.text_size);
	story__info(s)->attempted++;
	story__tell(s, &event);
}

static struct story *begin(const char *const functions[])
{
	struct story *s = story__for_file(&(struct capture_info){ .start_ns = AT(0),
								  .end_ns = AT(1000),
								  .cpus = 1,
								  .families = FAMILY_SCHED,
								  .probe_ns = 7 });

	story__name(s, NAME_BINARY, 2, "/nowhere/app");
	for (enum function f = OUTER; f <= INNER; f++)
		story__name(s, NAME_FUNCTION, f, functions[f - 1]);
	add(s, (struct event){ AT(0), "app", sizeof("app"), APP, CPU_NONE, EV_TASK,
			       .info = { .group = APP,
					 .pid = 101,
					 .tid = 101,
					 .syscall = SYSCALL_NONE,
					 .state = SCHED_ON_CPU,
					 .scope = SCOPE_TARGET } });
	add(s, (struct event){ AT(0), .task = APP, .type = EV_MAP, .map = { CODE, 0x1000, 0, 2 } });
	return s;
}

static void seal(struct story *s)
{
	const json_t *info;

	story__write(s, "weft.data");
	WEFT_OK("seal");
	info = rows__only(WEFT_ROWS("info"));
	EXPECT_EQ(row__int(info, "attempted"), row__int(info, "events") + row__int(info, "lost"));
}

static void probe(struct story *s, int us, struct ev_branch branch)
{
	branch.flags = BRANCH_PROBED;
	add(s, (struct event){ AT(us), .task = APP, .type = EV_BRANCH, .branch = branch });
}

static void enter(struct story *s, int us, enum function f)
{
	probe(s, us, (struct ev_branch){ .sp = MIB - 64 * f, .to_function = f });
}

static void leave(struct story *s, int us, enum function f)
{
	probe(s, us,
	      (struct ev_branch){ .sp = MIB - 64 * f, .from_function = f, .kind = BRANCH_RETURN });
}

/* Asleep for 90 us, and runnable for 10. */
static void nap(struct story *s, int us)
{
	story__switch(s, AT(us), 0, APP, IDLE, SCHED_SLEEP);
	story__waking(s, AT(us + 90), 0, IDLE, APP);
	story__switch(s, AT(us + 100), 0, IDLE, APP, SCHED_RUNNABLE);
	story__info(s)->attempted += 3;
}

/* The stack of a wait in UNTRACED, which reaches as far as one of its callers. */
static void unwound(struct story *s, int us, enum function outermost)
{
	uint64_t frames[UNTRACED];
	uint16_t count = 0;

	for (enum function f = UNTRACED; f >= outermost; f--)
		frames[count++] = FRAME_EXACT | (CODE + f);
	add(s, (struct event){ AT(us), (const char *)frames, count * sizeof(*frames), APP, 0,
			       EV_RAW_STACK,
			       .raw_stack = { 0, count, 0, STACK_BLOCK,
					      outermost == OUTER ? END_ROOT : END_TRUNCATED } });
}

static void lose(struct story *s, int us)
{
	add(s, (struct event){ AT(us), .type = EV_LOSS, .loss = { 0, 1, LOSS_MODE } });
}

static void write_request(void)
{
	struct story *s = begin(plain_names);

	enter(s, 100, OUTER);
	enter(s, 110, MIDDLE);
	leave(s, 130, MIDDLE);
	enter(s, 200, MIDDLE);
	enter(s, 210, INNER);
	nap(s, 220);
	leave(s, 330, INNER);
	leave(s, 350, MIDDLE);
	leave(s, 400, OUTER);
	seal(s);
}

/* The values of a key in all rows, as JSON. */
static const char *column(json_t *rows, const char *key)
{
	const char *text = "";

	rows__for_each(row, rows)
		text = test__format("%s%s%s", text, *text ? " " : "",
				    json__text(row__get(row, key)));
	return text;
}

TEST(the_table_splits_each_functions_time)
{
	const json_t *row;

	write_request();
	row = rows__find_str(WEFT_ROWS("calls"), "function", "lookup");
	EXPECT_EQ(2, row__int(row, "calls"));
	EXPECT_EQ(US(170), row__int(row, "total_ns"));
	EXPECT_EQ(US(50), row__int(row, "self_ns"));
	EXPECT_EQ(US(150), row__int(row, "max_ns"));
	EXPECT_EQ(US(70), row__int(row, "on_cpu_ns"));
	EXPECT_EQ(US(10), row__int(row, "runnable_ns"));
	EXPECT_EQ(US(90), row__int(row, "asleep_ns"));
	EXPECT_TRUE(row__is_null(row, "interrupted_ns"));
	EXPECT_CONTAINS("\n2,170000,50000,20000,150000,", WEFT_OK("calls", "--csv")->out);
	EXPECT_CONTAINS("170", strstr(WEFT_OK("calls")->out, "serve"));
	EXPECT_CONTAINS("weft calls ", WEFT_OK("report")->out);
	EXPECT_EQ(7, row__int(rows__only(WEFT_ROWS("info")), "probe_ns"));
}

TEST(the_tree_has_callers_first)
{
	write_request();
	EXPECT_STREQ("\"serve\" \"lookup\" \"fetch\"",
		     column(WEFT_ROWS("calls", "--tree"), "function"));
	EXPECT_STREQ("300000 170000 120000", column(WEFT_ROWS("calls", "--tree"), "total_ns"));
	EXPECT_STREQ("0 1 2", column(WEFT_ROWS("calls", "--tree"), "depth"));
	EXPECT_CONTAINS("\n3,2,2,1,120000,120000,20000,10000,90000,,0,0,0,fetch",
			WEFT_OK("calls", "--tree", "--csv")->out);
	EXPECT_CONTAINS("    fetch", WEFT_OK("calls", "--tree")->out);
}

TEST(the_trace_has_waits_in_place)
{
	write_request();
	EXPECT_STREQ("0 1 1 1 2 3 3 2 1 0", column(WEFT_ROWS("calls", "--trace"), "depth"));
	EXPECT_STREQ("90000 10000",
		     column(rows__with_str(WEFT_ROWS("calls", "--trace"), "event", "off_cpu"),
			    "duration_ns"));
	EXPECT_CONTAINS(",return,2,120000,", WEFT_OK("calls", "--trace", "--csv")->out);
	EXPECT_CONTAINS("    fetch", WEFT_OK("calls", "--trace")->out);
}

TEST(the_slowest_calls_come_longest_first)
{
	write_request();
	EXPECT_STREQ("300000 150000", column(WEFT_ROWS("calls", "--slowest", "2"), "total_ns"));
	EXPECT_STREQ("150000 20000",
		     column(WEFT_ROWS("calls", "--slowest", "5", "--function", "look*"),
			    "total_ns"));
	EXPECT_CONTAINS(",0,0,serve,weft calls --trace --task 1 ",
			WEFT_OK("calls", "--slowest", "1", "--csv")->out);
	EXPECT_CONTAINS("serve", WEFT_OK("calls", "--slowest", "1")->out);
}

TEST(a_stack_beyond_the_depth_limit_is_cut_and_every_call_counts)
{
	struct story *s = begin(plain_names);
	const json_t *row;

	for (uint64_t i = 0; i <= CALL_DEPTH_MAX; i++) {
		if (i == CALL_DEPTH_MAX - 1)
			nap(s, 100);
		probe(s, i < CALL_DEPTH_MAX - 1 ? 10 : 300,
		      (struct ev_branch){ .sp = GIB - 16 * i, .to_function = OUTER });
	}
	probe(s, 400,
	      (struct ev_branch){ .sp = GIB - 16 * CALL_DEPTH_MAX,
				  .from_function = OUTER,
				  .kind = BRANCH_RETURN });
	seal(s);
	row = rows__only(WEFT_ROWS("calls"));
	EXPECT_EQ(CALL_DEPTH_MAX + 1, row__int(row, "calls"));
	EXPECT_EQ(CALL_DEPTH_MAX, row__int(row, "no_return"));
	EXPECT_EQ(US(390), row__int(row, "total_ns"));
	EXPECT_EQ(USER_FRAMES_MAX,
		  json_array_size(
			  row__get(rows__find_str(WEFT_ROWS("dump"), "type", "stack"), "frames")));
}

/* OUTER recurses for 1 us a level, and at the bottom calls MIDDLE, which calls it once more. */
static void write_recursion(int depth)
{
	struct story *s = begin(plain_names);

	story__info(s)->end_ns = AT(depth + 100);
	for (int i = 0; i < depth + 2; i++)
		probe(s, i,
		      (struct ev_branch){ .sp = GIB - 16 * i,
					  .to_function = i == depth ? MIDDLE : OUTER });
	seal(s);
}

TEST(a_deep_recursion_is_shortened_in_profiles_and_functions_keep_their_times)
{
	const char *whole = "", *folded;

	write_recursion(3 * WHOLE_CALL_DEPTH);
	for (int i = 0; i < WHOLE_CALL_DEPTH; i++)
		whole = test__format("%sserve;", whole);
	folded = WEFT_OK("export", "--calls", "--format", "folded", "-o", "-")->out;
	EXPECT_CONTAINS(test__format("\n%s[deeper calls];serve %d\n", whole,
				     2000 * WHOLE_CALL_DEPTH),
			folded);
	EXPECT_CONTAINS(test__format("\n%s[deeper calls];lookup 1000\n", whole), folded);
	EXPECT_CONTAINS(test__format("\n%s[deeper calls];lookup;serve 99000\n", whole), folded);
	EXPECT_CONTAINS("<title>lookup: 100us ",
			WEFT_OK("export", "--calls", "--format", "svg", "-o", "-")->out);
}

TEST(a_wait_without_a_stack_gets_the_open_calls)
{
	write_request();
	EXPECT_CONTAINS("\"serve\",\"lookup\",\"fetch\"",
			json__text(rows__with_str(WEFT_ROWS("stacks"), "ended", "traced")));
	EXPECT_CONTAINS("fetch", WEFT_OK("why", "--tid", "101")->out);
}

TEST(a_stack_that_ended_early_gets_the_callers_that_it_lacks)
{
	for (enum function reached = OUTER; reached <= UNTRACED; reached++) {
		struct story *s = begin(frame_names);
		const json_t *stack;

		for (enum function f = OUTER; f <= INNER; f++)
			enter(s, 10, f);
		unwound(s, 100, reached);
		nap(s, 100);
		seal(s);
		stack = rows__find_str(WEFT_ROWS("dump"), "type", "stack");
		EXPECT_STREQ("[\"app+0x1\",\"app+0x2\",\"app+0x3\",\"app+0x4\"]",
			     json__text(row__get(stack, "frames")));
		EXPECT_STREQ(reached == OUTER ? "root" : "traced", row__str(stack, "ended"));
	}
}

/* The first nap shows the callers. With its entry after the gap, INNER has to return first. */
TEST(a_whole_stack_reopens_the_calls_that_a_gap_cut)
{
	for (int enters_late = 0; enters_late <= 1; enters_late++) {
		struct story *s = begin(frame_names);
		json_t *tree;

		enter(s, 10, OUTER);
		lose(s, 20);
		if (enters_late)
			enter(s, 50, INNER);
		unwound(s, 100, OUTER);
		nap(s, 100);
		leave(s, 300, INNER);
		enter(s, 400, INNER);
		nap(s, 410);
		leave(s, 600, INNER);
		leave(s, 700, MIDDLE);
		leave(s, 800, OUTER);
		seal(s);
		EXPECT_CONTAINS("\"app+0x1\",\"app+0x2\",\"app+0x3\"",
				json__text(rows__with_str(WEFT_ROWS("stacks"), "ended", "traced")));
		tree = WEFT_ROWS("calls", "--tree");
		EXPECT_EQ(enters_late ? US(400) : US(600),
			  row__int(rows__find_int(tree, "depth", 1), "total_ns"));
		EXPECT_EQ(enters_late ? 2 : 3, rows__sum(tree, "no_call"));
		EXPECT_EQ(1, rows__sum(tree, "no_return"));
	}
}
