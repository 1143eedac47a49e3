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
	EXPECT_STREQ("FAILED unit: b\n    b.c:2: wrong\n1 passed, 1 failed, 0 skipped\n",
		     sum_tap("ci=", "unit",
			     "1..2\n# a.c:1: note\nok 1 a\n# $ ls\n# b.c:2: wrong\nnot ok 2 b\n",
			     1));
	EXPECT_STREQ("FAILED fleet: a\n    a.py:3: timed out\n0 passed, 1 failed, 0 skipped\n",
		     sum_tap("ci=", "fleet", "1..1\n# a.py:3: timed out\nnot ok 1 a\n", 1));
	EXPECT_CONTAINS("1 passed, 1 failed", sum_tap("ci=", "vm-6.1", "1..2\nok 1 a\n", 0));
	EXPECT_CONTAINS("1 passed, 1 failed", sum_tap("ci=", "vm-6.1", "1..1\nok 1 a\n", 1));
	EXPECT_CONTAINS("0 passed, 1 failed", sum_tap("ci=", "vm-6.1", "", 0));
}

TEST(each_skip_is_listed_and_ci_allows_one_only_for_hardware)
{
	const char *tap = "1..2\nok 1 a # SKIP needs root\nok 2 b # SKIP needs hardware: LBR\n";

	EXPECT_STREQ("SKIPPED live: a: needs root\nSKIPPED live: b: needs hardware: LBR\n"
		     "0 passed, 0 failed, 2 skipped\n",
		     sum_tap("ci=", "live", tap, 4));
	EXPECT_CONTAINS("0 passed, 1 failed, 1 skipped", sum_tap("ci=true", "unit", tap, 4));
	EXPECT_CONTAINS("0 passed, 1 failed, 1 skipped", sum_tap("ci=true", "live", tap, 4));
	EXPECT_CONTAINS("0 passed, 1 failed, 1 skipped", sum_tap("ci=true", "vm-6.12", tap, 4));
}

static bool may_include(const char *directory, const char *header)
{
	const char *path = test__format("user/%s/file.c", directory);
	const char *line = test__format("#include %s\n", header);
	const char *script = SCRIPTS "check-layers";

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
	EXPECT_FALSE(may_include("seal", "\"export/export.h\""));
	EXPECT_FALSE(may_include("base", "\"../cmd/cmd.h\""));
	EXPECT_FALSE(may_include("cmd", "<bpf/libbpf.h>"));
	EXPECT_FALSE(may_include("stray", "<stdio.h>"));
}

static bool may_have(const char *path, const char *line)
{
	RUN_OK("install", "-D", "/dev/null", path);
	test__write_file(path, line, strlen(line));
	return !RUN(SCRIPTS "check-layers", path)->status;
}

TEST(the_layers_hold_at_any_depth)
{
	EXPECT_TRUE(may_include("analysis/why/deep", "\"model/families/disk.h\""));
	EXPECT_FALSE(may_include("model/families", "\"analysis/why/path.h\""));
	EXPECT_FALSE(may_include("arch/x86", "\"unwind/copy.h\""));
	EXPECT_TRUE(may_include("helpers/push", "<curl/curl.h>"));
	EXPECT_FALSE(may_include("cmd", "<curl/curl.h>"));
}

TEST(only_arch_names_a_processor)
{
	EXPECT_TRUE(may_have("user/arch/x86/a.c", "x86__find(regs->r14);\n"));
	EXPECT_TRUE(may_have("bpf/arch/x86/a.h", "return regs->orig_ax;\n"));
	EXPECT_FALSE(may_have("user/unwind/native/a.c", "if (machine == EM_X86_64)\n"));
	EXPECT_FALSE(may_have("user/record/a.c", "#include \"arch/x86/x86.h\"\n"));
	EXPECT_FALSE(may_have("bpf/families/block/a.bpf.c", "return regs->di;\n"));
}

TEST(only_cmd_and_ui_write_to_stderr)
{
	EXPECT_TRUE(may_have("user/ui/top/a.c", "fputs(text, stderr);\n"));
	EXPECT_TRUE(may_have("user/cmd/a.c", "fprintf(stderr, text);\n"));
	EXPECT_FALSE(may_have("user/analysis/why/a.c", "fprintf(stderr, text);\n"));
	EXPECT_FALSE(may_have("user/record/a.c", "\tperror(text);\n"));
	EXPECT_FALSE(may_have("user/base/a.c", "write(STDERR_FILENO, text, 1);\n"));
}
