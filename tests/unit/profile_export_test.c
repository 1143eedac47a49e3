/* The profile formats, as their real readers see them. */
#include "harness/browser.h"
#include "unit/scene.h"

#define ODD "a;\n]]></script><&\"\377\357\277\277"
#define FRAME(n) \
	"[...document.querySelectorAll('.frame')].find(f => f.lastChild.textContent == '" n "')"

static void write_scene(void)
{
	struct scene *s = scene__new(ARGV("db", "w;\n</svg>\377"), 0);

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

TEST_HOST(flame_graph_zooms_and_searches)
{
	struct browser *browser;

	write_scene();
	WEFT_OK("export", "-o", "flame.svg");
	WEFT_OK("diff", "--svg", "diff.svg", "weft.data");
	browser = browser__open(test__path("flame.svg"));
	EXPECT_STREQ("all: 2.00s (100%), 400ms of it off CPU",
		     browser__string(browser, FRAME("all") ".firstChild.textContent"));
	EXPECT_STREQ(
		"a;\\x0a]]></script><&\"\\xff\\xef\\xbf\\xbf",
		browser__string(
			browser,
			"[...document.querySelectorAll('.kernel-off text')].pop().textContent"));

	browser__click(browser, browser__locate(browser, FRAME("db") ".children[1]"));
	EXPECT_STREQ("30%", browser__string(browser, FRAME("vfs_fsync") ".getAttribute('width')"));
	EXPECT_EQ(3, browser__number(browser, "document.querySelectorAll('.outside').length"));

	browser__press(browser, "/");
	browser__press(browser, "v");
	browser__press(browser, "f");
	EXPECT_STREQ("15.0% matched",
		     browser__string(browser, "document.getElementById('matched').textContent"));
	browser__press(browser, "Escape");
	EXPECT_EQ(0,
		  browser__number(browser, "document.querySelectorAll('.outside, .match').length"));

	browser__load(browser, test__path("diff.svg"));
	EXPECT_EQ(4, browser__number(browser, "document.querySelectorAll('.frame.same').length"));
	browser__close(browser);
}
