/* A process is named by what sets its command line apart. */
#include "query/command_names.h"

#include "harness/command.h"
#include "replay/asking.h"
#include "replay/builds.h"

static void add_story(struct command_names *names, struct story *story)
{
	struct watcher watcher;
	struct replay replay;

	story__write(story, "weft.data");
	ask(&replay, "weft.data");
	watcher = command_names__watcher(names, &replay);
	ASSERT_EQ(0, replay__run_part(&replay, replay.from_ns, 0, watcher.observer, watcher.ctx));
	stop_asking(&replay);
}

/* They are tasks 2 and on. One that begins with > is the child of the one before it. */
static void add_commands(struct command_names *names, const char *const commands[])
{
	struct story *story = build__new(1, 1000, "make -j2");

	for (task_id_t i = 0; commands[i]; i++) {
		const bool nested = *commands[i] == '>';

		build__spawn(story, (int)i + 1, 0, nested ? i + 1 : 1, i + 2, commands[i] + nested);
	}
	add_story(names, story);
}

static const char *list(const struct command_names *names, unsigned int capture)
{
	const struct command_name *name;
	const char *text = "";

	for (task_id_t task = 2; (name = command_names__find(names, capture, task, LAST_PROGRAM));
	     task++)
		text = test__format("%s%s%s", text, *text ? ", " : "", name->text);
	return text;
}

static const char *names_of(const char *const commands[])
{
	struct command_names *names = command_names__new();
	const char *text;

	add_commands(names, commands);
	ASSERT_EQ(0, command_names__finish(names));
	text = list(names, 0);
	command_names__delete(names);
	return text;
}

TEST(a_compile_is_named_by_its_source_and_a_link_by_its_output)
{
	EXPECT_STREQ(
		"gcc lvm.c, cc1 lvm.c, as -o lvm.o, ar liblua.a, ld -o lua, gcc -o both, rustc --crate-name log",
		names_of(ARGV(
			"gcc -O2 -c -o lvm.o lvm.c",
			"/usr/lib/gcc/cc1 -quiet -include config.h src/lvm.c -dumpbase lvm.c.c -o /tmp/ccl2ctEz.s",
			"as --64 -o lvm.o /tmp/ccl2ctEz.s", "ar rc liblua.a lapi.o lvm.o",
			"ld -plugin /lib/lto.so -dynamic-linker /lib64/ld.so.2 -o lua crt1.o lua.o -lm",
			"gcc a.c b.c -o both", "rustc --crate-name log src/lib.rs")));
}

TEST(namesakes_get_the_words_that_tell_them_apart)
{
	EXPECT_STREQ("cc1 lib/util.c, cc1 src/util.c, cc1 main.c",
		     names_of(ARGV("cc1 /p/lib/util.c", "cc1 /p/src/util.c", "cc1 /p/src/main.c")));
	EXPECT_STREQ("cc z.c -o static/z.o, cc z.c -o shared/z.o",
		     names_of(ARGV("cc -o b/static/z.o z.c", "cc -fPIC -o b/shared/z.o z.c")));
	EXPECT_STREQ("server --port 7001, server --port 7002, sleep, sleep",
		     names_of(ARGV("server -v --port 7001", "server -v --port 7002", "sleep 1",
				   "sleep 1")));
	EXPECT_STREQ("python3 gen.py a.in, python3 gen.py b.in",
		     names_of(ARGV("python3 gen.py a.in", "python3 gen.py b.in")));
}

TEST(a_shell_is_named_by_the_words_of_its_script)
{
	EXPECT_STREQ("sh -c ... adler32.c, sh -c echo a, sh -c echo b",
		     names_of(ARGV("/bin/sh -c cd~/b~&&~/usr/bin/cc~-o~adler32.o~-c~'/s/adler32.c'",
				   "/bin/sh -c echo~a", "/bin/sh -c echo~b")));
}

