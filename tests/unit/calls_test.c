/* The views of weft calls, and what seal makes of calls and stacks, on written captures. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "harness/rows.h"
#include "model/thread_stack.h"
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

struct draft {
	struct capture_writer *writer;
	struct capture_info info;
	uint16_t switches;
};

static void add(struct draft *d, struct event event)
{
	d->info.attempted++;
	capture__add(d->writer, 0, event);
}

static struct draft *begin(const char *const functions[])
{
	const struct capture_writer_opts opts = { creat("weft.data", 0600), "weft.data", 1 };
	struct draft *d = test__keep(calloc(1, sizeof(*d)));
	struct names names = { 0 };

	d->info = (struct capture_info){ .start_ns = AT(0),
					 .end_ns = AT(1000),
					 .cpus = 1,
					 .families = FAMILY_SCHED,
					 .probe_ns = 7 };
	ASSERT_EQ(0, capture_writer__new(&opts, &d->writer));
	ASSERT_EQ(0, capture_writer__add_info(d->writer, &d->info));
	ASSERT_EQ(0, names__set(&names, NAME_BINARY, 2, "/nowhere/app"));
	for (enum function f = OUTER; f <= INNER; f++)
		ASSERT_EQ(0, names__set(&names, NAME_FUNCTION, f, functions[f - 1]));
	ASSERT_EQ(0, capture_writer__add_names(d->writer, &names));
	names__clear(&names);
	add(d, (struct event){ AT(0), "app", sizeof("app"), APP, CPU_NONE, EV_TASK,
			       .info = { .group = APP,
					 .pid = 101,
					 .tid = 101,
					 .syscall = SYSCALL_NONE,
					 .state = SCHED_ON_CPU,
					 .scope = SCOPE_TARGET } });
	add(d, (struct event){ AT(0), .task = APP, .type = EV_MAP, .map = { CODE, 0x1000, 0, 2 } });
	return d;
}

static void seal(struct draft *d)
{
	const json_t *info;

	ASSERT_EQ(0, capture_writer__finish(d->writer, &d->info));
	capture_writer__delete(d->writer);
	WEFT_OK("seal");
	info = rows__only(WEFT_ROWS("info"));
	EXPECT_EQ(row__int(info, "attempted"), row__int(info, "events") + row__int(info, "lost"));
}

static void probe(struct draft *d, int us, struct ev_branch branch)
{
	branch.flags = BRANCH_PROBED;
	add(d, (struct event){ AT(us), .task = APP, .type = EV_BRANCH, .branch = branch });
}

static void enter(struct draft *d, int us, enum function f)
{
	probe(d, us, (struct ev_branch){ .sp = MIB - 64 * f, .to_function = f });
}

static void leave(struct draft *d, int us, enum function f)
{
	probe(d, us,
	      (struct ev_branch){ .sp = MIB - 64 * f, .from_function = f, .kind = BRANCH_RETURN });
}

/* Asleep for 90 us, and runnable for 10. */
static void nap(struct draft *d, int us)
{
	d->switches++;
	add(d, (struct event){ AT(us), .task = APP, .type = EV_SWITCH,
			       .sched_switch = { TASK_IDLE(0), d->switches, 0, SYSCALL_NONE,
						 SYSCALL_NONE, SCHED_SLEEP } });
	add(d, (struct event){ AT(us + 90), .task = TASK_IDLE(0), .type = EV_WAKING,
			       .waking = { APP } });
	add(d, (struct event){ AT(us + 100), .task = TASK_IDLE(0), .type = EV_SWITCH,
			       .sched_switch = { APP, 0, d->switches, SYSCALL_NONE, SYSCALL_NONE,
						 SCHED_RUNNABLE } });
}

/* The stack of a wait in UNTRACED, which reaches as far as one of its callers. */
static void unwound(struct draft *d, int us, enum function outermost)
{
	uint64_t frames[UNTRACED];
	uint16_t count = 0;

	for (enum function f = UNTRACED; f >= outermost; f--)
		frames[count++] = FRAME_EXACT | (CODE + f);
	add(d, (struct event){ AT(us), (const char *)frames, count * sizeof(*frames), APP, 0,
			       EV_RAW_STACK,
			       .raw_stack = { 0, count, 0, STACK_BLOCK,
					      outermost == OUTER ? END_ROOT : END_TRUNCATED } });
}

static void lose(struct draft *d, int us)
{
	add(d, (struct event){ AT(us), .type = EV_LOSS, .loss = { 0, 1, LOSS_MODE } });
}

static void write_request(void)
{
	struct draft *d = begin(plain_names);

	enter(d, 100, OUTER);
	enter(d, 110, MIDDLE);
	leave(d, 130, MIDDLE);
	enter(d, 200, MIDDLE);
	enter(d, 210, INNER);
	nap(d, 220);
	leave(d, 330, INNER);
	leave(d, 350, MIDDLE);
	leave(d, 400, OUTER);
	seal(d);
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
	struct draft *d = begin(plain_names);
	const json_t *row;

	for (uint64_t i = 0; i <= CALL_DEPTH_MAX; i++) {
		if (i == CALL_DEPTH_MAX - 1)
			nap(d, 100);
		probe(d, i < CALL_DEPTH_MAX - 1 ? 10 : 300,
		      (struct ev_branch){ .sp = GIB - 16 * i, .to_function = OUTER });
	}
	probe(d, 400,
	      (struct ev_branch){ .sp = GIB - 16 * CALL_DEPTH_MAX,
				  .from_function = OUTER,
				  .kind = BRANCH_RETURN });
	seal(d);
	row = rows__only(WEFT_ROWS("calls"));
	EXPECT_EQ(CALL_DEPTH_MAX + 1, row__int(row, "calls"));
	EXPECT_EQ(CALL_DEPTH_MAX, row__int(row, "no_return"));
	EXPECT_EQ(US(390), row__int(row, "total_ns"));
	EXPECT_EQ(USER_FRAMES_MAX,
		  json_array_size(
			  row__get(rows__find_str(WEFT_ROWS("dump"), "type", "stack"), "frames")));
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
		struct draft *d = begin(frame_names);
		const json_t *stack;

		for (enum function f = OUTER; f <= INNER; f++)
			enter(d, 10, f);
		unwound(d, 100, reached);
		nap(d, 100);
		seal(d);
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
		struct draft *d = begin(frame_names);
		json_t *tree;

		enter(d, 10, OUTER);
		lose(d, 20);
		if (enters_late)
			enter(d, 50, INNER);
		unwound(d, 100, OUTER);
		nap(d, 100);
		leave(d, 300, INNER);
		enter(d, 400, INNER);
		nap(d, 410);
		leave(d, 600, INNER);
		leave(d, 700, MIDDLE);
		leave(d, 800, OUTER);
		seal(d);
		EXPECT_CONTAINS("\"app+0x1\",\"app+0x2\",\"app+0x3\"",
				json__text(rows__with_str(WEFT_ROWS("stacks"), "ended", "traced")));
		tree = WEFT_ROWS("calls", "--tree");
		EXPECT_EQ(enters_late ? US(400) : US(600),
			  row__int(rows__find_int(tree, "depth", 1), "total_ns"));
		EXPECT_EQ(enters_late ? 2 : 3, rows__sum(tree, "no_call"));
		EXPECT_EQ(1, rows__sum(tree, "no_return"));
	}
}
