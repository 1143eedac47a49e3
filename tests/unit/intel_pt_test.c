/*
 * Whole traces in the form of perf's Intel PT decoder. Each test writes one, and also reads a real
 * one of that kind if INTEL_PT_SAMPLES names their directory: see docs/testing.md.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/rows.h"

#define TRACE "trace.perf"

/* Functions call only those after them. The last two are the kernel's. */
enum function {
	NOWHERE,
	MAIN,
	PARSE,
	LOOKUP,
	INSERT,
	COPY,
	SWITCH,
	FAULT,
	FIND_PAGE
};

static const char *const names[] = {
	[MAIN] = "main",	[PARSE] = "config::Parser::next", [LOOKUP] = "table.lookup",
	[INSERT] = "insert",	[COPY] = "__copy_wide",		  [SWITCH] = "switch_stacks",
	[FAULT] = "page_fault", [FIND_PAGE] = "find_page",
};

/* The offsets in a function at which things happen. */
enum {
	START = 0,
	LOOP = 0x8,
	CALL = 0x10,
	AFTER_CALL = 0x15,
	END = 0x40
};

struct trace {
	FILE *file;
	unsigned int time_ns;
};

static struct trace trace__open(void)
{
	const struct trace trace = { fopen(TRACE, "w") };

	ASSERT_NE(NULL, trace.file);
	return trace;
}

static const char *place(enum function function, unsigned int offset)
{
	const bool in_kernel = function >= FAULT;
	const uint64_t address = (in_kernel ? 0xffffffff81000000 : 0x400000) + function * 0x100UL;

	if (function == NOWHERE)
		return "0 [unknown] ([unknown])";
	return test__format("%" PRIx64 " %s+0x%x (%s)", address + offset, names[function], offset,
			    in_kernel ? "[kernel.kallsyms]" : "/bin/app");
}

/* The decoder gives a run of branches the same time. */
static void branch(struct trace *trace, const char *flags, const char *from, const char *to)
{
	trace->time_ns += 7;
	fprintf(trace->file, "70/70 9.%09u: %10d   branches:uH:   %-20s %s => %s\n",
		trace->time_ns / 20 * 20, 1, flags, from, to);
}

static void overflow(struct trace *trace, enum function resumes, unsigned int offset)
{
	fprintf(trace->file,
		" instruction trace error type 1 time 9.%09u cpu -1 pid 70 tid 70 ip 0x400100 code 7: Overflow packet\n",
		trace->time_ns / 20 * 20);
	trace->time_ns += 100;
	branch(trace, "tr strt", place(NOWHERE, 0), place(resumes, offset));
}

/* Runs a function, which calls each later one up to COPY twice. The leaf runs within that one. */
static void run(struct trace *trace, enum function function, void (*leaf)(struct trace *))
{
	for (enum function callee = function + 1; callee <= COPY; callee++) {
		for (int round = 0; round < 2; round++) {
			branch(trace, "call", place(function, CALL), place(callee, START));
			run(trace, callee, leaf);
			branch(trace, "return", place(callee, END), place(function, AFTER_CALL));
			branch(trace, "jcc", place(function, AFTER_CALL), place(function, LOOP));
		}
	}
	if (function == COPY && leaf)
		leaf(trace);
}

/* How often run() enters COPY from MAIN. */
#define COPIES 54

/*
 * Shares nothing with the importer: these samples have fixed columns and no blanks in symbols. A
 * function is entered by a call or an interrupt, or by a jump to its start from another one.
 */
static const char count_entries[] =
	"$4 ~ /^branches:/ && $5 != \"tr\" {"
	"  from = $(NF - 5); to = $(NF - 1);"
	"  start = to ~ /[+]0x0$/; sub(/[+]0x.*/, \"\", from); sub(/[+]0x.*/, \"\", to);"
	"  if ($5 ~ /^(call|int|hw|syscall)$/ || ($5 ~ /^j/ && start && from != to)) n[to]++"
	"}"
	"END { for (f in n) printf \"{\\\"function\\\":\\\"%s\\\",\\\"calls\\\":%d}\\n\", f, n[f] }";

static int64_t calls_of(const json_t *rows, const char *function)
{
	int64_t sum = 0;

	if (strcmp(function, "[unknown]") != 0)
		return rows__sum(rows__with_str(rows, "function", function), "calls");
	rows__for_each(row, (json_t *)rows) {
		if (strstr(row__str(row, "function"), "@0x"))
			sum += row__int(row, "calls");
	}
	return sum;
}

