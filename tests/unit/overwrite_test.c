/* No output costs a capture. */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "capture/files/file.h"
#include "harness/rows.h"

#define FIXTURES TEST_SOURCE_DIR "/fixtures/v1/"
#define BEFORE	 (FIXTURES "sealed.data")
#define AFTER	 (FIXTURES "window.data")
#define TRACE	 "8 1.000001: call 1010 main+0x10 (/a) => 2000 work+0x0 (/a)\n"

static void write_text(const char *path, const char *text)
{
	test__write_file(path, text, strlen(text));
}

static void expect_files(const char *names)
{
	EXPECT_STREQ(names, RUN_OK("sh", "-c", "echo $(LC_ALL=C ls -A)")->out);
}

static void expect_same(const char *path, const char *other)
{
	EXPECT_EQ(0, RUN("cmp", path, other)->status);
}

static void import(void)
{
	write_text("in", TRACE);
	WEFT_OK("import", "perf-script", "in");
}

TEST(diff_svg_without_a_name_for_the_picture_spares_the_capture)
{
	const struct command *weft;

	RUN_OK("cp", BEFORE, "before.data");
	RUN_OK("cp", AFTER, "after.data");
	RUN_OK("cp", AFTER, "weft.data");
	weft = WEFT("diff", "--svg", "before.data", "after.data");
	EXPECT_EQ(1, weft->status);
	EXPECT_CONTAINS("before.data is a capture", weft->err);
	EXPECT_CONTAINS("--svg OUT.svg BEFORE AFTER", weft->err);
	expect_same(BEFORE, "before.data");
	expect_files("after.data before.data weft.data\n");
}

TEST(no_export_takes_the_place_of_a_capture_in_any_form)
{
	const char *const *formats = ARGV("perfetto", "chrome", "sqlite", "pprof", "folded", "svg",
					  "html");
	const char *const *outputs = ARGV("sealed", "raw", "cut", "packed.gz", "hard", "soft");
	const char *sums;

	RUN_OK("sh", "-ec",
	       "cp \"$0\" sealed; cp \"$1\" raw; head -c 100 raw >cut; gzip <raw >packed.gz; "
	       "ln sealed hard; ln -s sealed soft",
	       BEFORE, FIXTURES "raw.data");
	sums = RUN_OK("sh", "-c", "cksum *")->out;
	for (; *formats; formats++) {
		for (const char *const *output = outputs; *output; output++)
			EXPECT_EQ(
				1,
				WEFT("export", "--format", *formats, "-o", *output, AFTER)->status);
	}
	EXPECT_EQ(1, RUN("sh", "-c", "\"$0\" export --format svg -o - sealed >>hard",
			 test__built("weft"))
			     ->status);
	EXPECT_STREQ(sums, RUN_OK("sh", "-c", "cksum *")->out);
}

TEST(an_export_replaces_an_earlier_export_and_keeps_what_may_hold_a_trace)
{
	for (const char *const *name = ARGV("p.pb.gz", "p.db", "p.svg"); *name; name++) {
		WEFT_OK("export", "-o", *name, BEFORE);
		WEFT_OK("export", "-o", *name, BEFORE);
	}
	expect_files("p.db p.pb.gz p.svg\n");

	RUN_OK("sh", "-ec", "xz <\"$0\" >xz; tar -czf tgz xz; echo PERFILE2 >perf", BEFORE);
	for (const char *const *name = ARGV("xz", "tgz", "perf"); *name; name++) {
		const char *old = test__format("%s.old", *name);

		RUN_OK("cp", *name, "copy");
		EXPECT_CONTAINS(old,
				WEFT_OK("export", "--format", "svg", "-o", *name, BEFORE)->err);
		expect_same("copy", old);
	}
}

TEST(a_capture_that_arrives_during_an_export_is_spared_too)
{
	struct new_file file;

	ASSERT_EQ(0, spare_capture("out"));
	ASSERT_EQ(0, new_file__create(&file, "out"));
	RUN_OK("cp", BEFORE, "out");
	EXPECT_NE(0, new_file__publish(&file, EARLIER_SPARE));
	new_file__close(&file);
	expect_same(BEFORE, "out");
	expect_files("out\n");
}

TEST(the_two_latest_captures_remain)
{
	RUN_OK("cp", BEFORE, "weft.data.old");
	RUN_OK("cp", AFTER, "weft.data");
	import();
	expect_same(AFTER, "weft.data.old");
	expect_files("in weft.data weft.data.old\n");
}

TEST(an_old_capture_does_not_give_way_to_what_is_no_capture)
{
	RUN_OK("cp", BEFORE, "weft.data.old");
	write_text("weft.data", "");
	import();
	expect_files("in weft.data weft.data.old\n");
	for (const char *const *text = ARGV("one", "two"); *text; text++) {
		write_text("weft.data", *text);
		import();
	}
	expect_same(BEFORE, "weft.data.old");
	EXPECT_STREQ("one", test__read_file("weft.data.old.2", NULL));
	EXPECT_STREQ("two", test__read_file("weft.data.old.3", NULL));
}

TEST(an_old_capture_that_is_still_being_written_does_not_give_way)
{
	RUN_OK("cp", BEFORE, "weft.data.old");
	RUN_OK("cp", AFTER, "weft.data");
	ASSERT_EQ(0, flock(open("weft.data.old", O_RDONLY | O_CLOEXEC), LOCK_EX));
	write_text("in", TRACE);
	EXPECT_CONTAINS("kept as weft.data.old.2", WEFT_OK("import", "perf-script", "in")->err);
	expect_same(BEFORE, "weft.data.old");
	expect_same(AFTER, "weft.data.old.2");
}

TEST(import_spares_an_input_that_has_the_name_of_the_old_file)
{
	RUN_OK("cp", AFTER, "out");
	write_text("out.old", TRACE);
	EXPECT_CONTAINS("out.old is the input",
			WEFT("import", "perf-script", "out.old", "-o", "out")->err);
	EXPECT_STREQ(TRACE, test__read_file("out.old", NULL));
	expect_same(AFTER, "out");
}
