/* The scripts that decide whether "make test" and "make lint" pass. */
#include <string.h>

#include "harness/command.h"

#define SCRIPTS TEST_SOURCE_DIR "/../scripts/"

static const char *sum_tap(const char *ci, const char *suite, const char *tap, int status)
{
	const char *log = test__format("# Suite %s\n%s# Suite %s ended with status %d after 1 s\n",
				       suite, tap, suite, status);
	const char *script = SCRIPTS "sum-tap.awk";
	const struct command *awk;

	test__write_file("log", log, strlen(log));
	awk = RUN("awk", "-v", ci, "-f", script, "log");
	EXPECT_EQ(!strstr(awk->out, " 0 failed"), awk->status);
	return awk->out;
}

TEST(a_failed_test_or_a_suite_that_breaks_off_fails_the_sum)
{
	EXPECT_STREQ("FAILED unit: b\n1 passed, 1 failed, 0 skipped\n",
		     sum_tap("ci=", "unit", "1..2\nok 1 a\nnot ok 2 b\n", 1));
	EXPECT_CONTAINS("1 passed, 1 failed", sum_tap("ci=", "vm-6.1", "1..2\nok 1 a\n", 0));
	EXPECT_CONTAINS("1 passed, 1 failed", sum_tap("ci=", "vm-6.1", "1..1\nok 1 a\n", 1));
	EXPECT_CONTAINS("0 passed, 1 failed", sum_tap("ci=", "vm-6.1", "", 0));
}

TEST(in_ci_a_live_test_may_be_skipped_only_for_hardware)
{
	const char *tap = "1..2\nok 1 a # SKIP needs root\nok 2 b # SKIP needs hardware: LBR\n";

	EXPECT_STREQ("0 passed, 0 failed, 2 skipped\n", sum_tap("ci=", "live", tap, 4));
	EXPECT_CONTAINS("0 passed, 1 failed, 1 skipped", sum_tap("ci=true", "live", tap, 4));
	EXPECT_CONTAINS("0 passed, 1 failed, 1 skipped", sum_tap("ci=true", "vm-6.12", tap, 4));
}

static bool may_include(const char *directory, const char *header)
{
	const char *path = test__format("user/%s/file.c", directory);
	const char *line = test__format("#include %s\n", header);
	const char *script = SCRIPTS "check-includes";

	RUN_OK("mkdir", "-p", test__format("user/%s", directory));
	test__write_file(path, line, strlen(line));
	return !RUN(script, path)->status;
}

TEST(includes_point_one_way)
{
	EXPECT_TRUE(may_include("model", "\"base/log.h\""));
	EXPECT_TRUE(may_include("model", "\"model/task.h\""));
	EXPECT_TRUE(may_include("record", "<bpf/libbpf.h>"));
	EXPECT_FALSE(may_include("model", "\"analysis/threads.h\""));
	EXPECT_FALSE(may_include("capture", "\"symbols/elf.h\""));
	EXPECT_FALSE(may_include("seal", "\"output/printer.h\""));
	EXPECT_FALSE(may_include("base", "\"../cmd/cmd.h\""));
	EXPECT_FALSE(may_include("cmd", "<bpf/libbpf.h>"));
	EXPECT_FALSE(may_include("stray", "<stdio.h>"));
}