static json_t *check_text(const char *path)
{
	json_t *expected, *rows;
	int64_t duration;

	EXPECT_EQ(NULL, strstr(WEFT_OK("import", "perf-script", path)->err, "cannot read"));
	expected = rows__parse(RUN_OK("awk", count_entries, path)->out);
	rows = WEFT_ROWS("calls");
	duration = row__int(rows__only(WEFT_ROWS("info")), "duration_ns");

	EXPECT_GT(rows__count(expected), 0);
	EXPECT_EQ(rows__sum(expected, "calls"), rows__sum(rows, "calls"));
	rows__for_each(row, expected) {
		const char *function = row__str(row, "function");
		const int64_t calls = calls_of(rows, function);

		if (calls != row__int(row, "calls"))
			test__fail(TEST_HERE, "%jd calls, not %s", (intmax_t)calls,
				   json__text(row));
	}
	rows__for_each(row, rows) {
		EXPECT_GE(row__int(row, "self_ns"), 0);
		EXPECT_LE(row__int(row, "self_ns"), row__int(row, "total_ns"));
	}
	EXPECT_LE(rows__sum(rows, "self_ns"), duration);
	return rows;
}

static json_t *check_trace(struct trace *trace)
{
	ASSERT_EQ(0, fclose(trace->file));
	return check_text(TRACE);
}

/* Returns NULL unless real traces were asked for. Then a missing one is a failure. */
static json_t *check_sample(const char *name)
{
	const char *directory = getenv("INTEL_PT_SAMPLES");

	return directory ? check_text(test__format("%s/%s", directory, name)) : NULL;
}

static void expect_calls(const json_t *rows, const char *function, int64_t calls, int64_t cut)
{
	const json_t *row = rows__find_str(rows, "function", function);

	EXPECT_EQ(calls, row__int(row, "calls"));
	EXPECT_EQ(cut, row__int(row, "no_return"));
	EXPECT_EQ(cut, row__int(row, "no_call"));
}

static void make_syscall(struct trace *trace)
{
	branch(trace, "tr end  syscall", place(COPY, CALL), place(NOWHERE, 0));
	trace->time_ns += 1000;
	branch(trace, "tr strt", place(NOWHERE, 0), place(COPY, CALL + 2));
	fprintf(trace->file, "70/70 9.%09u:   50   branch-misses/period=50/u:   0 %s\n",
		trace->time_ns / 20 * 20, place(COPY, LOOP));
}

TEST(a_trace_that_stops_at_each_syscall_has_the_calls_of_its_text)
{
	struct trace trace = trace__open();

	run(&trace, MAIN, make_syscall);
	expect_calls(check_trace(&trace), names[COPY], COPIES, 0);
	check_sample("demo_with_branch_misses.perf");
}

static void handle_fault(struct trace *trace)
{
	branch(trace, "call", place(FAULT, CALL), place(FIND_PAGE, START));
	branch(trace, "return", place(FIND_PAGE, END), place(FAULT, AFTER_CALL));
}

static void take_fault(struct trace *trace)
{
	branch(trace, "hw int", place(COPY, LOOP), place(FAULT, START));
	handle_fault(trace);
	branch(trace, "iret", place(FAULT, END), place(COPY, LOOP));
}

/* The trace begins within the first fault. */
TEST(a_trace_of_a_page_fault_has_the_calls_of_its_text)
{
	struct trace trace = trace__open();

	overflow(&trace, FAULT, START);
	handle_fault(&trace);
	branch(&trace, "iret", place(FAULT, END), place(MAIN, LOOP));
	run(&trace, MAIN, take_fault);
	expect_calls(check_trace(&trace), names[FIND_PAGE], COPIES + 1, 0);
	check_sample("page_fault.perf");
}

TEST(a_trace_with_a_decoder_error_has_the_calls_of_its_text)
{
	struct trace trace = trace__open();
	const json_t *real;

	run(&trace, MAIN, NULL);
	branch(&trace, "call", place(MAIN, CALL), place(COPY, START));
	overflow(&trace, COPY, LOOP);
	branch(&trace, "return", place(COPY, END), place(MAIN, AFTER_CALL));
	run(&trace, MAIN, NULL);
	expect_calls(check_trace(&trace), names[COPY], 2 * COPIES + 1, 1);

	real = check_sample("memmove_decode_error.perf");
	if (real)
		expect_calls(real, "__memmove_avx_unaligned_erms", 2, 1);
}

/* A jump leads into the middle of a function, which returns to a caller that was never seen. */
TEST(a_trace_of_a_go_stack_switch_has_the_calls_of_its_text)
{
	struct trace trace = trace__open();

	branch(&trace, "call", place(MAIN, CALL), place(INSERT, START));
	branch(&trace, "jmp", place(INSERT, END), place(SWITCH, START));
	branch(&trace, "jmp", place(SWITCH, END), place(LOOKUP, AFTER_CALL));
	branch(&trace, "return", place(LOOKUP, END), place(PARSE, AFTER_CALL));
	run(&trace, PARSE, NULL);
	expect_calls(check_trace(&trace), names[COPY], COPIES / 3, 0);
	check_sample("simple_gogo.perf");
}
