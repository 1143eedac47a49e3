/* Real Intel PT traces, which are no part of the repository: see docs/testing.md. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/rows.h"

#define DEFAULT_SAMPLES TEST_SOURCE_DIR "/../../shared/data/intel-pt"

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

static json_t *check_sample(const char *name)
{
	const char *path = test__format("%s/%s", getenv("INTEL_PT_SAMPLES") ?: DEFAULT_SAMPLES,
					name);
	json_t *expected, *rows;
	int64_t duration;

	if (access(path, R_OK))
		SKIP("needs Intel PT traces in INTEL_PT_SAMPLES");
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

TEST(a_trace_that_stops_at_each_syscall_has_the_calls_of_its_text)
{
	check_sample("demo_with_branch_misses.perf");
}

TEST(a_trace_of_a_page_fault_has_the_calls_of_its_text)
{
	check_sample("page_fault.perf");
}

TEST(a_trace_with_a_decoder_error_has_the_calls_of_its_text)
{
	const json_t *rows = check_sample("memmove_decode_error.perf");
	const json_t *cut = rows__find_str(rows, "function", "__memmove_avx_unaligned_erms");

	EXPECT_EQ(1, row__int(cut, "no_return"));
	EXPECT_EQ(1, row__int(cut, "no_call"));
}

TEST(a_trace_of_a_go_stack_switch_has_the_calls_of_its_text)
{
	check_sample("simple_gogo.perf");
}