TEST(temporary_names_set_nothing_apart_and_a_parent_lends_its_own)
{
	EXPECT_STREQ("as, as, as, cat, cat",
		     names_of(ARGV("as -o /tmp/ccabcdef.o /tmp/ccl2ctEz.s",
				   "as -o /scratch/ccX7abcd.o /scratch/ccQQabcd.s",
				   "as -o /tmp/ccABCDEF.o /tmp/cc123456.s",
				   "cat /tmp/tmp.aaaaaaaaaa", "cat /tmp/tmp.bbbbbbbbbb")));
	EXPECT_STREQ("ld probe.o", names_of(ARGV("ld -o cmTC_1a2b3 /lib/Scrt1.o probe.o")));
	EXPECT_STREQ("gcc a.c, as for a.c, gcc b.c, as for b.c",
		     names_of(ARGV("gcc a.c -o a", ">as -o /tmp/ccaaaaaa.o /tmp/ccbbbbbb.s",
				   "gcc b.c -o b", ">as -o /tmp/cccccccc.o /tmp/ccdddddd.s")));
	EXPECT_STREQ("cc hello.c, cc ccompile.c, cc x.c",
		     names_of(ARGV("cc /tmp/hello.c", "cc /src/ccompile.c",
				   "cc /tmp/w-a8Kd2x/x.c")));
}

TEST(a_step_has_one_key_in_runs_with_other_flags_and_directories)
{
	struct command_names *names = command_names__new();

	add_commands(names, ARGV("cc1 -O2 /old/lib/util.c -o /tmp/ccAAAAAA.s",
				 "cc1 -O2 /old/src/util.c -o /tmp/ccBBBBBB.s", "cc1 -O2 z.c",
				 "cc1 -O2 -fPIC z.c", "cc1 -O2 gone.c"));
	add_commands(names, ARGV("cc1 -O3 /new/src/util.c -o /tmp/ccCCCCCC.s",
				 "cc1 -O3 /new/lib/util.c -o /tmp/ccDDDDDD.s", "cc1 -O3 z.c",
				 "cc1 -O3 -fPIC z.c"));
	ASSERT_EQ(0, command_names__finish(names));
	EXPECT_STREQ("cc1 lib/util.c, cc1 src/util.c, cc1 z.c, cc1 z.c -fPIC, cc1 gone.c",
		     list(names, 0));
	EXPECT_STREQ("cc1 src/util.c, cc1 lib/util.c, cc1 z.c, cc1 z.c -fPIC", list(names, 1));
	EXPECT_EQ(command_names__find(names, 0, 2, LAST_PROGRAM)->key,
		  command_names__find(names, 1, 3, LAST_PROGRAM)->key);
	command_names__delete(names);
}

TEST(each_program_of_a_process_has_its_own_name)
{
	struct command_names *names = command_names__new();
	struct story *story = build__new(1, 100, "make");

	build__spawn(story, 10, 0, 1, 2, "python3 gen.py");
	story__clone(story, BUILD_AT(15), 0, 2, 3);
	build__exec(story, 20, 0, 2, "cc out.c");
	add_story(names, story);
	ASSERT_EQ(0, command_names__finish(names));
	EXPECT_STREQ("make", command_names__find(names, 0, 2, BUILD_AT(10))->text);
	EXPECT_STREQ("python3 gen.py", command_names__find(names, 0, 3, BUILD_AT(20))->text);
	EXPECT_STREQ("cc out.c", command_names__find(names, 0, 2, BUILD_AT(21))->text);
	EXPECT_FALSE(command_names__find(names, 0, 4, LAST_PROGRAM));
	command_names__delete(names);
}

/* In the square of their number this would outlast the test's two minutes. */
TEST(a_hundred_thousand_namesakes_are_told_apart)
{
	const task_id_t count = 100000;
	struct command_names *names = command_names__new();
	struct story *story = build__new(1, (int)count + 10, "make");

	for (task_id_t i = 2; i < count + 2; i++)
		build__spawn(story, (int)i, 0, 1, i, test__format("cc -O2 /src/d%u/main.c", i));
	add_story(names, story);
	ASSERT_EQ(0, command_names__finish(names));
	EXPECT_STREQ("cc d77777/main.c", command_names__find(names, 0, 77777, LAST_PROGRAM)->text);
	command_names__delete(names);
}
