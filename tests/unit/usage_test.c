/* Wrong usage exits with 2 in every command, before any file is opened or any privilege needed. */
#include <string.h>

#include "base/util.h"
#include "harness/command.h"

static void expect_wrong_usage(const char *arguments)
{
	const struct command *weft = SHELL_LINE(test__format("weft %s", arguments));

	EXPECT_EQ(2, weft->status);
	EXPECT_STREQ("", weft->out);
	EXPECT_EQ(0, strncmp(weft->err, "weft: ", strlen("weft: ")));
	EXPECT_STREQ("\n", strchr(weft->err, '\n') ?: "");
}

TEST(every_command_refuses_an_unknown_option)
{
	char *names =
		SHELL_LINE("weft --help | awk '/^  [a-z]+  / && $1 != \"help\" { print $1 }'")->out;
	size_t count = 0;

	for (const char *name; (name = strsep(&names, "\n")) && *name; count++) {
		expect_wrong_usage(test__format("%s --no-such-option", name));
		expect_wrong_usage(test__format("%s -Z", name));
	}
	EXPECT_GE(count, 16);
}

TEST(every_command_refuses_options_and_operands_that_do_not_fit)
{
	static const char *const cases[] = {
		"help nothing",
		"record",
		"record -o",
		"record --label release true",
		"record --label =1 true",
		"record --label a=1 --label a=2 true",
		"record --label 'a=1\nb=2' true",
		"record --stack-on fault -e sched true",
		"record --fast-returns true",
		"record --light -e sched,syscall true",
		"record --light -e block true",
		"record --light --stack-on fault true",
		"record --light --trigger 'request>1ms' true",
		"record --flight 1s -o - true",
		"record --trigger signal:USR2 -o - true",
		"top -i 1ms true",
		"top --by task true",
		"top -o - true",
		"report --by task",
		"report --histogram",
		"why --steps --causes",
		"why --slowest=0",
		"stacks --wall --on-cpu",
		"stacks --min-percent 101",
		"stacks --flat --invert",
		"stacks --sort total",
		"stacks --callers a --callees b",
		"stacks --depth 0",
		"stacks --by line",
		"stacks --recursion unfold",
		"ps --limit some",
		"record -p 1 2",
		"calls --tree --sort total",
		"calls --tree --trace",
		"diff",
		"diff a b c",
		"diff - -",
		"diff --svg",
		"diff --svg d.svg",
		"diff --svg d.svg --json a b",
		"diff --csv --svg d.svg a b",
		"diff --wall --calls a b",
		"ps a b",
		"state",
		"state --at soon",
		"export",
		"export -o out",
		"export -o out.db --calls",
		"export --format sqlite -o -",
		"export -o out.json --json",
		"sql",
		"sql 'SELECT nothing'",
		"sql 'SELECT 1' a b",
		"sql - -",
		"dump --tid me",
		"info --json --csv",
		"check now",
		"lines",
		"lines f --wall --off-cpu",
		"lines f --source-map /a",
		"lines f --source-dir absent",
		"lines f --context some",
		"seal a b",
		"seal -",
		"seal --sysroot absent",
		"import",
		"import perf-script",
		"import perf-script in -o",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_wrong_usage(cases[i]);
	EXPECT_STREQ("", RUN_OK("ls", "-A")->out);
}

TEST(ids_in_words_of_their_own_get_what_to_type)
{
	EXPECT_CONTAINS("Type -p 11328,11329,11330,",
			WEFT("record", "-p", "11328", "11329", "11330", "--", "true")->err);
	EXPECT_CONTAINS("Type -t 5,6,", WEFT("top", "-t", "5", "6")->err);
}

TEST(a_command_may_be_a_helper_beside_weft_or_in_libexec)
{
	static const char helper[] = "#!/bin/sh\necho \"${0##*/}: $*\"; exit 7\n";
	const struct command *hello;

	RUN_OK("install", "-D", test__built("weft"), "bin/weft");
	test__write_file("helper", helper, strlen(helper));
	EXPECT_EQ(2, RUN("bin/weft", "hello")->status);
	RUN_OK("install", "-D", "helper", "libexec/weft/weft-hello");
	hello = RUN("bin/weft", "hello", "--to", "you");
	EXPECT_EQ(7, hello->status);
	EXPECT_STREQ("weft-hello: --to you\n", hello->out);

	RUN_OK("install", "helper", "bin/weft-near");
	RUN_OK("install", "helper", "bin/weft-report");
	EXPECT_STREQ("weft-near: --help\n", RUN("bin/weft", "help", "near")->out);
	EXPECT_CONTAINS("usage: weft report", RUN("bin/weft", "report", "-h")->out);
	RUN_OK("chmod", "-x", "bin/weft-near");
	EXPECT_CONTAINS("weft-near: Permission denied", RUN("bin/weft", "near")->err);
}

TEST(weft_itself_has_no_code_for_a_network)
{
	const char *imports =
		RUN_OK("nm", "--dynamic", "--undefined-only", test__built("weft"))->out;

	EXPECT_CONTAINS(" bpf_map_create", imports);
	EXPECT_FALSE(strstr(imports, " curl_") || strstr(imports, " MHD_"));
	EXPECT_FALSE(strstr(imports, " connect@") || strstr(imports, " listen@"));
}
