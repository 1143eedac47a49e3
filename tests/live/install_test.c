/* weft as it is shipped: its help, manual page and completion, "make install" and the package. */
#include <string.h>

#include "live/live.h"

#define TREE TEST_SOURCE_DIR "/.."

/* As a user runs it, and not as a child of the make that runs the tests. */
#define MAKE(...) \
	RUN_OK("env", "-u", "MAKEFLAGS", "make", "-C", test__format("%s", TREE), __VA_ARGS__)

/* What bash offers, in order and with spaces between, for a line whose last word is unfinished. */
static char *complete(const char *line)
{
	const char *script =
		test__format(". '" TREE "/packaging/completion.bash'; compopt() { echo FILES; }; "
			     "COMP_WORDS=(weft %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
			     "{ _weft \"$0\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
			     "echo \"${COMPREPLY[@]}\"; } | xargs echo -n",
			     line);
	const struct command *bash = RUN_OK("bash", "-c", script, test__built("weft"));

	EXPECT_STREQ("", bash->err);
	return bash->out;
}

static void expect_options_in(const char *page, const char *help)
{
	for (const char *at = help; (at = strstr(at, " --")); at++) {
		const int length = (int)strspn(at + 1, "-abcdefghijklmnopqrstuvwxyz");

		EXPECT_CONTAINS(test__format("%.*s", length, at + 1), page);
	}
}

TEST_HOST(every_command_has_examples_and_is_whole_in_the_manual_page)
{
	const struct command *groff;
	char *names = complete("''");
	int count = 0;

	MAKE("all");
	groff = RUN_OK("groff", "-man", "-ww", "-Tascii", "-P-cbou", test__built("weft.1"));
	EXPECT_STREQ("", groff->err);
	for (const char *name; (name = strsep(&names, " ")); count++) {
		const char *section = strstr(groff->out, test__format("\n   weft %s\n", name));
		const char *help = WEFT_OK(name, "--help")->out;
		const char *examples = strstr(help, "\nExample");

		if (!strcmp(name, "help"))
			continue;
		ASSERT_TRUE(section && examples);
		EXPECT_CONTAINS(test__format("weft %s", name), examples);
		expect_options_in(section, help);
	}
	EXPECT_GE(count, 17);
}

TEST_HOST(bash_completes_commands_options_values_and_files)
{
	static const char *const cases[][2] = {
		{ "re", "record report" },
		{ "--v", "--version" },
		{ "help wh", "why" },
		{ "why --s", "--slowest --sort --steps --syscall" },
		{ "check --j", "--json" },
		{ "report --by i", "irq io" },
		{ "report --by = la", "latency" },
		{ "top --by ''", "thread cpu" },
		{ "top --sort c", "cpu comm" },
		{ "export --format p", "perfetto pprof" },
		{ "export --format h", "html" },
		{ "import ''", "ctf trace-dat ftrace perf-data perf-script" },
		{ "import ./", "FILES" },
		{ "record -e s", "sched syscall" },
		{ "record --events sched,i", "sched,irq" },
		{ "record -F ''", "" },
		{ "record -o ''", "FILES" },
		{ "record -g -- ls --b", "FILES" },
		{ "report --from ''", "" },
		{ "report --json ''", "FILES" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		EXPECT_STREQ(cases[i][1], complete(cases[i][0]));
}

static void expect_records_and_replays(const char *weft)
{
	live__require_root();
	RUN_OK(weft, "record", "-g", "--", "sleep", "0.1");
	EXPECT_CONTAINS("clock_nanosleep", RUN_OK(weft, "why")->out);
	EXPECT_CONTAINS("</html>", RUN_OK(weft, "export", "--format", "html", "-o", "-")->out);
}

TEST_HOST(an_installed_weft_works_and_uninstall_removes_only_its_own)
{
	const char *destdir = test__format("DESTDIR=%s", test__path("a root"));

	MAKE("install", destdir, "PREFIX=/opt/w");
	RUN_OK("env", "-C", "a root/opt/w/share", "ls", "man/man1/weft.1", "doc/weft/COPYING",
	       "bash-completion/completions/weft", "doc/weft/docs/tutorial.md");
	expect_records_and_replays("a root/opt/w/bin/weft");

	test__write_file("a root/opt/w/bin/other", "", 0);
	MAKE("uninstall", destdir, "PREFIX=/opt/w");
	EXPECT_STREQ("a root/opt/w/bin/other\n",
		     RUN_OK("find", "a root", "!", "-type", "d", "-o", "-name", "weft*")->out);
}

TEST_HOST(the_package_names_its_version_and_libraries_and_works)
{
	const char *version;

	MAKE("deb", test__format("DEB=%s", test__path("weft.deb")));
	RUN_OK("dpkg-deb", "--extract", "weft.deb", "root");
	version = RUN_OK("dpkg-deb", "--field", "weft.deb", "Version")->out;
	EXPECT_STREQ(test__format("weft %s", version),
		     RUN_OK("root/usr/bin/weft", "--version")->out);
	EXPECT_CONTAINS("libbpf1", RUN_OK("dpkg-deb", "--field", "weft.deb", "Depends")->out);
	RUN_OK("ls", "root/usr/share/man/man1/weft.1.gz", "root/usr/share/doc/weft/copyright");
	expect_records_and_replays("root/usr/bin/weft");
}
