/* The flat profile and the other shapes of weft stacks, on a capture of a few samples and a wait. */
#include <string.h>

#include "harness/rows.h"
#include "harness/story.h"
#include "unit/captures.h"

#define AT(ms) (CAPTURE_START + (ms)*NSEC_PER_MSEC)

enum {
	APP = 2,
	LIBC,
};

/* Those that begin with c_ are the C library's, those with k_ the kernel's, and i_ is inlined. */
static struct frame frame_of(const char *function, uint32_t line)
{
	if (!strncmp(function, "i_", 2))
		return (struct frame){ function, "/src/work.h", line, APP, FRAME_INLINED };
	if (!strncmp(function, "k_", 2))
		return (struct frame){ function, .flags = FRAME_KERNEL };
	if (!strncmp(function, "c_", 2))
		return (struct frame){ function, .binary = LIBC };
	if (!line)
		return (struct frame){ function, .binary = APP };
	return (struct frame){ function, strcmp(function, "main") ? "/src/work.c" : "/src/main.c",
			       line, APP };
}

enum lines {
	LINES_NONE,
	LINES_ONLY,
	LINES_AND_INLINING,
};

static uint32_t add_stack(struct stack_table *table, const char *functions, enum stack_end ended,
			  enum lines lines)
{
	char *rest = test__format("%s%s", functions, lines == LINES_AND_INLINING ? " i_step" : "");
	uint32_t frame, path = 0, stack;

	for (const char *function; (function = strsep(&rest, " "));) {
		const struct frame own = frame_of(function, lines == LINES_NONE ? 0 : 1 + !rest);

		ASSERT_EQ(0, stack_table__add_frame(table, &own, &frame));
		ASSERT_EQ(0, stack_table__add_path(table, path, frame, &path));
	}
	ASSERT_EQ(0, stack_table__add_stack(table, &(struct stack){ path, ended }, &stack));
	return stack;
}

/* One thread runs for 100 ms, with a sample in each, and then sleeps for 50. */
static void write_profile(enum lines lines)
{
	static const struct {
		const char *functions;
		int samples;
		enum stack_end ended;
	} stacks[] = {
		{ "main fib fib fib", 40, END_ROOT },
		{ "main parse term parse term c_malloc", 25, END_ROOT },
		{ "main fib c_malloc k_fault", 15, END_ROOT },
		{ "main fib", 12, END_ROOT },
		{ "term c_malloc", 8, END_TRUNCATED },
	};
	struct capture_info info = { .start_ns = AT(0),
				     .end_ns = AT(150),
				     .cpus = 1,
				     .families = FAMILY_SCHED,
				     .stacks = true,
				     .sample_ns = NSEC_PER_MSEC,
				     .attempted = INFO_UNKNOWN };
	struct capture_writer *writer = capture__begin(0);
	struct event sample = { AT(0), .task = 1, .type = EV_STACK, .stack.reason = STACK_SAMPLE };
	struct stack_table *table;
	struct names names = { 0 };

	ASSERT_EQ(0, stack_table__new(&table));
	capture__add(writer, 0, dumped_task(1, "app", SCHED_ON_CPU, 0));
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		sample.stack.stack = add_stack(table, stacks[i].functions, stacks[i].ended, lines);
		for (int left = stacks[i].samples; left--; sample.time += NSEC_PER_MSEC)
			capture__add(writer, 0, sample);
	}
	sample.stack = (struct ev_stack){ add_stack(table, "main c_read k_schedule", END_ROOT,
						    MIN(lines, LINES_ONLY)),
					  STACK_BLOCK };
	capture__add(writer, 0, sample);
	capture__add(writer, 0,
		     (struct event){ AT(100), .task = 1, .type = EV_SWITCH,
				     .sched_switch = { TASK_IDLE(0), 1, 0, SYSCALL_NONE,
						       SYSCALL_NONE, SCHED_SLEEP } });
	ASSERT_EQ(0, names__set(&names, NAME_BINARY, APP, "/bin/app"));
	ASSERT_EQ(0, names__set(&names, NAME_BINARY, LIBC, "/lib/libc.so"));
	ASSERT_EQ(0, capture_writer__add_names(writer, &names));
	ASSERT_EQ(0, capture_writer__add_stacks(writer, table));
	ASSERT_EQ(0, capture_writer__finish(writer, &info));
	capture_writer__delete(writer);
	stack_table__delete(table);
	names__clear(&names);
}

/* Each function with its own and its total milliseconds. */
static const char *flat(const json_t *rows)
{
	const char *text = "";

	rows__for_each(row, (json_t *)rows)
		text = test__format("%s%s%s %d/%d", text, *text ? ", " : "",
				    row__str(row, "function"),
				    (int)(row__int(row, "self_ns") / 1000000),
				    (int)(row__int(row, "total_ns") / 1000000));
	return text;
}
#define FLAT(...) flat(WEFT_ROWS("stacks", "--flat", CAPTURE, __VA_ARGS__))

static const char *paths(const json_t *rows)
{
	const char *text = "";

	rows__for_each(row, (json_t *)rows) {
		rows__for_each(frame, row__get(row, "frames"))
			text = test__format("%s%s ", text, json_string_value(frame));
		text = test__format("%s%d; ", text, (int)(row__int(row, "total_ns") / 1000000));
	}
	return text;
}
#define PATHS(...) paths(WEFT_ROWS("stacks", CAPTURE, __VA_ARGS__))
#define TREE(...)  WEFT_OK("stacks", CAPTURE, __VA_ARGS__)->out

