#include "harness/page.h"
#include "live/live.h"

#define MARKUP	    "<!--<script>\033\377"
#define FRAME(name) "[...byId('frames').children].find(frame => frame.textContent == '" name "')"

/* The shell's longest wait is for its child, however busy the machine. */
#define WAIT_FOR_CHILD                                                           \
	"(lane => lane.pieces.map((_, i) => new Spot(lane, i))"                  \
	".filter(spot => spot.place == 'wait4').sort((a, b) => b.ns - a.ns)[0])" \
	"(threadLanes.find(lane => lane.label == 'sh'))"

TEST_HOST(page_follows_a_recorded_command)
{
	struct browser *browser;
	const json_t *causes;

	RUN_OK("cp", "/bin/sleep", MARKUP);
	RECORD("-g", "--", "sh", "-c", "\"$0\" 0.3; : '</script><img src=x>'", test__path(MARKUP));
	causes = WEFT_ROWS("why", "--causes");
	browser = page__open();
	page__expect_totals(browser);
	EXPECT_CONTAINS("</script><img src=x>", page__text(browser, "title"));
	EXPECT_EQ(rows__sum(causes, "total_ns"), browser__number(browser, "pathLane.total"));
	EXPECT_EQ(rows__sum(causes, "total_ns"),
		  browser__number(browser, "threadLanes.flatMap(lane => lane.critical)"
					   ".reduce((ns, [from, to]) => ns + to - from, 0)"));
	EXPECT_CONTAINS("Top causes", page__text(browser, "details"));

	browser__eval(browser,
		      "timeline.showAround(" WAIT_FOR_CHILD ".start, " WAIT_FOR_CHILD ".end)");
	browser__click(browser, page__point(browser, WAIT_FOR_CHILD));
	EXPECT_CONTAINS("Woken by<!--<script>\\x1b\\xff (tid ", page__text(browser, "details"));
	EXPECT_CONTAINS("do_wait", page__text(browser, "details"));
	EXPECT_CONTAINS("do_exit", page__text(browser, "details"));

	browser__click(browser, browser__locate(browser, FRAME("sh")));
	EXPECT_STREQ("100%", browser__string(browser, FRAME("sh") ".style.width"));
	EXPECT_EQ(0, browser__number(browser, "document.images.length"));
	browser__close(browser);
}

TEST_HOST(page_of_a_crowd_merges_and_says_so)
{
	struct browser *browser;
	size_t size;

	RUN_OK(test__built("tests/bench/generate"), CAPTURE, "600000", "3000");
	browser = page__open();
	test__read_file(PAGE, &size);
	EXPECT_LT(size, 20000000);
	EXPECT_CONTAINS("were merged", page__text(browser, "cuts"));
	EXPECT_CONTAINS("only 2,000 of 3,000 threads", page__text(browser, "cuts"));
	page__expect_totals(browser);
	browser__close(browser);
}
