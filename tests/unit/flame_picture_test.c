/* The flame graph of export --format svg and diff --svg, in a browser. */
#include "harness/browser.h"
#include "unit/scene.h"

#define ODD "a;\n]]></script><&\"\377\357\277\277"
#define FRAME(n) \
	"[...document.querySelectorAll('.frame')].find(f => f.lastChild.textContent == '" n "')"
#define COUNT(selector) "document.querySelectorAll('" selector "').length"

static void write_scene(const char *path, const char *function)
{
	struct story *s = scene__new(ARGV("db", "w;\n</svg>\377"), 0);

	scene__wait(s, (struct scene_wait){ 1, 100, 400, .function = function });
	scene__wait(s, (struct scene_wait){ 2, 100, 200, .function = ODD });
	scene__write(s, path);
}

static const char *search(struct browser *browser, const char *text)
{
	browser__press(browser, "/");
	browser__type(browser, text);
	return browser__string(browser, "document.getElementById('matched').textContent");
}

TEST_HOST(flame_graph_zooms_and_searches)
{
	struct browser *browser;

	write_scene("weft.data", "vfs_fsync");
	WEFT_OK("export", "-o", "flame.svg");
	browser = browser__open(test__path("flame.svg"));
	EXPECT_STREQ("all: 2.00s (100%), 400ms of it off CPU",
		     browser__string(browser, FRAME("all") ".firstChild.textContent"));
	EXPECT_STREQ(
		"a;\\x0a]]></script><&\"\\xff\\xef\\xbf\\xbf",
		browser__string(
			browser,
			"[...document.querySelectorAll('.frame.kernel-off text')].pop().textContent"));

	EXPECT_STREQ("15.0% of all the time matches", search(browser, "vf"));
	browser__click(browser, browser__locate(browser, FRAME("db") ".children[1]"));
	EXPECT_STREQ("30%", browser__string(browser, FRAME("vfs_fsync") ".getAttribute('width')"));
	EXPECT_EQ(3, browser__number(browser, COUNT(".outside")));
	EXPECT_STREQ("30.0% of the time in db matches", search(browser, ""));
	browser__press(browser, "Escape");
	EXPECT_EQ(0, browser__number(browser, COUNT(".outside, .match")));
	/* The root is no function, and the slash is no part of the search. */
	EXPECT_STREQ("0.0% of all the time matches", search(browser, "all"));
	EXPECT_STREQ("all", browser__string(browser, "document.getElementById('search').value"));

	WEFT_OK("diff", "--svg", "same.svg", "weft.data");
	browser__load(browser, test__path("same.svg"));
	EXPECT_EQ(4, browser__number(browser, COUNT(".frame.same")));

	write_scene("after.data", "io_schedule");
	WEFT_OK("diff", "--svg", "diff.svg", "weft.data", "after.data");
	browser__load(browser, test__path("diff.svg"));
	EXPECT_STREQ("15.0% before and 0.0% after, of all the time, match", search(browser, "vfs"));
	browser__close(browser);
}

TEST_HOST(flame_graph_finds_what_it_cannot_draw_and_keeps_its_search_in_sight)
{
	const char *names[32] = { NULL };
	struct browser *browser;
	struct story *s;

	for (size_t i = 0; i + 1 < sizeof(names) / sizeof(*names); i++)
		names[i] = "worker";
	s = scene__new(names, 0);
	scene__wait(s, (struct scene_wait){ 1, 100, 101, .function = "brief" });
	scene__write(s, "weft.data");
	WEFT_OK("export", "-o", "flame.svg");
	RUN_OK("sed", "-i", "2s/height=\"[0-9]*\"/height=\"3000\"/", "flame.svg");
	browser = browser__open(test__path("flame.svg"));
	EXPECT_TRUE(json_is_null(browser__eval(browser, FRAME("brief"))));
	EXPECT_STREQ("<0.1% of all the time matches", search(browser, "brief"));
	EXPECT_EQ(1, browser__number(browser, COUNT(".hides-match")));

	browser__eval(
		browser,
		"new Promise(done => { addEventListener('scroll', () => done()); scrollTo(0, 1000); })");
	EXPECT_NEAR(20,
		    browser__number(browser,
				    "document.getElementById('search').getBoundingClientRect().y"),
		    20);
	browser__close(browser);

	EXPECT_CONTAINS("only --tid 9 --from 1ms</tspan>",
			WEFT_OK("export", "--format", "svg", "-o", "-", "--tid", "9", "--from",
				"1ms")
				->out);
	EXPECT_CONTAINS("No thread in this range matches",
			WEFT_OK("export", "--format", "svg", "-o", "-", "--tid", "9")->out);
}
