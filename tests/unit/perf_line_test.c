/* The columns and flags that perf script can print for a branch. */
#include "import/perf_script/line.h"

#include <stdlib.h>

#include "base/util.h"
#include "harness/harness.h"

#define HEAD   "7/8 2.000003: "
#define PLACES " 1010 main+0x10 (/bin/a) => 2000 work+0x0 (/lib/b.so)"

/* A copy without a NUL, so that the sanitizer sees any step beyond the line. */
static struct perf_line parse_bytes(const char *bytes, size_t size)
{
	char *copy = memcpy(test__keep(malloc(size ?: 1)), bytes, size);
	struct perf_line line;

	perf_line__parse(&line, (struct slice){ copy, copy + size });
	return line;
}

static struct perf_line parse(const char *text)
{
	return parse_bytes(text, strlen(text));
}

static struct trace_branch branch_of(const char *text)
{
	const struct perf_line line = parse(text);

	if (line.kind != PERF_LINE_BRANCH)
		FAIL("no branch in '%s'", text);
	return line.branch;
}

static const char *text_of(struct slice text)
{
	return test__format("%.*s", (int)slice__size(text), text.start);
}

TEST(the_first_columns_are_optional)
{
	static const struct {
		const char *head, *name;
		uint32_t pid;
		uint16_t cpu;
		uint64_t time_ns;
	} cases[] = {
		{ "7/8 2.000003004: 1 branches:uH:", "", 7, CPU_NONE, 2000003004 },
		{ "    8     2.000003:  ", "", 8, CPU_NONE, 2000003000 },
		{ "   Web Content     7/8     [003] 2.000003: branches:u:", "Web Content", 7, 3,
		  2000003000 },
		{ " pool 12 8 [000] 2.000003: 1", "pool 12", 8, 0, 2000003000 },
		{ "kworker/0:1 8 [-01] K 2.000003:", "kworker/0:1", 8, CPU_NONE, 2000003000 },
		{ "      # 1.5: x 8 2.000003:", "# 1.5: x", 8, CPU_NONE, 2000003000 },
		{ "  pool 12 8 1 branches:u:", "pool 12", 8, CPU_NONE, 0 },
		{ "7/8", "", 7, CPU_NONE, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct trace_branch branch =
			branch_of(test__format("%s call " PLACES "\r", cases[i].head));

		EXPECT_STREQ(cases[i].name, text_of(branch.thread.name));
		EXPECT_EQ(cases[i].pid, branch.thread.pid);
		EXPECT_EQ(8, branch.thread.tid);
		EXPECT_EQ(cases[i].cpu, branch.thread.cpu);
		EXPECT_EQ(cases[i].time_ns, branch.has_time ? branch.time_ns : 0);
		EXPECT_EQ(0x1010, branch.from.address);
		EXPECT_STREQ("/lib/b.so", text_of(branch.to.binary));
	}
}

TEST(each_set_of_flags_has_its_kind)
{
	static const struct {
		const char *flags;
		enum branch_kind kind;
		bool ends_trace;
	} cases[] = {
		{ "call", BRANCH_CALL },
		{ "return    (x)", BRANCH_RETURN },
		{ "jcc      (xDt)", BRANCH_JUMP },
		{ "jcc/miss/", BRANCH_JUMP },
		{ "jmp", BRANCH_JUMP },
		{ "async", BRANCH_JUMP },
		{ "tx abrt", BRANCH_JUMP },
		{ "int", BRANCH_INTERRUPT },
		{ "hw int (D)", BRANCH_INTERRUPT },
		{ "syscall", BRANCH_INTERRUPT },
		{ "iret", BRANCH_RESUME },
		{ "sysret", BRANCH_RESUME },
		{ "vmentry", BRANCH_TRACE_END },
		{ "vmexit", BRANCH_TRACE_BEGIN },
		{ "tr strt", BRANCH_TRACE_BEGIN },
		{ "tr strt jmp", BRANCH_TRACE_BEGIN },
		{ "tr end  call", BRANCH_CALL, true },
		{ "tr end  return (x)", BRANCH_RETURN, true },
		{ "tr end  syscall", BRANCH_INTERRUPT, true },
		{ "tr end  jcc", BRANCH_JUMP, true },
		{ "bc", BRANCH_CALL },
		{ "brs", BRANCH_RESUME },
		{ "bcyiE", BRANCH_INTERRUPT, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct trace_branch branch =
			branch_of(test__format(HEAD "%s" PLACES, cases[i].flags));

		EXPECT_EQ(cases[i].kind, branch.kind);
		EXPECT_EQ(cases[i].ends_trace, branch.ends_trace);
	}
	EXPECT_EQ(BRANCH_TRACE_END, branch_of(HEAD "tr end 10 f+0x1 => 0 [unknown]").kind);
	EXPECT_EQ(BRANCH_TRACE_END, branch_of(HEAD "tr end  async 10 f+0x1 => 0 [unknown]").kind);
}

TEST(a_symbol_may_hold_anything)
{
	static const char *const symbols[] = {
		"f",
		"add",
		"operator<=>(A const&, A const&)",
		"(anonymous namespace)::run(void (*)(int)) const",
		"std::function<void (int)>::operator()(int)",
		"JS:*(a, b) => a + b (app.js:3) x",
	};
	static const char *const endings[] = { "+0x1f (/opt/a (1)/b (deleted))", "+0x1f",
					       "+0x1f (/a:-)/b+0x40)", " ([kernel.kallsyms])", "" };

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		/* Only an offset or a path can tell an arrow in a symbol from the real one. */
		const size_t count = ARRAY_SIZE(endings) - !!strstr(symbols[i], " => ");

		for (size_t j = 0; j < count; j++) {
			const char *place = test__format("%s%s", symbols[i], endings[j]);
			const struct trace_branch branch = branch_of(test__format(
				HEAD "call 10 %s => 20 %s \t IPC: 0.50 (1/2) ", place, place));

			EXPECT_STREQ(symbols[i], text_of(branch.from.symbol));
			EXPECT_STREQ(symbols[i], text_of(branch.to.symbol));
			EXPECT_EQ(0x20, branch.to.address);
			EXPECT_EQ(*endings[j] == '+' ? 0x1f : 0, branch.to.offset);
		}
	}
}

TEST(other_lines_are_told_apart)
{
	static const struct {
		enum perf_line_kind kind;
		const char *text;
	} cases[] = {
		{ PERF_LINE_NOTHING, " \t\r" },
		{ PERF_LINE_NOTHING, "#" },
		{ PERF_LINE_NOTHING, "# cmdline : perf record" },
		{ PERF_LINE_OTHER_EVENT, HEAD "1 cbr: cbr: 47 freq: 4706 MHz (162%) 0 10 f+0x1" },
		{ PERF_LINE_OTHER_EVENT, HEAD "50 branch-misses/period=50/u: 0 10 f+0x1 (a)" },
		{ PERF_LINE_OTHER_EVENT, HEAD "250000 cycles:u: " },
		{ PERF_LINE_OTHER_EVENT, HEAD "psb offs: 0x7700 0 0 [unknown]" },
		{ PERF_LINE_OTHER_EVENT, HEAD "PERF_RECORD_SWITCH OUT" },
		{ PERF_LINE_OTHER_EVENT, HEAD "jcc/miss,not_taken/" PLACES },
		{ PERF_LINE_FRAME, "\t    1010 main+0x10 (/bin/a)" },
		{ PERF_LINE_ERROR,
		  " instruction trace error type 1 time 0 cpu 0 pid 7 tid 8 ip 0" },
		{ PERF_LINE_NO_FLAGS, HEAD "1 branches:u:" PLACES },
		{ PERF_LINE_NO_FLAGS, HEAD PLACES },
		{ PERF_LINE_BAD, HEAD "leap" PLACES },
		{ PERF_LINE_BAD, HEAD "call 10000000000000000 f => 20 g" },
		{ PERF_LINE_BAD, "7/8 99999999999.000003: call" PLACES },
		{ PERF_LINE_BAD, "7/99999999999 2.000003: call" PLACES },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (parse(cases[i].text).kind != cases[i].kind)
			FAIL("'%s' is of kind %d", cases[i].text, parse(cases[i].text).kind);
	}
}

TEST(a_line_that_is_cut_anywhere_is_neither_a_branch_nor_skipped)
{
	const char *text = "ls " HEAD "1 branches:u: call" PLACES;

	for (size_t size = 1; size < strlen(text); size++) {
		const enum perf_line_kind kind = parse_bytes(text, size).kind;

		if (kind != PERF_LINE_BAD)
			FAIL("'%.*s' is of kind %d", (int)size, text, kind);
	}
}

TEST(a_line_with_any_byte_changed_is_a_branch_within_it_or_says_why_not)
{
	static const char bytes[] = "\0 \t()/+:.-0b\xff";
	char text[] = "ls 7/8 [001] 2.000003: 1 branches:u: tr end  call (x)" PLACES;

	for (size_t at = 0; at < sizeof(text) - 1; at++) {
		const char original = text[at];

		for (size_t i = 0; i < sizeof(bytes) - 1; i++) {
			struct perf_line line;

			text[at] = bytes[i];
			line = parse_bytes(text, sizeof(text) - 1);
			if (line.kind == PERF_LINE_BRANCH)
				ASSERT_LT(slice__size(line.branch.from.symbol) +
						  slice__size(line.branch.to.binary),
					  sizeof(text));
			else if (line.kind == PERF_LINE_BAD)
				ASSERT_NE(NULL, line.problem);
		}
		text[at] = original;
	}
}