TEST(the_flat_profile_counts_recursion_once_and_gives_a_wait_to_the_program)
{
	write_profile(LINES_ONLY);
	EXPECT_STREQ("fib 52/67, c_malloc 33/48, k_fault 15/15, main 0/92, term 0/33, parse 0/25",
		     FLAT("--on-cpu"));
	EXPECT_STREQ("c_read 50/50, k_schedule 0/50, main 0/50", FLAT("--off-cpu"));
	EXPECT_EQ(150000000, rows__sum(WEFT_ROWS("stacks", "--flat", CAPTURE), "self_ns"));
	EXPECT_STREQ("main 0/142, fib 52/67", FLAT("--sort", "total", "--limit", "2"));
	EXPECT_CONTAINS("52.0%  52.0ms   67.0%  67.0ms     52  app       fib\n",
			TREE("--flat", "--on-cpu"));
	EXPECT_CONTAINS("8.0% of the time is in stacks that lack callers",
			WEFT_OK("stacks", "--flat", "--on-cpu", CAPTURE)->err);
}

TEST(functions_are_grouped_by_binary_or_source)
{
	write_profile(LINES_ONLY);
	EXPECT_STREQ("app 52/100, libc.so 33/48, [kernel] 15/15",
		     FLAT("--on-cpu", "--by", "binary"));
	EXPECT_STREQ("/src/work.c 52/100, [libc.so] 33/48, [kernel] 15/15, /src/main.c 0/92",
		     FLAT("--on-cpu", "--by", "source"));
	EXPECT_STREQ("app libc.so [kernel] 50; ", PATHS("--off-cpu", "--by", "binary"));
}

TEST(focus_and_ignore_choose_whole_stacks)
{
	write_profile(LINES_ONLY);
	EXPECT_STREQ("main fib c_malloc k_fault 15; ",
		     PATHS("--focus", "c_m*", "--ignore", "term"));
	EXPECT_STREQ("main c_read k_schedule 50; main fib c_malloc k_fault 15; ",
		     PATHS("--focus", "k_fault", "--focus", "c_read"));
	EXPECT_CONTAINS("Wall time: 25.0ms of 150ms.", TREE("--focus", "parse"));
	EXPECT_CONTAINS("no function in these stacks matches 'fibo'",
			WEFT("stacks", "--callers", "fibo", CAPTURE)->err);
	EXPECT_CONTAINS("matches no function", WEFT_OK("stacks", "--ignore", "fibo", CAPTURE)->err);
}

TEST(callers_and_callees_begin_at_their_function)
{
	write_profile(LINES_ONLY);
	EXPECT_STREQ("c_malloc term 25; c_malloc fib 15; c_malloc term 8; ",
		     PATHS("--callers", "c_malloc", "--depth", "2"));
	EXPECT_STREQ("term parse term c_malloc 25; term c_malloc 8; ", PATHS("--callees", "term"));
	EXPECT_CONTAINS("67.0ms         67  + fib (recursive) (work.c)\n",
			TREE("--callees", "fib"));
	EXPECT_CONTAINS("[truncated]", TREE("--callers", "c_malloc"));
	EXPECT_FALSE(strstr(TREE("--callees", "term"), "[truncated]"));
	EXPECT_STREQ("c_read main 50; ", PATHS("--invert", "--off-cpu"));
	EXPECT_CONTAINS("+ c_read < main (main.c:1)\n", TREE("--invert"));
}

TEST(the_tree_folds_whole_rounds_of_recursion_and_rows_keep_them)
{
	write_profile(LINES_ONLY);
	EXPECT_STREQ("main parse term c_malloc 25; ",
		     PATHS("--focus", "parse", "--recursion", "fold"));
	EXPECT_STREQ("main parse term parse term c_malloc 25; ", PATHS("--focus", "parse"));
	EXPECT_CONTAINS("52.0ms         52  | + fib (recursive) (work.c:2)\n", TREE("--on-cpu"));
	EXPECT_CONTAINS("> fib (work.c:2)", TREE("--on-cpu", "--recursion", "keep"));
}

TEST(a_limit_keeps_the_heaviest_branches_of_the_tree)
{
	const char *tree;

	write_profile(LINES_ONLY);
	tree = TREE("--on-cpu", "--limit", "3");
	EXPECT_CONTAINS("+ fib", tree);
	EXPECT_FALSE(strstr(tree, "parse"));
	EXPECT_CONTAINS("to keep to --limit", tree);
	EXPECT_CONTAINS("parse", TREE("--on-cpu", "--limit", "30"));
}

static size_t changed_functions(const char *before)
{
	const json_t *rows = rows__with_str(WEFT_ROWS("diff", before, CAPTURE), "kind", "function");

	return rows__count(rows) - rows__count(rows__with_int(rows, "change_ns", 0));
}

TEST(inlined_functions_are_no_change_from_a_capture_that_has_no_lines)
{
	write_profile(LINES_NONE);
	RUN_OK("mv", CAPTURE, "none.data");
	write_profile(LINES_ONLY);
	RUN_OK("mv", CAPTURE, "lines.data");
	write_profile(LINES_AND_INLINING);
	EXPECT_EQ(0, changed_functions("none.data"));
	EXPECT_GT(changed_functions("lines.data"), 0);
}
