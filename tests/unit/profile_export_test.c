/* The profile formats, as their real readers see them. */
#include "unit/scene.h"

#define ODD "a;\n]]></script><&\"\377\357\277\277"

static void write_scene(void)
{
	struct story *s = scene__new(ARGV("db", "w;\n</svg>\377"), 0);

	scene__wait(s, (struct scene_wait){ 1, 100, 400, .function = "vfs_fsync" });
	scene__wait(s, (struct scene_wait){ 2, 100, 200, .function = ODD });
	scene__write(s, "weft.data");
}

TEST(folded_stacks_keep_names_within_their_frames)
{
	write_scene();
	EXPECT_STREQ(
		"db;vfs_fsync_[k] 300000000\n"
		"w\\x3b\\x0a</svg>\\xff;a\\x3b\\x0a]]></script><&\"\\xff\357\277\277_[k] 100000000\n",
		WEFT_OK("export", "--format", "folded", "--off-cpu", "-o", "-")->out);
	EXPECT_CONTAINS("db;[on CPU, no samples] 700000000\n",
			WEFT_OK("export", "--format", "folded", "-o", "-")->out);
}

TEST_HOST(pprof_reads_the_totals_of_the_report)
{
	const char *top;

	test__set_timeout(180); /* go may have to build the tool first */
	write_scene();
	WEFT_OK("export", "-o", "wall.pb.gz");
	top = RUN_OK("go", "tool", "pprof", "-top", "-unit=ns", "wall.pb.gz")->out;
	EXPECT_CONTAINS(test__format("of %lldns total",
				     (long long)rows__sum(WEFT_ROWS("report"), "total_ns")),
			top);
	EXPECT_CONTAINS("300000000ns 15.00%  vfs_fsync\n", top);
	EXPECT_CONTAINS("a;\\x0a]]></script>", top);
	EXPECT_CONTAINS("accounting for 1000000000ns",
			RUN_OK("go", "tool", "pprof", "-top", "-unit=ns", "-tagfocus=thread=db",
			       "wall.pb.gz")
				->out);
}
