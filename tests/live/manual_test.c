/* The manual's examples and links hold, and the script that says so notices when one does not. */
#include <string.h>

#include "harness/command.h"

#define CHECK_MANUAL(...) RUN(script, "--weft", test__built("weft"), ##__VA_ARGS__)

#define CONSOLE(lines) "```console\n" lines "```\n"

/* Prints n, 1, 2, 3 and 4, each on a line. */
#define COUNT_TO_4 \
	"$ weft sql --csv 'SELECT value AS n\n  FROM json_each(json_array(1, 2, 3, 4))'\n"

static const char script[] = TEST_SOURCE_DIR "/manual.py";

static void write_page(const char *text)
{
	test__write_file("page.md", text, strlen(text));
}

static void expect_fault(const char *page, const char *fault)
{
	const struct command *check;

	write_page(page);
	check = CHECK_MANUAL("page.md");
	EXPECT_EQ(1, check->status);
	EXPECT_CONTAINS(fault, check->out);
}

TEST_HOST(the_manuals_examples_and_links_hold)
{
	const struct command *check = CHECK_MANUAL();

	EXPECT_CONTAINS("; faults: 0\n", check->out);
	EXPECT_EQ(0, check->status);
}

TEST_HOST(a_stale_example_fails_until_it_is_updated)
{
	expect_fault(CONSOLE(COUNT_TO_4 "n\n1\n2\n3\n"), "\n+4\n");
	expect_fault(CONSOLE(COUNT_TO_4 "...\n3\n...\n2\n...\n"), "stale");
	expect_fault(CONSOLE(COUNT_TO_4 "n\n...\n3\n5\n"), "\n-5\n+4\n");
	EXPECT_EQ(0, CHECK_MANUAL("--update", "page.md")->status);
	EXPECT_STREQ(CONSOLE(COUNT_TO_4 "n\n...\n3\n4\n"), test__read_file("page.md", NULL));
	EXPECT_EQ(0, CHECK_MANUAL("page.md")->status);
}

TEST_HOST(an_example_that_fails_or_cannot_be_checked_is_a_fault)
{
	expect_fault(CONSOLE("$ weft report absent.data\n...\n"), "exits with 1");
	expect_fault(CONSOLE("$ weft report absent.data\n...\n$ echo $?\n0\n"), "\n-0\n+1\n");
	expect_fault(CONSOLE("$ sudo weft record -d soon -- true\n"), "'soon' is not a duration");
	expect_fault(CONSOLE("$ sudo weft record -- true\nweft: done\n"), "\n-weft: done\n");
	expect_fault("```\n$ weft report\nAll is well.\n```\n", "only a console block");
}

TEST_HOST(a_broken_link_is_a_fault)
{
	expect_fault("# A page\n[one](#a-page), [two](absent.md)\n",
		     "page.md:2: the link to absent.md leads to no file\n0 commands");
	expect_fault("```\n# A comment\n```\n[one](page.md#a-comment)\n", "leads to no heading");
}
